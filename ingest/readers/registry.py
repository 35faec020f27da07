"""The known formats, and which of them a file is in."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from graphmem.errors import InputError
from graphmem.ingest.readers import formats
from graphmem.ingest.readers.events import Event
from graphmem.ingest.readers.foreign import foreign_format
from graphmem.ingest.readers.transcript import Transcript

# Readers below this priority go by a general shape, which other apps' exports may have too.
_BY_OWN_MARKS = 70
UNKNOWN_FORMAT = "its format is unknown"


@dataclass(frozen=True, slots=True, kw_only=True)
class Reader:
    """A format. `read` may be called twice for one file, so it keeps no state between calls."""

    name: str
    detect: Callable[[Transcript], bool]
    read: Callable[[Transcript], Iterable[Event]]
    priority: int = 100
    """Higher is asked first. Built-in ones have 60 to 90 for JSON, and 10 to 55 for text."""
    suffixes: tuple[str, ...] = ()
    """Extensions such as ".irc" that are worth opening in a folder or a zip."""
    companions: tuple[str, ...] = ()
    """Names of an export's other files, which hold no conversation."""
    prefixed: bool = True
    """Whether the format's name is put before the ids and sessions that it gives."""


@cache
def _readers() -> dict[str, Reader]:
    modules = pkgutil.iter_modules(formats.__path__, f"{formats.__name__}.")
    found = (getattr(importlib.import_module(module.name), "READER", None) for module in modules)
    return {reader.name: reader for reader in found if reader}


def register_reader(reader: Reader) -> None:
    """Add a format for this process, or replace the one that has its name."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", reader.name):
        raise InputError(f"a reader's name is up to 40 lower-case letters, digits, - and _: {reader.name!r}")
    _readers()[reader.name] = reader


def all_readers() -> list[Reader]:
    return sorted(_readers().values(), key=lambda reader: (-reader.priority, reader.name))


def known_formats() -> str:
    return ", ".join(sorted(_readers()))


def reader_named(name: str) -> Reader:
    if reader := _readers().get(str(name).lower()):
        return reader
    raise InputError(f"unknown format {name!r}; the known ones are {known_formats()}")


def reader_for(transcript: Transcript) -> Reader | str:
    """The file's reader, or why it has none. A chat that would be lost is an error even in a folder."""
    reader = next((reader for reader in all_readers() if reader.detect(transcript)), None)
    built_in = reader and getattr(reader.read, "__module__", "").startswith(formats.__name__)
    general = reader is None or (built_in and reader.priority < _BY_OWN_MARKS)
    foreign = foreign_format(transcript) if general else None
    if foreign and foreign.chat:
        raise InputError(str(foreign))
    return str(foreign) if foreign else reader or UNKNOWN_FORMAT
