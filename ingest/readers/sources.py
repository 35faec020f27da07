"""The files behind a path, a folder, a zip or a stream."""

import lzma
import os
import re
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from graphmem.errors import InputError, LimitError
from graphmem.ingest.readers import limits
from graphmem.ingest.readers.exports import Exports

Opener = Callable[[], IO[bytes]]
# What opening or reading a file raises. zipfile uses RuntimeError for passwords and unknown compression.
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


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
    attached_to: str | None = None
    """The app in whose export it is an upload or the like, and no conversation."""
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
            yield from self._expanded(_file(path), depth=0)
        else:  # a pipe, which can be read only once
            with path.open("rb") as stream:
                yield from self.stream(stream, str(path))

    def stream(self, stream: IO[bytes], name: str) -> Iterator[Source | Unreadable]:
        with _spooled(stream) as opener:
            yield from self._expanded(Source(name=name, path=PurePosixPath(name), open=opener), depth=0)

    def _folder(self, root: Path) -> Iterator[Source | Unreadable]:
        cache: dict[Any, Any] = {}
        errors: list[OSError] = []
        paths: list[Path] = []
        for folder, folders, names in os.walk(root, onerror=errors.append):
            folders[:] = sorted((name for name in folders if not _hidden(name)), key=_natural)
            paths += (Path(folder, name) for name in sorted(names, key=_natural) if not _hidden(name))
        exports = Exports((path.relative_to(root) for path in paths), zipped=False)
        for path in paths:
            if self._worth_opening(path) and path.is_file():
                owner = exports.owner(path.relative_to(root))
                yield from self._expanded(
                    replace(_file(path), listed=True, cache=cache, attached_to=owner), 0
                )
        yield from (Unreadable(_printable(str(error.filename)), error) for error in errors)

    def _worth_opening(self, path: PurePath) -> bool:
        return path.suffix.lower() == ".zip" or self._wanted(path)

    def _expanded(self, source: Source, depth: int) -> Iterator[Source | Unreadable]:
        try:
            with source.open() as stream:
                start = stream.read(80)
            if source.listed and _is_second_copy(source, start):
                return
            if source.attached_to or not start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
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
            entries = _entries(archive.infolist())
            exports = Exports(entries, zipped=True)
            chosen = {
                path: info
                for path, info in sorted(entries.items(), key=lambda entry: _natural(str(entry[0])))
                if not any(map(_hidden, path.parts)) and self._worth_opening(path)
            }
            self._check_size(chosen)
            root = source.path.with_name(source.path.stem or "zip")
            openers: dict[PurePath, Opener] = {
                root / path: partial(_open_entry, archive, info) for path, info in entries.items()
            }
            cache: dict[Any, Any] = {}
            for path, info in chosen.items():
                entry = Source(
                    name=f"{source.name}/{path}",
                    path=root / path,
                    open=openers[root / path],
                    modified=_entry_time(info),
                    listed=True,
                    attached_to=exports.owner(path),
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


def _file(path: Path) -> Source:
    return Source(
        name=_printable(str(path)),
        path=PurePath(_printable(os.path.normpath(path.absolute()))),
        open=partial(_open, path),
        modified=datetime.fromtimestamp(path.stat().st_mtime, UTC),
        neighbour=lambda other: partial(_open, Path(other)) if Path(other).is_file() else None,
    )


def _is_second_copy(source: Source, start: bytes) -> bool:
    """WhatsApp Web saves a chat as text, and again as Markdown, which has no seconds."""
    is_markdown = source.path.suffix == ".md" and b"# WhatsApp Chat" in start
    return is_markdown and source.neighbour(source.path.with_suffix(".txt")) is not None


def _entries(members: Iterable[zipfile.ZipInfo]) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """A zip may have several members of one name. The later ones are numbered, as when unpacking."""
    entries: dict[PurePosixPath, zipfile.ZipInfo] = {}
    copies: Counter[PurePosixPath] = Counter()
    for info in members:
        path = first = _entry_path(info)
        if info.filename.endswith("/") or not path.name:
            continue
        while path in entries:
            copies[first] += 1
            path = first.with_stem(f"{first.stem} ({copies[first] + 1})")
        entries[path] = info
    return entries


def _open_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.compress_type not in _COMPRESSIONS and not info.flag_bits & 1:  # else zipfile names the password
        method = {9: "Deflate64", 93: "Zstandard", 95: "xz"}.get(info.compress_type, "an unknown method")
        raise InputError(f"it is compressed with {method}; unpack the zip first")
    return archive.open(info)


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
