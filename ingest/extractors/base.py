"""What an extractor is given, and what it returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from graphmem.model.names import THE_PROJECT
from graphmem.model.records import ClaimKind, Status
from graphmem.model.times import Window
from graphmem.model.values import Message


@dataclass(frozen=True, slots=True)
class Name:
    """An entity as a text calls it. Entity resolution decides which entity that is."""

    text: str
    type: str | None = None
    """One of the ontology's entity types."""
    qualifier: str | None = None
    """What tells namesakes apart: "sibling", "child", "work". Two that differ are two entities."""
    id: str | None = None
    """Set on the names that a `Context` returns, which stand for exactly one entity."""


PROJECT = Name(THE_PROJECT, "project")


@dataclass(frozen=True, slots=True)
class Statement:
    """A claim whose entities are still names. `graphmem.model.records.Claim` explains the shared fields."""

    subject: Name
    relation: str
    object: Name | str | None
    """An entity, a plain value, or nothing where the text names none ("I quit")."""
    span: tuple[int, int]
    """Where in the message's text the quote is."""
    kind: ClaimKind = "holds"
    start: Window | None = None
    end: Window | None = None
    past: bool = False
    alongside: bool = False
    replaces: Name | str | None = None
    switches: bool = False
    corrects: bool = False
    cancels: bool = False
    category: str | None = None
    """The sort of thing that the object is ("editor"). The ontology fills it in for names that it knows."""
    reason: str | None = None
    confidence: float | None = None
    level: str | None = None


@dataclass(frozen=True, slots=True)
class Alias:
    """Another name for an entity. A preferred one ("my name is Maya") becomes its display name."""

    entity: Name
    name: str
    preferred: bool = False
    confidence: float | None = None
    """An unsure alias is not applied."""
    role: bool = False
    """The name is a role ("Maya's manager"), which several may have. It means the one mentioned last."""


@dataclass(slots=True)
class Reading:
    """All that one message says."""

    statements: list[Statement] = field(default_factory=list)
    mentions: list[Name] = field(default_factory=list)
    """Entities that are named, in order. Those in the statements need not be repeated."""
    aliases: list[Alias] = field(default_factory=list)
    retry: str | None = None
    """Why this reading is only a stand-in, if the message should be extracted again."""
    by_llm: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Known:
    """A fact as it stood when the message was said."""

    subject: Name
    relation: str
    object: Name | str
    status: Status
    holds: bool
    """True at the message's time. An announced fact is open, but does not hold yet."""


class Context(Protocol):
    """What had been said before a message. It is the same however the messages were batched."""

    @property
    def speaker(self) -> Name:
        """Who "I" is."""

    @property
    def speaks(self) -> bool:
        """Whether claims are taken from the message. If not, only its mentions are wanted."""

    @property
    def before(self) -> Sequence[Message]:
        """Up to eight turns that were said before it, whenever they arrived. The session's own come last."""

    @property
    def recent(self) -> Sequence[Message]:
        """Up to eight earlier messages of the session, oldest first, the assistant's among them."""

    def mentioned(self, message: Message) -> Sequence[Name]:
        """The entities that one of the recent messages named, in order."""

    def entity(self, name: str) -> Name | None:
        """The entity that has this name or alias, if there is one."""

    def facts(self, entity: Name, *, as_object: bool = False) -> Sequence[Known]:
        """The facts that have it as subject, or as object; last said first. Events are left out."""


class Extractor(Protocol):
    name: str

    def read(self, batch: Sequence[tuple[Message, Context]]) -> Iterator[Reading]:
        """Yield one reading for each message, in order.

        A message's context includes the readings yielded before it, so consult it only when its turn comes.
        """
