"""List what still has a forgotten name, in any spelling. Only ids are given, since warnings may be logged."""

from collections.abc import Iterable, Iterator

from graphmem.ingest.maintenance.forgetting.wording import Spellings
from graphmem.model.metadata import strings
from graphmem.model.notes import NOTE, PAST_NOTE
from graphmem.model.records import AliasRow, Claim, EntityRow, FactRow, Item, Mention, MessageRow
from graphmem.stores import Reader

_MOST_LISTED = 200


def leftovers(reader: Reader, names: set[str], *, parts_too: bool = True) -> Iterator[str]:
    """Warnings, for after the erasure."""
    if not names:
        return
    whole = Spellings(names)
    # A first name or a surname alone may be anyone's, or a plain word: Grace Hopper, and a grace period.
    words = {word for name in names if "'" not in name for word in name.split() if len(word) > 2}
    parts = Spellings(words - names if parts_too else ())
    entities = _entities(reader, whole)
    theirs = {m.message_id for m in reader.find(Mention, *({"entity_id": one} for one in entities))}
    messages, partly = [], []
    for row in reader.scan(MessageRow):
        text = "\n".join((row.text, row.speaker, row.session, row.id, *row.metadata, *strings(row.metadata)))
        if row.id not in theirs and whole.may_be_in(text):
            messages.append(row.id)
        elif row.id not in theirs and parts.may_be_in(text):
            partly.append(row.id)
    for what, ids in (
        ("other entities have this name in theirs, and stay with their messages", entities),
        ("these messages may have the name, and stay until you forget them too", messages),
        ("these messages have a part of the name, and stay until you forget them too", partly),
        ("these facts may have the name, or a part of it", _facts(reader, whole, parts)),
        ("these notes may have the name or a part of it", _notes(reader, whole, parts)),
    ):
        if ids:
            yield f"{what}: {_listed(ids)}"


def _entities(reader: Reader, name: Spellings) -> set[str]:
    named = {alias.entity_id for alias in reader.scan(AliasRow, history=True) if name.may_be_in(alias.name)}
    return named | {e.id for e in reader.scan(EntityRow) if name.may_be_in(f"{e.name}\n{e.qualifier or ''}")}


def _facts(reader: Reader, *names: Spellings) -> set[str]:
    """Those stated outright. What a message gave is found through the message."""
    claims = [
        claim
        for claim in reader.scan(Claim, history=True)
        if claim.message_id is None
        if any(one.may_be_in(f"{claim.relation}\n{claim.value or ''}\n{claim.reason or ''}") for one in names)
    ]
    matches = [
        {"subject_id": one, "relation": relation, "object_id": other}
        for relation, *ends in set(map(_pair, claims))
        for one, other in (ends, ends[::-1])  # a symmetric fact is stored one way round
    ]
    rows = reader.find(FactRow, *matches, history=True)
    found = set(map(_pair, rows))
    return {row.id for row in rows} | {claim.id for claim in claims if _pair(claim) not in found}


def _pair(row: Claim | FactRow) -> tuple[str, ...]:
    return row.relation, *sorted((row.subject_id, row.object_id))


def _notes(reader: Reader, *names: Spellings) -> set[str]:
    return {
        note.name
        for note in reader.find(Item, {"kind": NOTE}, {"kind": PAST_NOTE})
        if any(one.may_be_in("\n".join([note.name, *note.body["entries"]])) for one in names)
    }


def _listed(ids: Iterable[str]) -> str:
    ordered = sorted(ids)
    more = len(ordered) - _MOST_LISTED
    return ", ".join(ordered[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
