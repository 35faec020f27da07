"""Find what a request to forget is about."""

from dataclasses import dataclass, field

from graphmem.errors import NotFoundError
from graphmem.ingest.entities import Directory
from graphmem.ingest.forgetting.wording import PLACEHOLDERS, belongs_to, names_any, occurs
from graphmem.ingest.intake import TOMBSTONE, tombstone
from graphmem.lookup import find_entity, survivor
from graphmem.names import checked_name, fold
from graphmem.notebook import NOTE
from graphmem.records import AliasRow, Claim, EntityRow, Item, Mention, MessageRow
from graphmem.stores import Reader


@dataclass
class Target:
    messages: list[MessageRow] = field(default_factory=list)
    entity_ids: set[str] = field(default_factory=set)
    claims: list[Claim] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    """The entity's folded names. Entries of notes that have one go too."""
    note: str | None = None
    warnings: tuple[str, ...] = ()


def of_messages(reader: Reader, ids: list[str]) -> Target:
    """One that was forgotten already is no error."""
    rows = reader.find(MessageRow, *({"id": one} for one in ids))
    for missing in sorted(set(ids) - {row.id for row in rows}):
        if not reader.get(Item, kind=TOMBSTONE, name=tombstone(missing).name):
            raise NotFoundError(f"there is no message with the id {missing!r}")
    return Target(rows)


def of_session(reader: Reader, session: str) -> Target:
    rows = reader.find(MessageRow, {"session": checked_name(session, "session")})
    if not rows:
        raise NotFoundError(f"there is no session {session!r}")
    return Target(rows)


def of_note(reader: Reader, name: str) -> Target:
    note = reader.get(Item, kind=NOTE, name=fold(checked_name(name, "a note's name")))
    if note is None:
        raise NotFoundError(f"there is no note called {name!r}")
    return Target(note=note.name)


def of_entity(reader: Reader, name: str) -> Target:
    """With every message that it spoke or that names it, whether or not extraction noticed the name."""
    identifier = find_entity(reader, name)
    if identifier is None:
        raise NotFoundError(f"there is no entity called {name!r}")
    aliases = list(reader.scan(AliasRow))
    names = {alias.folded for alias in aliases if alias.entity_id == identifier} - PLACEHOLDERS
    namesakes = {
        alias.entity_id
        for alias in aliases
        if alias.entity_id != identifier
        and any(occurs(one, alias.folded) for one in names)
        and not belongs_to(alias.folded, names)
    }
    shared = {alias.folded for alias in aliases if alias.entity_id in namesakes and not alias.partial}
    owners = names - shared
    ids = {identifier} | {alias.entity_id for alias in aliases if belongs_to(alias.folded, owners)}
    ids |= {e.id for e in reader.scan(EntityRow) if e.merged_into and survivor(reader, e).id in ids}
    # Where it shares a name with another entity, only what is linked to it is known to be about it.
    own = names - shared - {alias.folded for alias in aliases if alias.entity_id in namesakes}
    claims = [
        claim
        for claim in reader.scan(Claim, history=True)
        if claim.message_id is None
        and (claim.replaces in ids or names_any(own, f"{claim.value or ''}\n{claim.reason or ''}"))
    ]
    messages = _messages_about(reader, ids, own, namesakes)
    return Target(messages, ids, claims, own, warnings=_spared(reader, namesakes - ids, messages))


def _spared(reader: Reader, namesakes: set[str], going: list[MessageRow]) -> tuple[str, ...]:
    erased = {row.id for row in going}
    mentions = reader.find(Mention, *({"entity_id": one} for one in namesakes))
    staying = sorted({mention.entity_id for mention in mentions if mention.message_id not in erased})
    listed = ", ".join(staying[:20])
    return (
        (f"other entities have this name in theirs, and stay with their messages: {listed}",)
        if staying
        else ()
    )


def _messages_about(reader: Reader, ids: set[str], names: set[str], namesakes: set[str]) -> list[MessageRow]:
    linked = {m.message_id for m in reader.find(Mention, *({"entity_id": one} for one in ids))}
    others = reader.find(Mention, *({"entity_id": one} for one in namesakes))
    about_others = {mention.message_id for mention in others}
    split_off = {(mention.message_id, fold(mention.name)) for mention in others if mention.pinned}
    directory = Directory(reader)
    return [
        row
        for row in reader.scan(MessageRow)
        if row.id in linked
        or (directory.speaker(row.speaker, row.id).id in ids and (row.id, fold(row.speaker)) not in split_off)
        or (row.id not in about_others and names_any(names, row.text))
    ]
