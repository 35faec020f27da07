"""Find what a request to forget is about."""

from dataclasses import dataclass, field

from graphmem.errors import NotFoundError
from graphmem.ingest.entities.directory import Directory
from graphmem.ingest.maintenance.forgetting.leftovers import leftovers
from graphmem.ingest.maintenance.forgetting.wording import (
    PLACEHOLDERS,
    Spellings,
    belongs_to,
    occurs,
    unaccented,
)
from graphmem.ingest.pipeline.intake import TOMBSTONE, tombstone
from graphmem.model.metadata import strings
from graphmem.model.names import checked_name, fold
from graphmem.model.notes import NOTE
from graphmem.model.records import AliasRow, Claim, EntityRow, Item, Mention, MessageRow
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
    sought: set[str] = field(default_factory=set)
    """Folded names. Whatever still has one afterwards is listed."""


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
    return _of_bare_name(reader, name) if identifier is None else _of_known_entity(reader, identifier)


def _of_known_entity(reader: Reader, identifier: str) -> Target:
    aliases = _Aliases(list(reader.scan(AliasRow)))
    names = aliases.names({identifier}) - PLACEHOLDERS
    namesakes = aliases.namesakes(names) - {identifier}
    ids = {identifier} | aliases.named_after(names - aliases.names(namesakes, whole=True))
    ids |= {e.id for e in reader.scan(EntityRow) if e.merged_into and survivor(reader, e).id in ids}
    # Where it shares a name with another entity, only what is linked to it is known to be about it.
    whole = names & aliases.names({identifier}, whole=True)
    own = whole - aliases.names(namesakes)
    spellings = Spellings(own)
    messages = _messages_about(reader, ids, spellings, namesakes)
    return Target(messages, ids, _stated_with(reader, ids, spellings), names=own, sought=whole)


@dataclass(frozen=True)
class _Aliases:
    """All the names in a scope."""

    rows: list[AliasRow]

    def names(self, entity_ids: set[str], *, whole: bool = False) -> set[str]:
        """The folded names of these entities; with `whole`, not their first names."""
        return {a.folded for a in self.rows if a.entity_id in entity_ids and not (whole and a.partial)}

    def namesakes(self, names: set[str]) -> set[str]:
        """The entities that have one of these names in theirs, other than as an owner."""
        bare = set(map(unaccented, names))
        return {
            alias.entity_id
            for alias in self.rows
            if any(occurs(one, unaccented(alias.folded)) for one in bare)
            and not belongs_to(alias.folded, names)
        }

    def named_after(self, owners: set[str]) -> set[str]:
        """The entities with names such as "Ana's dog"."""
        return {alias.entity_id for alias in self.rows if belongs_to(alias.folded, owners)}


def _of_bare_name(reader: Reader, name: str) -> Target:
    """A name that is no entity's: extraction missed it or has not run, or it is only in a value or a note."""
    names = {fold(name)} - PLACEHOLDERS
    aliases = _Aliases(list(reader.scan(AliasRow)))
    ids, spellings = aliases.named_after(names), Spellings(names)
    named = _messages_about(reader, ids, spellings, aliases.namesakes(names))
    spoken = [row for row in reader.scan(MessageRow) if fold(row.speaker) in names]
    messages = list({row.id: row for row in named + spoken}.values())
    target = Target(messages, ids, _stated_with(reader, ids, spellings), names=names, sought=names)
    if not messages and not target.claims and not any(leftovers(reader, names, parts_too=False)):
        raise NotFoundError(f"there is no entity called {name!r}")
    return target


def _stated_with(reader: Reader, ids: set[str], names: Spellings) -> list[Claim]:
    """The claims without a message that replace one of the entities, or have a name in their words."""
    return [
        claim
        for claim in reader.scan(Claim, history=True)
        if claim.message_id is None
        and (claim.replaces in ids or names.named_in(f"{claim.value or ''}\n{claim.reason or ''}"))
    ]


def _messages_about(reader: Reader, ids: set[str], names: Spellings, namesakes: set[str]) -> list[MessageRow]:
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
        or (row.id not in about_others and names.named_in("\n".join([row.text, *strings(row.metadata)])))
    ]
