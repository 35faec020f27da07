"""The files behind a path, a folder, a zip or a stream."""

import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from graphmem.errors import InputError, LimitError
from graphmem.ingest.readers import limits

Opener = Callable[[], IO[bytes]]
# What opening or reading a file raises. zipfile uses RuntimeError for passwords and unknown compression.
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """Bytes that can be read any number of times."""

    name: str
    """What reports call it."""
    path: PurePath
    """With the folders around it, whose names may hold a date or a channel."""
    open: Opener
    modified: datetime | None = None
    listed: bool = False
    """Whether it was found in a folder or a zip, and so may be no transcript at all."""
    neighbour: Callable[[PurePath], Opener | None] = lambda path: None
    cache: dict[Any, Any] = field(default_factory=dict)
    """Shared by the files of one folder or zip."""


@dataclass(frozen=True, slots=True)
class Unreadable:
    name: str
    error: Exception


class Walk:
    """Finds the files of one path or stream, and keeps count of how much it has unpacked."""

    def __init__(self, wanted: Callable[[PurePath], bool]) -> None:
        self._wanted = wanted
        self._unpacked = 0

    def path(self, path: Path) -> Iterator[Source | Unreadable]:
        if path.is_dir():
            yield from self._folder(path)
        elif path.is_file():
            yield from self._file(path, listed=False, cache={})
        else:  # a pipe, which can be read only once
            with path.open("rb") as stream:
                yield from self.stream(stream, str(path))

    def stream(self, stream: IO[bytes], name: str) -> Iterator[Source | Unreadable]:
        with _spooled(stream) as opener:
            yield from self._expanded(Source(name=name, path=PurePosixPath(name), open=opener), depth=0)

    def _folder(self, root: Path) -> Iterator[Source | Unreadable]:
        cache: dict[Any, Any] = {}
        errors: list[OSError] = []
        for folder, folders, names in os.walk(root, onerror=errors.append):
            folders[:] = sorted((name for name in folders if not _hidden(name)), key=_natural)
            for name in sorted(names, key=_natural):
                path = Path(folder, name)
                if not _hidden(name) and path.is_file() and self._worth_opening(path):
                    yield from self._file(path, listed=True, cache=cache)
        yield from (Unreadable(_printable(str(error.filename)), error) for error in errors)

    def _file(self, path: Path, *, listed: bool, cache: dict[Any, Any]) -> Iterator[Source | Unreadable]:
        source = Source(
            name=_printable(str(path)),
            path=PurePath(_printable(os.path.normpath(path.absolute()))),
            open=partial(_open, path),
            modified=datetime.fromtimestamp(path.stat().st_mtime, UTC),
            listed=listed,
            neighbour=lambda other: partial(_open, Path(other)) if Path(other).is_file() else None,
            cache=cache,
        )
        yield from self._expanded(source, depth=0)

    def _worth_opening(self, path: PurePath) -> bool:
        return path.suffix.lower() == ".zip" or self._wanted(path)

    def _expanded(self, source: Source, depth: int) -> Iterator[Source | Unreadable]:
        try:
            with source.open() as stream:
                is_zip = stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
            if not is_zip:
                yield source
            elif depth >= limits.ZIP_DEPTH:
                raise LimitError(f"zips are nested more than {limits.ZIP_DEPTH} deep")
            elif depth:  # seeking inside a zip's entry would unpack it again and again
                with source.open() as stream, _spooled(stream) as opener:
                    yield from self._zip(source, opener, depth)
            else:
                yield from self._zip(source, source.open, depth)
        except (*READ_ERRORS, ValueError) as error:
            yield Unreadable(source.name, error)

    def _zip(self, source: Source, opener: Opener, depth: int) -> Iterator[Source | Unreadable]:
        with opener() as stream, zipfile.ZipFile(stream) as archive:
            if "[Content_Types].xml" in archive.namelist():
                raise InputError("this is an Office document; save it as text or CSV first")
            entries = {_entry_path(info): info for info in archive.infolist() if not info.is_dir()}
            chosen = {
                path: info
                for path, info in sorted(entries.items(), key=lambda entry: _natural(str(entry[0])))
                if not any(map(_hidden, path.parts)) and self._worth_opening(path)
            }
            self._check_size(chosen)
            root = source.path.with_name(source.path.stem or "zip")
            openers: dict[PurePath, Opener] = {
                root / path: partial(archive.open, info) for path, info in entries.items()
            }
            cache: dict[Any, Any] = {}
            for path, info in chosen.items():
                entry = Source(
                    name=f"{source.name}/{path}",
                    path=root / path,
                    open=openers[root / path],
                    modified=_entry_time(info),
                    listed=True,
                    neighbour=openers.get,
                    cache=cache,
                )
                yield from self._expanded(entry, depth + 1)

    def _check_size(self, entries: Mapping[PurePosixPath, zipfile.ZipInfo]) -> None:
        """zipfile never unpacks more than an entry declares, so the declared sizes can be trusted."""
        size = sum(info.file_size for info in entries.values())
        packed = sum(info.compress_size for info in entries.values())
        self._unpacked += size
        if self._unpacked > limits.UNPACKED_BYTES:
            raise LimitError(f"it unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes")
        if size > max(limits.ZIP_RATIO_FROM_BYTES, packed * limits.ZIP_RATIO):
            raise LimitError(f"it unpacks to more than the limit of {limits.ZIP_RATIO} times its size")


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


@contextmanager
def _spooled(stream: IO[bytes]) -> Iterator[Opener]:
    with tempfile.TemporaryDirectory(prefix="graphmem-") as folder:
        path = Path(folder, "input")
        with path.open("wb") as copy:
            while chunk := stream.read(1 << 20):
                if not isinstance(chunk, bytes):
                    raise InputError('a stream must be binary; open the file with "rb"')
                if copy.tell() + len(chunk) > limits.UNPACKED_BYTES:
                    raise LimitError(
                        f"the stream is longer than the limit of {limits.UNPACKED_BYTES:,} bytes"
                    )
                copy.write(chunk)
        yield partial(_open, path)


def _hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "node_modules")


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def _printable(name: str) -> str:
    return name.encode("utf-8", "replace").decode()


def _entry_path(info: zipfile.ZipInfo) -> PurePosixPath:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS and Chinese Windows do not mark the encoding of names
        for encoding in ("utf-8", "gb18030"):
            with suppress(UnicodeError):
                name = name.encode("cp437").decode(encoding)
                break
    return PurePosixPath(*(part for part in re.split(r"[/\\]", name) if part != ".."))


def _entry_time(info: zipfile.ZipInfo) -> datetime | None:
    with suppress(ValueError):
        return datetime(*info.date_time, tzinfo=UTC) if info.date_time[0] > 1980 else None
    return None
