"""Notes and pins: what is kept by hand, and how it lies in the store."""

from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from graphmem.model.records import FactRow, Item

NOTE = "note"
"""The current version of each note. `PAST_NOTE` has the earlier ones, so that a prompt never reads them."""
PAST_NOTE = "past_note"
PIN = "pin"

DEFAULT_NOTE = "general"
DEFAULT_NOTE_LIMIT = 2200


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """A named list of entries, which have `used` characters between them, and at most `limit`."""

    name: str
    entries: tuple[str, ...]
    used: int
    limit: int
    updated_at: datetime
    scope: str = field(default="", compare=False)


class NoteBody(msgspec.Struct, frozen=True):
    entries: tuple[str, ...]
    limit: int
    at: datetime


def read_note(item: Item, scope: str = "") -> Note:
    body = msgspec.convert(item.body, NoteBody)
    used = sum(map(len, body.entries))
    return Note(
        name=item.name, entries=body.entries, used=used, limit=body.limit, updated_at=body.at, scope=scope
    )


def note_item(name: str, entries: list[str], limit: int, at: datetime) -> Item:
    return Item(NOTE, name, body={"entries": entries, "limit": limit, "at": at.isoformat()})


def pin_item(subject_id: str, relation: str, object_id: str) -> Item:
    """A pin is on an edge, because a fact's id changes when an earlier claim for it turns up."""
    return Item(PIN, f"{subject_id} {relation} {object_id}")


def pin_of(row: FactRow) -> Item:
    return pin_item(row.subject_id, row.relation, row.object_id)


def pinned_edge(pin: Item) -> dict[str, str]:
    """The match for a pin's facts."""
    return dict(zip(("subject_id", "relation", "object_id"), pin.name.split(" "), strict=True))
