"""Notes, as they are or as they were."""

from graphmem.model.names import checked_name, fold
from graphmem.model.notes import NOTE, PAST_NOTE, Note, read_note
from graphmem.model.records import Item
from graphmem.model.times import Time, optional_time
from graphmem.stores import Reader


def notes(reader: Reader, name: str | None = None, at: Time | None = None) -> list[Note]:
    """By name. A note without entries is left out."""
    moment = optional_time(at, "at")
    named = {} if name is None else {"name": fold(checked_name(name, "a note's name"))}
    kinds = [NOTE, PAST_NOTE] if moment else [NOTE]
    items = reader.find(Item, *({"kind": kind, **named} for kind in kinds))
    versions = [read_note(item, reader.scope) for item in items]
    latest = {
        note.name: note
        for note in sorted(versions, key=lambda note: (note.name, note.updated_at))
        if moment is None or note.updated_at <= moment
    }
    return [note for note in latest.values() if note.entries]
