"""A scope's entities and their names as one write sees them: read on demand, changed, and then saved."""

from collections.abc import Iterable, Set
from datetime import datetime

from msgspec.structs import replace

from graphmem.ingest.facts.storing import retire
from graphmem.model.names import entity_id, fold, is_entity
from graphmem.model.records import AliasRow, Claim, EntityRow, Mention
from graphmem.model.times import EARLIEST
from graphmem.stores import Reader, Writer
from graphmem.stores.base import Range
from graphmem.stores.lookup import survivor


class _StoredNames:
    """Spares the store most look-ups of names that it lacks: extractors try every few words of a text.

    Each look-up that it cannot spare also reads a page of names. So a few look-ups cost little in a large
    scope, and many cost little in a small one.
    """

    UNAIDED = 6
    PAGE = 400

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._folded: set[str] = set()
        self._lookups, self._cursor, self._complete = 0, 0, False

    def may_have(self, folded: str) -> bool:
        self._lookups += 1
        if not self._complete and self._lookups > self.UNAIDED:
            page, self._cursor = self._reader.changes(AliasRow, self._cursor, self.PAGE)
            self._folded.update(alias.folded for alias in page)
            self._complete = len(page) < self.PAGE
        return not self._complete or folded in self._folded


class EntityCache:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._entities: dict[str, EntityRow] = {}
        self._stored: dict[str, EntityRow] = {}
        self._absent: set[str] = set()
        self._aliases: dict[str, list[AliasRow]] = {}
        self._stored_names = _StoredNames(reader)
        self._new_aliases: list[AliasRow] = []
        self._withdrawn: list[AliasRow] = []
        self._vacant: dict[str, list[AliasRow]] = {}
        self._last_mention: dict[str, datetime] = {}

    def get(self, identifier: str) -> EntityRow | None:
        unknown = identifier not in self._entities and identifier not in self._absent
        if unknown and (entity := self._reader.get(EntityRow, id=identifier)):
            entity = survivor(self._reader, entity)
            self._stored.setdefault(entity.id, entity)
            return self._entities.setdefault(entity.id, entity)
        return self._entities.get(identifier)

    def preload(self, identifiers: Iterable[str]) -> None:
        """Read many entities at once, where a store would be asked for each in turn."""
        missing = [{"id": one} for one in set(identifiers) - self._entities.keys() if is_entity(one)]
        for entity in self._reader.find(EntityRow, *missing):
            if not entity.merged_into:
                self._stored[entity.id] = self._entities[entity.id] = entity

    def preload_names(self, names: Iterable[str]) -> None:
        """Likewise for the names that extractors are likely to ask about."""
        missing = {fold(name) for name in names} - self._aliases.keys()
        self._aliases.update((folded, []) for folded in missing)
        found = self._reader.find(AliasRow, *({"folded": folded} for folded in missing))
        for alias in found:
            self._aliases[alias.folded].append(alias)
        self.preload(alias.entity_id for alias in found)

    def preload_exact(self, names: Set[str]) -> None:
        """For names or ids given through the API. Hold the lock, as it also notes which ids are free."""
        self.preload_names(names)
        ids = {*names, *map(entity_id, names)} - self._entities.keys()
        self._absent |= ids - {row.id for row in self._reader.find(EntityRow, *({"id": one} for one in ids))}

    def is_new(self, identifier: str) -> bool:
        return identifier in self._entities and identifier not in self._stored

    def note_mention(self, identifier: str, moment: datetime) -> None:
        self._last_mention[identifier] = moment

    def save(self, writer: Writer) -> set[str]:
        """Write the changes over whatever other writers did meanwhile. Return the ids that were renamed."""
        changed = [entity for entity in self._entities.values() if entity != self._stored.get(entity.id)]
        current = {e.id: e for e in writer.find(EntityRow, *({"id": entity.id} for entity in changed))}
        rows = [
            self._over(current[one.id], one) if one.id in current else replace(one, recorded_from=writer.now)
            for one in changed
        ]
        writer.put(rows)
        self._save_aliases(writer)
        return {row.id for row in rows if row.id in current and row.name != current[row.id].name}

    def _over(self, current: EntityRow, ours: EntityRow) -> EntityRow:
        if ours.id not in self._stored:  # made by another writer too, who was first
            kind, qualifier = current.type or ours.type, current.qualifier or ours.qualifier
            return replace(current, type=kind, qualifier=qualifier)
        renamed = ours.name != self._stored[ours.id].name
        return replace(ours, name=ours.name if renamed else current.name, recorded_from=current.recorded_from)

    def _save_aliases(self, writer: Writer) -> None:
        # An entity that nothing replaced keeps its names, or `forget` could not reach its history.
        idle = {one for some in self._vacant.values() for one in some if not self._named(one.folded)}
        self._withdrawn = [alias for alias in self._withdrawn if alias not in idle]
        taken = writer.find(AliasRow, *({"folded": a.folded} for a in self._new_aliases + self._withdrawn))
        retire(writer, [alias for alias in self._withdrawn if alias in taken])
        kept = {(a.folded, a.entity_id, a.partial) for a in taken if a not in self._withdrawn}
        aliases = [a for a in self._new_aliases if (a.folded, a.entity_id, a.partial) not in kept]
        writer.put(replace(alias, recorded_from=writer.now) for alias in aliases)

    def _named(self, folded: str) -> list[AliasRow]:
        if folded not in self._aliases:
            stored = self._stored_names.may_have(folded)
            self._aliases[folded] = self._reader.find(AliasRow, {"folded": folded}) if stored else []
        return self._aliases[folded]

    def _is_taken(self, identifier: str) -> bool:
        return identifier not in self._vacant and self.get(identifier) is not None

    def _found(self, entity: EntityRow) -> EntityRow:
        self._vacant.pop(entity.id, None)
        stored = self._stored.get(entity.id, entity)
        self._entities[entity.id] = replace(entity, recorded_from=stored.recorded_from)
        return self._entities[entity.id]

    def _vacate(self, entity: EntityRow, aliases: list[AliasRow]) -> None:
        """Leave it nameless, so that the next entity of its name takes its place and its id."""
        self._vacant[entity.id] = aliases
        for alias in aliases:
            self._unlink(alias)

    def _is_only_in(self, identifier: str, message_ids: Set[str]) -> bool:
        mentions = self._reader.find(Mention, {"entity_id": identifier})
        if any(one.pinned or one.message_id not in message_ids for one in mentions):
            return False
        claims = self._reader.find(Claim, {"subject_id": identifier}, {"object_id": identifier})
        return all(claim.message_id in message_ids for claim in claims)

    def _update(self, entity: EntityRow, **changes: str | None) -> EntityRow:
        self._entities[entity.id] = replace(self._entities[entity.id], **changes)
        return self._entities[entity.id]

    def _link(self, entity: EntityRow, name: str, message_id: str | None, *, partial: bool = False) -> None:
        named = self._named(fold(name))
        if any(alias.entity_id == entity.id for alias in named):
            return
        alias = AliasRow(fold(name), entity.id, name, EARLIEST, partial=partial, message_id=message_id)
        if same := next((a for a in self._withdrawn if replace(a, recorded_from=EARLIEST) == alias), None):
            self._withdrawn.remove(same)
        else:
            self._new_aliases.append(alias)
        named.append(same or alias)

    def _unlink(self, alias: AliasRow) -> None:
        if alias in self._named(alias.folded):
            self._aliases[alias.folded].remove(alias)
            (self._new_aliases.remove if alias in self._new_aliases else self._withdrawn.append)(alias)

    def _mentioned_at(self, identifier: str) -> datetime:
        if identifier not in self._last_mention:
            last = self._reader.page(Mention, Range("time", limit=1, descending=True), entity_id=identifier)
            self._last_mention[identifier] = last[0].time if last else EARLIEST
        return self._last_mention[identifier]
