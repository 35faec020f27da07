"""Entity resolution: decide which entity a name in a text is, and make one if it is new."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from graphmem.ingest.entities.spellings import short_forms, variants
from graphmem.ingest.extractors.base import PROJECT, Name
from graphmem.ingest.facts.storing import retire
from graphmem.model.names import entity_id, fold, is_entity
from graphmem.model.records import AliasRow, EntityRow, Mention
from graphmem.model.times import EARLIEST
from graphmem.stores import Reader, Writer
from graphmem.stores.base import Range
from graphmem.stores.lookup import survivor

_PLACEHOLDERS = {fold(PROJECT.text), "user", "human"}
_PROPER_TYPES = {"person", "organization", "place", "project", "tool", "animal"}


def _could_be(entity: EntityRow, name: Name) -> bool:
    """Types are often guesses, so they tell apart only the country Jordan and "my brother Jordan"."""
    if name.qualifier and entity.qualifier:
        return name.qualifier == entity.qualifier
    types = {name.type, entity.type}
    return not ((name.qualifier or entity.qualifier) and "place" in types and types & {"person", "animal"})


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


class Directory:
    """The scope's entities, with the changes that one write is about to make."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._entities: dict[str, EntityRow] = {}
        self._stored: dict[str, EntityRow] = {}
        self._aliases: dict[str, list[AliasRow]] = {}
        self._stored_names = _StoredNames(reader)
        self._new_aliases: list[AliasRow] = []
        self._moved: list[AliasRow] = []
        self._last_mention: dict[str, datetime] = {}

    def get(self, identifier: str) -> EntityRow | None:
        if identifier not in self._entities and (entity := self._reader.get(EntityRow, id=identifier)):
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

    def is_new(self, identifier: str) -> bool:
        return identifier in self._entities and identifier not in self._stored

    def name_of(self, identifier: str) -> Name | None:
        entity = self.get(identifier)
        return Name(entity.name, entity.type, entity.qualifier, entity.id) if entity else None

    def find(self, name: Name, recent: Sequence[str] = ()) -> EntityRow | None:
        """The entity that the name stands for. Among namesakes, it is the one mentioned last."""
        if name.id:
            return self.get(name.id)
        folded = fold(name.text)
        fitting = self._fitting(folded, name, partial=False)
        if not fitting and (name.type or not name.text.islower()):
            fitting = [e for e in self._fitting(folded, name, partial=True) if name.type in (None, e.type)]
        fitting = [e for e in fitting if name.qualifier and e.qualifier == name.qualifier] or fitting
        if len(fitting) > 1:
            near = [entity for one in recent for entity in fitting if entity.id == one]
            return near[-1] if near else max(fitting, key=lambda e: (self._mentioned_at(e.id), e.id))
        return fitting[0] if fitting else None

    def resolve(self, name: Name, message_id: str | None = None, recent: Sequence[str] = ()) -> EntityRow:
        entity = self.find(name, recent) or self._shortened(name, recent)
        if entity is None and (entity := self._respelled(name)):
            return self.add_alias(entity, name.text, message_id)
        if entity is None:
            entity = self._create(name)
        elif entity.type is None or (name.qualifier and not entity.qualifier):
            entity = self._update(
                entity, type=entity.type or name.type, qualifier=entity.qualifier or name.qualifier
            )
        if name.id or any(alias.entity_id == entity.id for alias in self._named(fold(name.text))):
            recased = (
                fold(entity.name) == fold(name.text) and entity.name.islower() and not name.text.islower()
            )
            return (
                self._update(entity, name=name.text) if recased and entity.type in _PROPER_TYPES else entity
            )
        return self.add_alias(entity, name.text, message_id, preferred=True)

    def exact(self, name: Name) -> EntityRow:
        """Resolve a name given through the API, which is never taken for a form of another."""
        known = (
            self.get(name.id)
            if name.id
            else next(iter(self._fitting(fold(name.text), name, partial=False)), None)
        )
        if known is None:
            return self.add_alias(self._create(name), name.text, None)
        return self.resolve(Name(name.text, name.type, id=known.id))

    def speaker(self, name: str, message_id: str) -> EntityRow:
        """A speaker is matched by the whole name only: Sam is not the Sam Altman whom someone mentioned."""
        fitting = self._fitting(fold(name), Name(name), partial=False)
        if fitting:
            return min(fitting, key=lambda entity: (entity.qualifier is not None, entity.id))
        return self.add_alias(self._create(Name(name, "person")), name, message_id)

    def add_alias(
        self, entity: EntityRow, name: str, message_id: str | None, *, preferred: bool = False
    ) -> EntityRow:
        self._link(fold(name), entity, name, message_id, partial=False)
        if message_id:  # a name given through the API is exact
            for short in short_forms(name, entity.type):
                self._link(short, entity, short, message_id, partial=True)
        return self._update(entity, name=name) if preferred else entity

    def learn_alias(self, called: Name, name: str, message_id: str, *, preferred: bool) -> None:
        """Take in "everyone calls him Baz", "my name is Maya" or "the project is Tidepool"."""
        entity, other = self.resolve(called, message_id), self.find(Name(name, called.type))
        placeholder = fold(called.text)
        unnamed = fold(entity.name) in _PLACEHOLDERS
        if other is None and (unnamed or placeholder != fold(PROJECT.text)):
            self.add_alias(entity, name, message_id, preferred=preferred)
        elif placeholder in _PLACEHOLDERS and (other is None or other.id != entity.id):
            # The name is taken, or is a second project's: "the project" means that one from now on.
            successor = other or self.resolve(Name(name, called.type), message_id)
            for alias in self._aliases.pop(placeholder, []):
                (self._new_aliases.remove if alias in self._new_aliases else self._moved.append)(alias)
            self._aliases[placeholder] = []
            self.add_alias(successor, called.text, message_id)

    def learn_role(self, bearer: Name, role: str, message_id: str) -> None:
        """Take in "my sister Ana". A sister who had no name so far is the same one."""
        unnamed = [
            e for e in self._fitting(fold(role), Name(role), partial=False) if fold(e.name) == fold(role)
        ]
        if unnamed and self.find(bearer) is None:
            entity = self._update(unnamed[0], qualifier=bearer.qualifier)
            self.add_alias(entity, bearer.text, message_id, preferred=True)
        else:
            entity = self.resolve(bearer, message_id)
            self._link(fold(role), entity, role, message_id, partial=False)

    def note_mention(self, identifier: str, moment: datetime) -> None:
        self._last_mention[identifier] = moment

    def save(self, writer: Writer) -> set[str]:
        """Write the changes over whatever other writers did meanwhile. Return the ids that were renamed."""
        changed = [entity for entity in self._entities.values() if entity != self._stored.get(entity.id)]
        current = {e.id: e for e in writer.find(EntityRow, *({"id": entity.id} for entity in changed))}
        rows = []
        for entity in changed:
            old = current.get(entity.id)
            if old and entity.id not in self._stored:  # made by another writer too, who was first
                entity = replace(
                    old, type=old.type or entity.type, qualifier=old.qualifier or entity.qualifier
                )
            elif old and entity.name == self._stored[entity.id].name:  # another may have renamed it
                entity = replace(entity, name=old.name)
            rows.append(replace(entity, recorded_from=old.recorded_from if old else writer.now))
        taken = writer.find(
            AliasRow, *({"folded": alias.folded} for alias in self._new_aliases + self._moved)
        )
        retire(writer, [alias for alias in self._moved if alias in taken])
        kept = {(alias.folded, alias.entity_id, alias.partial) for alias in taken if alias not in self._moved}
        aliases = [a for a in self._new_aliases if (a.folded, a.entity_id, a.partial) not in kept]
        writer.put([*rows, *(replace(alias, recorded_from=writer.now) for alias in aliases)])
        return {row.id for row in rows if row.id in current and row.name != current[row.id].name}

    def _named(self, folded: str) -> list[AliasRow]:
        if folded not in self._aliases:
            stored = self._stored_names.may_have(folded)
            self._aliases[folded] = self._reader.find(AliasRow, {"folded": folded}) if stored else []
        return self._aliases[folded]

    def _fitting(self, folded: str, name: Name, *, partial: bool) -> list[EntityRow]:
        found = [self.get(alias.entity_id) for alias in self._named(folded) if alias.partial == partial]
        return [entity for entity in found if entity and _could_be(entity, name)]

    def _respelled(self, name: Name) -> EntityRow | None:
        found = [
            e for other in variants(name.text, name.type) for e in self._fitting(other, name, partial=False)
        ]
        return next((entity for entity in found if entity.type not in ("person", "animal")), None)

    def _shortened(self, name: Name, recent: Sequence[str]) -> EntityRow | None:
        """The entity known only by a short form of this name. A person must have just been mentioned."""
        for short in short_forms(name.text, name.type):
            for entity in self._fitting(short, name, partial=False):
                close = name.type != "person" or entity.id in recent
                if close and entity.type == name.type and fold(entity.name) == short:
                    return entity
        return None

    def _create(self, name: Name) -> EntityRow:
        identifier, attempt, folded = entity_id(name.text), 0, fold(name.text)
        if self.get(identifier):  # another writer may have made it since the name was looked up
            known = [*self._named(folded), *self._moved]
            self._aliases[folded] += [
                a for a in self._reader.find(AliasRow, {"folded": folded}) if a not in known
            ]
            if fitting := self._fitting(folded, name, partial=False):
                return fitting[0]
            while self.get(identifier):  # a namesake has it
                attempt += 1
                identifier = entity_id(name.text, f"{name.qualifier}{attempt}")
        self._entities[identifier] = EntityRow(identifier, name.text, EARLIEST, name.type, name.qualifier)
        return self._entities[identifier]

    def _update(self, entity: EntityRow, **changes: str | None) -> EntityRow:
        self._entities[entity.id] = replace(self._entities[entity.id], **changes)
        return self._entities[entity.id]

    def _link(
        self, folded: str, entity: EntityRow, name: str, message_id: str | None, *, partial: bool
    ) -> None:
        if all(alias.entity_id != entity.id for alias in self._named(folded)):
            alias = AliasRow(folded, entity.id, name, EARLIEST, partial=partial, message_id=message_id)
            self._aliases[folded].append(alias)
            self._new_aliases.append(alias)

    def _mentioned_at(self, identifier: str) -> datetime:
        if identifier not in self._last_mention:
            last = self._reader.page(Mention, Range("time", limit=1, descending=True), entity_id=identifier)
            self._last_mention[identifier] = last[0].time if last else EARLIEST
        return self._last_mention[identifier]
