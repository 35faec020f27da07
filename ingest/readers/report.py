"""The report of an import: what each file held, and what could not be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from graphmem.model.values import Message, Report


@dataclass(frozen=True, slots=True)
class Problem:
    """A record or a whole file that could not be read."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}" if self.line else f"{self.file}: {self.cause}"


@dataclass(frozen=True, slots=True, kw_only=True)
class FileReport:
    """How one file was read. `format` is None if it was not.

    `skipped` counts records by reason. `problems` lists the first 100, and `first_messages` has the first
    500 characters of the first three.
    """

    file: str
    format: str | None = None
    messages: int = 0
    speakers: tuple[str, ...] = ()
    start: datetime | None = None
    end: datetime | None = None
    assumptions: tuple[str, ...] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    first_messages: tuple[Message, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class IngestReport(Report):
    """What `Memory.ingest` did. After a dry run nothing is added or known, and `usage` is an estimate."""

    messages_read: int = 0
    messages_skipped: int = 0
    skipped: Mapping[str, int] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    files: tuple[FileReport, ...] = ()
    dry_run: bool = False
