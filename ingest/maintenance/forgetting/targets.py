"""Find what a request to forget is about."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from graphmem.errors import NotFoundError
from graphmem.ingest.entities.directory import Directory
from graphmem.ingest.maintenance.forgetting.wording import PLACEHOLDERS, belongs_to, names_any, occurs
from graphmem.ingest.pipeline.intake import TOMBSTONE, tombstone
from graphmem.model.names import checked_name, fold
from graphmem.model.notes import NOTE
from graphmem.model.records import AliasRow, Claim, EntityRow, Item, Job, Mention, MessageRow
from graphmem.stores import Reader
from graphmem.stores.lookup import find_entity, survivor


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
    """Messages by id. One that was already forgotten is not an error."""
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
    """An entity, with every message that it spoke or that names it, even if extraction missed the name."""
    identifier = find_entity(reader, name)
    if identifier is None:
        return _of_unread_name(reader, name)
    aliases = _Aliases(list(reader.scan(AliasRow)))
    names = aliases.names({identifier}) - PLACEHOLDERS
    namesakes = aliases.namesakes(names) - {identifier}
    ids = {identifier} | aliases.named_after(names - aliases.names(namesakes, whole=True))
    ids |= {e.id for e in reader.scan(EntityRow) if e.merged_into and survivor(reader, e).id in ids}
    # Where it shares a name with another entity, only what is linked to it is known to be about it.
    own = (names & aliases.names({identifier}, whole=True)) - aliases.names(namesakes)
    claims = [
        claim
        for claim in reader.scan(Claim, history=True)
        if claim.message_id is None
        and (claim.replaces in ids or names_any(own, f"{claim.value or ''}\n{claim.reason or ''}"))
    ]
    messages = _messages_about(reader, ids, own, namesakes)
    warnings = _spared(reader, namesakes - ids, names, {row.id for row in messages})
    return Target(messages, ids, claims, own, warnings=tuple(warnings))


@dataclass(frozen=True)
class _Aliases:
    """All the names in a scope."""

    rows: list[AliasRow]

    def names(self, entity_ids: set[str], *, whole: bool = False) -> set[str]:
        """The folded names of these entities; with `whole`, not their first names."""
        return {a.folded for a in self.rows if a.entity_id in entity_ids and not (whole and a.partial)}

    def namesakes(self, names: set[str]) -> set[str]:
        """The entities that have one of these names in theirs, other than as an owner."""
        return {
            alias.entity_id
            for alias in self.rows
            if any(occurs(one, alias.folded) for one in names) and not belongs_to(alias.folded, names)
        }

    def named_after(self, owners: set[str]) -> set[str]:
        """The entities with names such as "Ana's dog"."""
        return {alias.entity_id for alias in self.rows if belongs_to(alias.folded, owners)}


def _of_unread_name(reader: Reader, name: str) -> Target:
    """A name that is not an entity yet, because the messages that have it are still queued."""
    names = {fold(name)} - PLACEHOLDERS
    rows = [
        row for row in reader.scan(MessageRow) if fold(row.speaker) in names or names_any(names, row.text)
    ]
    if not reader.find(Job, *({"message_id": row.id} for row in rows)):
        raise NotFoundError(f"there is no entity called {name!r}")
    return Target(rows, names=names)


def _spared(reader: Reader, namesakes: set[str], names: set[str], erased: set[str]) -> Iterator[str]:
    """Warnings about what stays although it has the name. They give only ids, since they may be logged."""
    mentions = reader.find(Mention, *({"entity_id": one} for one in namesakes))
    if staying := sorted({mention.entity_id for mention in mentions if mention.message_id not in erased}):
        yield f"other entities have this name in theirs, and stay with their messages: {_listed(staying)}"
    # A first name or a surname alone may be anyone's, or a plain word: Grace Hopper, and a grace period.
    parts = {
        word for name in names for word in name.split() if len(word) > 2 and " " in name and "'" not in name
    }
    rows = reader.scan(MessageRow) if parts else ()
    if partly := [row.id for row in rows if row.id not in erased and names_any(parts, row.text)]:
        yield f"these messages have a part of the name, and stay until you forget them too: {_listed(partly)}"


def _listed(ids: list[str]) -> str:
    return ", ".join(ids[:20]) + (f" and {len(ids) - 20:,} more" if len(ids) > 20 else "")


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
