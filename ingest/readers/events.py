"""What a reader yields."""

from dataclasses import dataclass, field
from datetime import date, timedelta

from graphmem.ingest.readers.stamps import Stamp

WrittenTime = Stamp | date | str | float | None

# Why a record is nobody's speech. Reports count skips by these.
BRANCH = "edited-away branch"
DELETED = "deleted message"
EMPTY = "empty"
HEADING = "heading"
HIDDEN = "hidden context"
MEDIA = "media"
NO_SPEAKER = "text with no speaker"
NOTICE = "notice"
REACTION = "reaction"
REPEATED = "repeated history"
SUBAGENT = "subagent"
SYSTEM = "system prompt"
THINKING = "thinking"
TOOL = "tool call or output"


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """Something that was said. Give what the file has: the zone, a missing date and ids are worked out."""

    text: str
    speaker: str | None = None
    role: str | None = None
    """Either "user" or "assistant". By default it follows from the speaker."""
    time: WrittenTime = None
    """As the file has it: a date in any usual spelling, epoch seconds or a datetime."""
    offset: timedelta | None = None
    """Time elapsed since `time`, or since the start of a recording."""
    id: str | None = None
    """Only if no other message of this format, in any file, can have it."""
    session: str | None = None
    """Only if no other conversation of this format, in any file, can have it."""
    chat: str = ""
    """Without `session`, a label that tells the conversations of one file apart."""
    speaker_id: str | None = None
    """What identifies a speaker whose name may change."""
    line: int | None = None
    metadata: object = field(default=None, hash=False)
    """A JSON object, to be stored with the message."""


@dataclass(frozen=True, slots=True)
class Skip:
    """A record that is nobody's speech. Its time still helps to tell days from months."""

    reason: str
    time: WrittenTime = None
    speaker: str | None = None


@dataclass(frozen=True, slots=True)
class Broken:
    """A record that cannot be read."""

    line: int | None
    cause: str


@dataclass(frozen=True, slots=True)
class Assumption:
    """Something taken for granted, for the report. A doubtful one is also a warning."""

    text: str
    doubtful: bool = False


Event = Turn | Skip | Broken | Assumption
