"""Split an entity that is really two."""

from msgspec.structs import replace

from graphmem.errors import InputError, NotFoundError
from graphmem.ingest.entities.directory import Directory
from graphmem.ingest.entities.merging import kept_apart, required_entity, unmerge
from graphmem.ingest.entities.moving import Move, claims_about
from graphmem.ingest.facts import storing
from graphmem.model.names import checked_name, entity_id, fold
from graphmem.model.ontology import Ontology
from graphmem.model.records import AliasRow, EntityRow, Mention, MessageRow
from graphmem.model.times import utc_time
from graphmem.stores import Reader, Writer
from graphmem.stores.lookup import find_entity, survivor

_NAMESAKE = "the other"
"""Its qualifier. A speaker's name means the entity that has none."""


def split(
    writer: Writer, ontology: Ontology, entity: str, name: str, messages: list[str] | None
) -> storing.Difference:
    source, name = required_entity(writer, entity), checked_name(name, "the name").strip()
    if messages is None and (merged := _merged_into(writer, source, name)):
        return unmerge(writer, ontology, merged)
    aliases = writer.find(AliasRow, {"entity_id": source.id})
    # Any name but the one that it is shown by goes with the part that is split off.
    leaving = [a for a in aliases if a.folded == fold(name) != fold(source.name)]
    if messages is None and not leaving:
        raise InputError(f"say which messages about {source.name!r} are about {name!r}")
    mentions = writer.find(Mention, {"entity_id": source.id})
    rows = _named(writer, mentions, name) if messages is None else _listed(writer, messages)
    ids = {row.id for row in rows}
    spoken, moved = _uses(writer, source, rows, mentions)
    claims = [claim for claim in claims_about(writer, source.id) if claim.message_id in ids]

    storing.retire(writer, leaving)
    target = _target(writer, source, name)
    writer.put([kept_apart(source.id, target.id)])
    move = Move(writer, ontology, source.id, target.id)
    move.mentions(moved)
    # A pinned mention of the speaker's name is what tells a new extraction who "I" was.
    writer.put(
        Mention(row.id, target.id, source.name, source.id, utc_time(row.time), 0, writer.now, pinned=True)
        for row in spoken
    )
    _pin(writer, [mention for mention in mentions if mention.message_id not in ids])
    return move.claims(claims)


def _uses(
    reader: Reader, source: EntityRow, rows: list[MessageRow], mentions: list[Mention]
) -> tuple[list[MessageRow], list[Mention]]:
    """The messages that the entity spoke, and its mentions in them. A message with neither is an error."""
    ids, directory = {row.id for row in rows}, Directory(reader)
    spoken = [row for row in rows if directory.speaker(row.speaker, row.id).id == source.id]
    moved = [mention for mention in mentions if mention.message_id in ids]
    if idle := ids - {row.id for row in spoken} - {mention.message_id for mention in moved}:
        raise InputError(f"the message {min(idle)!r} does not mention {source.name!r}")
    return spoken, moved


def _pin(writer: Writer, mentions: list[Mention]) -> None:
    """Else a new extraction would take these for whichever of the two entities was mentioned last."""
    loose = [mention for mention in mentions if not mention.pinned]
    storing.retire(writer, loose, [replace(m, pinned=True, recorded_from=writer.now) for m in loose])


def _merged_into(reader: Reader, host: EntityRow, name: str) -> EntityRow | None:
    """The entity of this name or id that was merged into the host last."""
    aliases = reader.find(AliasRow, {"folded": fold(name)}, history=True)
    closed = sorted(((a.recorded_to, a.entity_id) for a in aliases if a.recorded_to), reverse=True)
    for identifier in (name, *(one for _, one in closed)):
        entity = reader.get(EntityRow, id=identifier)
        if entity and entity.merged_into and survivor(reader, entity).id == host.id:
            return entity
    return None


def _named(reader: Reader, mentions: list[Mention], name: str) -> list[MessageRow]:
    ids = {mention.message_id for mention in mentions if fold(mention.name) == fold(name)}
    return [row for row in reader.scan(MessageRow) if row.id in ids or fold(row.speaker) == fold(name)]


def _listed(reader: Reader, ids: list[str]) -> list[MessageRow]:
    rows = reader.find(MessageRow, *({"id": one} for one in ids))
    if missing := set(ids) - {row.id for row in rows}:
        raise NotFoundError(f"there is no message with the id {min(missing)!r}")
    if not rows:
        raise InputError("the list of messages is empty")
    return rows


def _target(writer: Writer, source: EntityRow, name: str) -> EntityRow:
    """The entity of that name, or a new one. The source's own name always makes a new one."""
    namesake = fold(name) == fold(source.name)
    known = None if namesake else find_entity(writer, name, whole=True)
    if known == source.id:
        raise InputError(f"{name!r} is the entity that is being split")
    if known:
        return required_entity(writer, known)
    identifier = entity_id(name)
    while writer.get(EntityRow, id=identifier):
        identifier = entity_id(name, identifier)
    entity = EntityRow(identifier, name, writer.now, source.type, _NAMESAKE if namesake else None)
    writer.put([entity, AliasRow(fold(name), identifier, name, writer.now)])
    return entity
