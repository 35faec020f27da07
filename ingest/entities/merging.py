"""Join two entities that are one, and part them again."""

from msgspec.structs import replace

from graphmem.errors import InputError, NotFoundError
from graphmem.ingest.entities.moving import Move, claims_about
from graphmem.ingest.facts import storing
from graphmem.model.names import digest, fold
from graphmem.model.ontology import Ontology
from graphmem.model.records import AliasRow, Claim, EntityRow, Item, Mention, MessageRow
from graphmem.stores import Reader, Writer
from graphmem.stores.lookup import find_entity, survivor


def required_entity(reader: Reader, name: str) -> EntityRow:
    identifier = find_entity(reader, name)
    if identifier is None or (entity := reader.get(EntityRow, id=identifier)) is None:
        raise NotFoundError(f"there is no entity called {name!r}")
    return entity


def kept_apart(one: str, other: str) -> Item:
    """The mark that a user parted two entities, so that consolidation leaves them alone."""
    return Item("apart", digest(*sorted((one, other))))


def merge_named(writer: Writer, ontology: Ontology, entity: str, into: str) -> storing.Difference:
    source, target = required_entity(writer, entity), required_entity(writer, into)
    if source.id == target.id:
        raise InputError(f"{entity!r} and {into!r} are already the same entity")
    return merge(writer, ontology, source, target)


def merge(writer: Writer, ontology: Ontology, source: EntityRow, target: EntityRow) -> storing.Difference:
    move, claims = Move(writer, ontology, source.id, target.id), claims_about(writer, source.id)
    writer.put([replace(source, merged_into=target.id), replace(target, type=target.type or source.type)])
    aliases = writer.find(AliasRow, {"entity_id": source.id})
    storing.retire(writer, aliases)
    move.aliases(aliases)
    move.mentions(writer.find(Mention, {"entity_id": source.id}), _mentions_by(writer, source))
    return move.claims(claims)


def unmerge(writer: Writer, ontology: Ontology, merged: EntityRow) -> storing.Difference:
    """Give an entity back what it brought to a merge, and what has been said under its names since."""
    host = survivor(writer, merged)
    history = writer.find(AliasRow, {"entity_id": merged.id}, history=True)
    merged_at = max((alias.recorded_to for alias in history if alias.recorded_to), default=writer.now)
    aliases = [alias for alias in history if alias.recorded_to == merged_at]
    names = {alias.folded for alias in aliases}
    hosted = writer.find(AliasRow, {"entity_id": host.id})
    lent = [alias for alias in hosted if alias.folded in names and alias.recorded_from >= merged_at]
    own = names - {alias.folded for alias in hosted if alias not in lent}

    brought = [c for c in claims_about(writer, merged.id, history=True) if c.recorded_to == merged_at]
    old_mentions = writer.find(Mention, {"entity_id": merged.id}, history=True)
    mentioned = {m.message_id: m for m in old_mentions if m.recorded_to == merged_at}
    mentions = [
        mention
        for mention in writer.find(Mention, {"entity_id": host.id})
        if fold(mention.name) in own
        or (mention.message_id in mentioned and mention.name == mentioned[mention.message_id].name)
    ]
    ids, messages = {claim.id for claim in brought}, {mention.message_id for mention in mentions}
    claims = [
        claim
        for claim in claims_about(writer, host.id)
        if claim.id in ids or claim.message_id in messages or fold(claim.speaker or "") in own
    ]
    made = _mentions_by(writer, host)
    rows = writer.find(MessageRow, *({"id": mention.message_id} for mention in made))
    spoken = {row.id for row in rows if fold(row.speaker) in own}

    writer.put([replace(merged, merged_into=None), kept_apart(merged.id, host.id)])
    move = Move(writer, ontology, host.id, merged.id)
    storing.retire(writer, lent)
    move.aliases(aliases)
    move.mentions(mentions, [mention for mention in made if mention.message_id in spoken])
    # What a message said of both was folded into one mention, and its claims between the two were dropped.
    writer.put(
        replace(mention, recorded_from=writer.now, recorded_to=None)
        for message, mention in mentioned.items()
        if message not in messages
    )
    between = [claim for claim in brought if {claim.subject_id, claim.object_id} == {merged.id, host.id}]
    current = {claim.id for claim in writer.find(Claim, *({"id": claim.id} for claim in between))}
    return move.claims(claims, [claim for claim in between if claim.id not in current])


def _mentions_by(reader: Reader, speaker: EntityRow) -> list[Mention]:
    if speaker.type not in (None, "person"):  # they have no index, so spare the scan where we can
        return []
    return [mention for mention in reader.scan(Mention) if mention.speaker_id == speaker.id]
