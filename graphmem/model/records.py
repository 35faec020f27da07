"""What a store keeps. These shapes are the storage format: a new field needs a default."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, field

from graphmem.model.times import Precision, Window

ClaimKind = Literal["holds", "starts", "ends", "never"]
Origin = Literal["stated", "inferred", "exact"]
ValueType = Literal["text", "boolean", "integer", "float", "decimal", "datetime", "date"]
Status = Literal["open", "ended", "past_undated", "overruled", "retracted"]
JobState = Literal["pending", "failed", "retry"]

SURE = 0.6
"""The least confidence with which a claim counts. One below it is only listed for review."""

VALUE_MARK = "="
"""Opens the object id of a plain value, which has no entity behind it."""

LLM_CACHE, LLM_USAGE = "llm_cache", "llm_usage"
"""The kinds of `Item` that hold a model's answers, and a day's spending."""

MODEL_READING = "model_reading"
"""The kind of `Item` that says that the LLM or the user's agent has read a message."""

SCOPE_SETTING = "scope_setting"
"""The kind of `Item` that holds a scope's time zone or ontology."""


class Row(Struct, frozen=True, omit_defaults=True, gc=False):
    """Defaults are not written, so a default never changes."""


class MessageRow(Row, frozen=True):
    id: str
    text: str
    speaker: str
    role: str
    time: datetime
    """With the speaker's offset, from which "yesterday" is counted."""
    session: str
    position: int
    """Its place among the scope's messages, in the order in which they were given."""
    recorded_from: datetime
    speaks: bool = True
    """Whether claims are taken from it. An assistant's messages make none unless switched on."""
    metadata: dict[str, Any] = field(default_factory=dict)


class Job(Row, frozen=True):
    """A message whose extraction is outstanding. The queue is the set of these."""

    message_id: str
    position: int
    state: JobState = "pending"
    attempts: int = 0
    error: str | None = None
    leased_until: datetime | None = None
    again: bool = False
    """It has been read before."""


class EntityRow(Row, frozen=True):
    id: str
    name: str
    recorded_from: datetime
    type: str | None = None
    qualifier: str | None = None
    merged_into: str | None = None


class AliasRow(Row, frozen=True):
    folded: str
    entity_id: str
    name: str
    recorded_from: datetime
    recorded_to: datetime | None = None
    partial: bool = False
    """A part of a longer name, such as a first name. It counts only where no whole name matches."""
    message_id: str | None = None
    """The message that first gave it; none if the user did."""


class Mention(Row, frozen=True):
    message_id: str
    entity_id: str
    name: str
    """As the message wrote it."""
    speaker_id: str
    time: datetime
    order: int
    recorded_from: datetime
    recorded_to: datetime | None = None
    pinned: bool = False
    """The user said which entity this is, so a new extraction keeps it."""


class Claim(Row, frozen=True):
    """What one message, or one call, asserted.

    - `holds` asserts the moment it was said, and the period from `start` if it has one. With an `end`
      it asserts that period only.
    - `starts` asserts its start alone: `start`, else when it was said.
    - `ends` gives an end: `end`, else when it was said. The object may be missing.
    - `never` voids what was said before it: in the period from `start` to `end`, else the latest.
    """

    id: str
    subject_id: str
    relation: str
    object_id: str
    """An entity's id, `VALUE_MARK` and a hash for a plain value, or empty if no object was named."""
    kind: ClaimKind
    said_at: datetime
    recorded_from: datetime
    recorded_to: datetime | None = None
    value: str | None = None
    start: Window | None = None
    end: Window | None = None
    past: bool = False
    """It held at some time that is over and not named: "I used to"."""
    alongside: bool = False
    """It stands beside other values of a relation that usually has one: a second job."""
    replaces: str | None = None
    """The object id of the value that it takes the place of: "from Heroku to AWS"."""
    switches: bool = False
    """It takes the place of a value that is not named: "switched to Rust", "a partner instead"."""
    corrects: bool = False
    """What it replaces (else the value said last) was a mistake, whose period it takes over."""
    cancels: bool = False
    """On `never`: only an announced start or end is called off."""
    category: str | None = None
    reason: str | None = None
    origin: Origin = "stated"
    message_id: str | None = None
    speaker: str | None = None
    session: str = ""
    position: int = 0
    offset: int = 0
    quote: str = ""
    premises: tuple[str, ...] = ()
    """For an inferred claim, the ids of the facts that it was drawn from."""
    confidence: float | None = None
    """Of the claims given 0.9, nine in ten are true. None if nothing scored it, and then it counts."""
    level: str | None = None
    """The grain of the value: "country", "region", "district", or "described" ("a bank").

    None is a town or a proper name.
    """
    words: str | None = None
    """What it called an object that is an entity, so that "sold the Corolla" finds the Toyota Corolla."""
    subject: str | None = None
    """An unsure claim makes no entity. If its subject is none yet, this has the name, and the id is empty."""
    within: Window | None = None
    """On an end or a retraction of one chosen period: its start, and its end if the edge held again later."""
    sources: tuple[str, ...] = ()
    """On a retraction of one chosen period: digests of the messages and calls that were its evidence."""
    value_type: ValueType = "text"


class FactRow(Row, frozen=True):
    """One version of a fact. It holds the names, so that a past answer survives a renaming."""

    id: str
    subject_id: str
    relation: str
    object_id: str
    subject: str
    object: str
    status: Status
    recorded_from: datetime
    recorded_to: datetime | None = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    valid_from_precision: Precision = "unknown"
    valid_to_precision: Precision | None = None
    inferred: bool = False
    ended_by: str | None = None
    """The id of the claim that ended, overruled or retracted it."""
    rule: str | None = None
    value_type: ValueType = "text"
    """Of a plain value: how `object` is read back."""


class Support(Row, frozen=True):
    """The link from a fact to a claim that is evidence for it."""

    fact_id: str
    claim_id: str
    subject_id: str
    relation: str
    object_id: str
    recorded_from: datetime
    recorded_to: datetime | None = None


class Vector(Row, frozen=True):
    """The embeddings of one message, fact or entity."""

    kind: str
    owner_id: str
    data: bytes


class Item(Row, frozen=True):
    """A small document of some kind: a note, a tombstone, a setting, a cached answer."""

    kind: str
    name: str
    version: int = 0
    body: dict[str, Any] = field(default_factory=dict)


Record = MessageRow | Job | EntityRow | AliasRow | Mention | Claim | FactRow | Support | Vector | Item
Versioned = AliasRow | Mention | Claim | FactRow | Support


def is_sure(confidence: float | None) -> bool:
    return confidence is None or confidence >= SURE


def recorded_by(row: Versioned, moment: datetime) -> bool:
    """Whether the row was the store's belief at that moment."""
    return row.recorded_from <= moment and (row.recorded_to is None or moment < row.recorded_to)
