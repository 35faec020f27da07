"""Write and read the lines of an archive."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any

import msgspec

from graphmem.errors import InputError, LimitError
from graphmem.ingest.maintenance.consolidation.journal import PROGRESS
from graphmem.model.records import LLM_CACHE, LLM_USAGE, Item, Record
from graphmem.stores import Reader, migrations
from graphmem.stores.tables import TABLES, Table

MAX_LINE = 32 * 2**20
RESTORING = "restoring"
"""The kind of the item that a scope has while a restore is under way in several writes."""

_NAME = "graphmem-archive"
_NOT_CARRIED = (PROGRESS, RESTORING, LLM_CACHE, LLM_USAGE)  # one store's cursors, caches and accounts
_TABLES: dict[str, Table[Any]] = {table.name: table for table in TABLES.values()}
_UNREADABLE = (ValueError, RecursionError, OverflowError)


class Header(msgspec.Struct):
    format: str
    version: int
    scope: str = ""
    recorded: datetime | None = None
    messages: int = 0


class _Line(msgspec.Struct):
    table: str = ""
    record: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)
    sha256: str = ""


def is_carried(row: Record) -> bool:
    return not (isinstance(row, Item) and row.kind in _NOT_CARRIED)


def lines(reader: Reader, scope: str) -> Iterator[bytes]:
    head, checksum = reader.head(), hashlib.sha256()
    header = Header(_NAME, migrations.latest(), scope, head.recorded, head.messages)
    checksum.update(line := msgspec.json.encode(header))
    yield line + b"\n"
    for table in TABLES.values():
        for row in filter(is_carried, reader.scan(table.kind, history=True)):
            checksum.update(line := msgspec.json.encode({"table": table.name, "record": row}))
            yield line + b"\n"
    yield msgspec.json.encode({"sha256": checksum.hexdigest()}) + b"\n"


class Archive:
    """Reads an archive from its start. `number` is the line that was read last."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.number = stream, 0
        self._checksum = hashlib.sha256(line := self._line())
        try:
            self.header = msgspec.json.decode(line, type=Header)
        except _UNREADABLE:
            self.header = Header("", 0)
        if self.header.format != _NAME or self.header.version < 1:
            raise InputError("this is not a graphmem archive; `graphmem export` writes one")
        if self.header.version > migrations.latest():
            raise InputError(
                f"the archive has version {self.header.version}, from a newer graphmem; upgrade this one"
            )
        self._rewrites = [
            step.record for step in migrations.after(self.header.version).values() if step.record
        ]

    def records(self) -> Iterator[Record]:
        """Raises after the last record unless the archive is whole."""
        while text := self._line():
            try:
                line = msgspec.json.decode(text, type=_Line)
                if line.sha256:
                    self._finish(line.sha256)
                    return
                row = self._record(line)
            except InputError:
                raise
            except (KeyError, *_UNREADABLE) as error:
                if not self._stream.read(1):
                    break
                raise self.damaged(
                    "unknown table" if isinstance(error, KeyError) else str(error)[:200]
                ) from None
            self._checksum.update(text)
            yield row
        raise InputError(f"the archive is cut off near line {self.number:,}; nothing was restored")

    def damaged(self, cause: str) -> InputError:
        return InputError(f"the archive is damaged at line {self.number:,}: {cause}; nothing was restored")

    def _record(self, line: _Line) -> Record:
        text: bytes | msgspec.Raw = line.record
        for rewrite in self._rewrites:
            text = msgspec.json.encode(rewrite(line.table, msgspec.json.decode(text, type=migrations.Fields)))
        row: Record = msgspec.json.decode(text, type=_TABLES[line.table].kind)
        return row

    def _finish(self, expected: str) -> None:
        if self._checksum.hexdigest() != expected:
            raise self.damaged("its checksum is not that of the lines before")
        if self._stream.read(1024).strip():
            raise self.damaged("more follows its end")

    def _line(self) -> bytes:
        self.number += 1
        line = self._stream.readline(MAX_LINE + 1)
        if len(line) > MAX_LINE:
            raise LimitError(f"line {self.number:,} of the archive is over the limit of {MAX_LINE >> 20} MB")
        return line.rstrip(b"\r\n")
