"""Restore an archive into an empty scope, whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from graphmem.errors import InputError, StoreError
from graphmem.ingest.maintenance.archive import Restored
from graphmem.ingest.maintenance.archive.checking import Checker
from graphmem.ingest.maintenance.archive.layout import RESTORING, Archive, Header
from graphmem.ingest.maintenance.forgetting import scopes
from graphmem.ingest.pipeline.intake import TOMBSTONE, tombstone
from graphmem.model.records import SCOPE_SETTING, Item, Job, MessageRow, Record
from graphmem.stores import Reader, Store, Writer
from graphmem.stores.tables import TABLES

_CHUNK = 1000
_CHUNK_BYTES = 16 * 2**20


def restore(store: Store, scope: str, source: str | os.PathLike[str] | IO[bytes]) -> Restored:
    """The archive is read twice: to check all of it, and then to write it."""
    with _own_copy(source) as stream:
        contents = Checker(Archive(stream)).run()
        if store.read(scope, _unfinished):  # one was killed part-way
            scopes.empty(store, scope, tombstones=False)
        if store.records_a_write is None or contents.records <= store.records_a_write:
            store.write(scope, partial(_at_once, stream=stream))
        else:
            _in_steps(store, scope, stream, store.records_a_write)
    return contents


@contextmanager
def _own_copy(source: str | os.PathLike[str] | IO[bytes]) -> Iterator[IO[bytes]]:
    """A stream that can be read again from its start. A pipe or an upload is spooled to disk."""
    with ExitStack() as stack:
        try:
            stream = (
                stack.enter_context(Path(source).open("rb"))
                if isinstance(source, str | os.PathLike)
                else source
            )
            if not hasattr(stream, "read") or not isinstance(stream.read(0), bytes):
                raise InputError("give an archive's path, or a stream opened in binary mode")
            if stream is source or not stream.seekable():
                copy = stack.enter_context(tempfile.TemporaryFile())
                while block := stream.read(2**20):
                    copy.write(block)
                copy.seek(0)
                stream = copy
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read the archive: {error}") from None
        yield stream


def _at_once(writer: Writer, stream: IO[bytes]) -> None:
    stream.seek(0)
    archive = Archive(stream)
    _begin(writer, archive.header)
    for chunk in _chunks(archive.records(), stream, _CHUNK):
        _put(writer, chunk)


def _in_steps(store: Store, scope: str, stream: IO[bytes], step: int) -> None:
    """For a store that holds a write in memory. A marker lets the next restore clear up a killed one."""
    stream.seek(0)
    archive, name = Archive(stream), secrets.token_hex(8)

    def begin(writer: Writer) -> None:
        if not writer.get(Item, kind=RESTORING, name=name):  # a write may be repeated
            _begin(writer, archive.header)
        writer.put([Item(RESTORING, name, body={"revision": writer.head().revision + 1})])

    def go_on(writer: Writer, chunk: list[Record]) -> None:
        if _unfinished(writer) != name:
            raise StoreError("someone else wrote to the scope during the restore, which is left unfinished")
        _put(writer, chunk)
        begin(writer)

    def finish(writer: Writer, jobs: list[Record]) -> None:
        go_on(writer, jobs)
        writer.delete([Item(RESTORING, name)])
        writer.invalidate()

    store.write(scope, begin)
    try:
        queued: list[Record] = []  # last, or a server's worker would start on them
        for chunk in _chunks(archive.records(), stream, step):
            queued += (row for row in chunk if isinstance(row, Job))
            store.write(scope, partial(go_on, chunk=[row for row in chunk if not isinstance(row, Job)]))
        store.write(scope, partial(finish, jobs=queued))
    except BaseException:
        with suppress(StoreError):
            if store.read(scope, _unfinished) == name:
                scopes.empty(store, scope, tombstones=False)
        raise


def _unfinished(reader: Reader) -> str | None:
    """The restore that wrote to the scope last, if one did. Clearing it up then loses nobody's work."""
    marker = reader.get(Item, kind=RESTORING)
    return marker.name if marker and marker.body["revision"] == reader.head().revision else None


def _chunks(records: Iterable[Record], stream: IO[bytes], most: int) -> Iterator[list[Record]]:
    chunk, start = [], stream.tell()
    for row in records:
        chunk.append(row)
        if len(chunk) >= most or stream.tell() - start > _CHUNK_BYTES:
            yield chunk
            chunk, start = [], stream.tell()
    yield chunk


def _begin(writer: Writer, header: Header) -> None:
    if not _is_empty(writer):
        raise InputError("the scope is not empty; restore into a new scope, or forget everything in this one")
    head = writer.head()
    head.messages = max(head.messages, header.messages)
    head.recorded = max(filter(None, (head.recorded, header.recorded)), default=None)
    writer.invalidate()


def _is_empty(reader: Reader) -> bool:
    harmless = (*scopes.LEFT_BEHIND, SCOPE_SETTING)
    items = reader.count(Item) - sum(reader.count(Item, kind=kind) for kind in harmless)
    return not items and not any(reader.changes(kind, 0, 1)[0] for kind in TABLES if kind is not Item)


def _put(writer: Writer, chunk: list[Record]) -> None:
    stones = [tombstone(row.id).name for row in chunk if isinstance(row, MessageRow)]
    if writer.find(Item, *({"kind": TOMBSTONE, "name": name} for name in stones)):
        raise InputError(
            "the archive has messages that were forgotten in this scope; to have them back, restore into "
            "another scope, or first run `graphmem forget --everything --no-tombstones`"
        )
    writer.put(chunk)
