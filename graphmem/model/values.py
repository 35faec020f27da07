"""The values that reads and writes return. `scope` says where one was read, and is not compared."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from graphmem.model.plain_values import Value
from graphmem.model.records import Claim, ClaimKind, MessageRow, Origin, Status, ValueType
from graphmem.model.times import Precision


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """Something that was said, verbatim. `time` keeps the speaker's offset."""

    id: str
    speaker: str
    role: str
    text: str
    time: datetime
    session: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    scope: str = field(default="", compare=False)

    @classmethod
    def _from_row(cls, row: MessageRow, scope: str) -> Self:
        return cls(
            id=row.id,
            speaker=row.speaker,
            role=row.role,
            text=row.text,
            time=row.time,
            session=row.session or None,
            metadata=row.metadata,
            scope=scope,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """A claim, with the words that made it. One given through the API has no message and no quote."""

    claim_id: str
    kind: ClaimKind
    quote: str
    message_id: str | None
    speaker: str | None
    said_at: datetime
    origin: Origin
    reason: str | None = None
    premises: tuple[str, ...] = ()
    confidence: float | None = None
    """Of the claims given 0.9, nine in ten are true. 1.0 for an exact one; None if nothing scored it."""
    scope: str = field(default="", compare=False)

    @classmethod
    def _from_claim(cls, claim: Claim, scope: str) -> Self:
        return cls(
            claim_id=claim.id,
            kind=claim.kind,
            quote=claim.quote,
            message_id=claim.message_id,
            speaker=claim.speaker,
            said_at=claim.said_at,
            origin=claim.origin,
            reason=claim.reason,
            premises=claim.premises,
            confidence=1.0 if claim.origin == "exact" else claim.confidence,
            scope=scope,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """An edge with a valid period and a recorded period. Both are half-open and in UTC.

    A `valid_from_precision` of "unknown" means that the fact was first seen then, and may be older.
    `object_id` is None for a plain value.
    """

    id: str
    subject: str
    relation: str
    object: str
    subject_id: str
    object_id: str | None
    valid_from: datetime | None
    valid_to: datetime | None
    valid_from_precision: Precision
    valid_to_precision: Precision | None
    recorded_from: datetime
    recorded_to: datetime | None = field(compare=False)  # set later, on an answer that is otherwise fixed
    status: Status
    inferred: bool = False
    evidence: tuple[Evidence, ...] = ()
    confidence: float | None = None
    """The highest of its evidence. None if none of that was scored, or if the read leaves evidence out."""
    value: Value | None = None
    """A plain value in the type that it was given in; `object` is its text. None for an entity."""
    value_type: ValueType | None = None
    scope: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """Why a fact is believed, and why it stopped."""

    fact: Fact
    evidence: tuple[Evidence, ...]
    ended_by: Evidence | None
    rule: str | None
    rule_text: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """What was spent on an LLM. `dropped` counts its claims that their quotes did not support."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float = 0.0
    dropped: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cost=self.cost + other.cost,
            dropped=self.dropped + other.dropped,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """What a write did. `ended` holds the facts that it ended, overruled or retracted.

    A long write lists the first 1,000 facts of each sort; the counts are always whole. `id` is for `undo`,
    and is None unless the write stored an exact claim. `messages_corrected` are among the known ones.
    """

    id: str | None = None
    messages_added: int = 0
    messages_known: int = 0
    messages_corrected: int = 0
    facts_added: int = 0
    facts_ended: int = 0
    added: tuple[Fact, ...] = ()
    ended: tuple[Fact, ...] = ()
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    message_id: str
    state: str
    error: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Backlog:
    """Messages that are not fully extracted. `retry` ones were read locally after the LLM failed."""

    pending: int
    failed: int
    retry: int
    failures: tuple[Failure, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Unread:
    """Messages for a model to read. `instructions` is its system prompt, and `text` its input.

    `text` numbers `size` of the `waiting` messages. `batch` is for `submit_claims`, and None if none waits.
    """

    batch: str | None = None
    instructions: str = ""
    text: str = ""
    size: int = 0
    waiting: int = 0
