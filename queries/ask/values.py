"""What `ask` returns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from graphmem.model.values import Evidence, Fact, Usage
from graphmem.queries.search import Hit

Kind = Literal[
    "what",
    "whether",
    "about",
    "when",
    "why",
    "origin",
    "how_long",
    "changes",
    "connection",
    "mentions",
    "open",
]
Method = Literal["facts", "messages", "llm", "none"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Understanding:
    """How a question was read, and where its answer came from. `text` says the same in one line."""

    text: str = ""
    kind: Kind = "open"
    language: str = "en"
    entities: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()
    start: datetime | None = None
    end: datetime | None = None
    known_at: datetime | None = None
    method: Method = "none"


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """`start` and `end` are the half-open period of a "when" answer.

    Unless `known`, there are no `values`, and `messages` are the closest ones. Evidence read straight
    from a message has an empty `claim_id`.
    """

    text: str
    known: bool = True
    values: tuple[str, ...] = ()
    start: datetime | None = None
    end: datetime | None = None
    evidence: tuple[Evidence, ...] = ()
    facts: tuple[Fact, ...] = ()
    messages: tuple[Hit, ...] = ()
    truncated: bool = False
    understood: Understanding = Understanding()
    usage: Usage = field(default_factory=Usage)
