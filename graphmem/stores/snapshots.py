"""Write out a scope as it was at one moment."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from graphmem.errors import InputError
from graphmem.stores import Reader, Store

Render = Callable[[Reader], Iterable[bytes]]


def write_snapshot(
    store: Store, scope: str, render: Render, target: str | os.PathLike[str] | IO[bytes]
) -> None:
    """Write a consistent snapshot to a path or a stream.

    It goes through a temporary file, so a slow reader holds no lock and a failure spares an older backup.
    """
    if isinstance(target, str | os.PathLike):
        _to_path(store, scope, render, Path(target))
        return
    try:
        target.write(b"")
    except (AttributeError, TypeError, ValueError):
        raise InputError("give a path, or a stream opened for writing in binary mode") from None
    with tempfile.TemporaryFile() as spool:
        _spool(store, scope, render, spool)
        spool.seek(0)
        shutil.copyfileobj(spool, target)


def _to_path(store: Store, scope: str, render: Render, given: Path) -> None:
    try:
        if given.exists() and not given.is_file():  # a pipe or a device must not be replaced
            with given.open("wb") as stream:
                write_snapshot(store, scope, render, stream)
            return
        path = given.resolve()
        if _is_database(path):
            raise InputError(f"{given} is a database; export to another file")
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".graphmem-")
        try:
            with os.fdopen(handle, "wb") as stream:
                _spool(store, scope, render, stream)
                stream.flush()
                os.fsync(handle)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {given}: {getattr(error, 'strerror', None) or error}") from None


def _is_database(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as stream:
        return stream.read(15) == b"SQLite format 3"


def _spool(store: Store, scope: str, render: Render, stream: IO[bytes]) -> None:
    def attempt(reader: Reader) -> bool:
        stream.seek(0)
        stream.truncate()
        before = reader.head()
        stream.writelines(render(reader))
        return reader.head() == before

    # Neo4j lets a write land in the middle of a read. If one did, go again with writers locked out.
    if not store.read(scope, attempt):
        store.write(scope, attempt)
