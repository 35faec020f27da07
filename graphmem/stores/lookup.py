"""Which entity a caller means by a name or an id."""

from collections.abc import Iterable
from datetime import datetime

from graphmem.errors import AmbiguousNameError
from graphmem.model.names import checked_name, fold
from graphmem.model.records import AliasRow, EntityRow, recorded_by
from graphmem.stores import Reader


def find_entity(
    reader: Reader, name: str, recorded_at: datetime | None = None, *, whole: bool = False
) -> str | None:
    """The id of the entity with this id or alias. Unless `whole`, a first name is tried too."""
    ids = _ids_named(reader, checked_name(name, "a name"), recorded_at, whole=whole)
    if len(ids) > 1:
        raise ambiguity(name, reader.find(EntityRow, *({"id": one} for one in ids)))
    if ids:
        return ids[0]
    entity = reader.get(EntityRow, id=name)
    return (entity if recorded_at else survivor(reader, entity)).id if entity else None


def _ids_named(reader: Reader, name: str, recorded_at: datetime | None, *, whole: bool) -> list[str]:
    aliases = reader.find(AliasRow, {"folded": fold(name)}, history=bool(recorded_at))
    aliases = [alias for alias in aliases if not recorded_at or recorded_by(alias, recorded_at)]
    return bearers(aliases, whole=whole)


def bearers(aliases: list[AliasRow], *, whole: bool) -> list[str]:
    """The entities that have a name whole; if none does, and unless `whole`, those that have it in part."""
    return sorted(
        {a.entity_id for a in aliases if not a.partial} or {a.entity_id for a in aliases if not whole}
    )


def ambiguity(name: str, candidates: Iterable[EntityRow]) -> AmbiguousNameError:
    entities = sorted(candidates, key=lambda entity: entity.id)
    listed = "; ".join(f"{e.name} ({e.qualifier or e.type or 'untyped'}, id {e.id})" for e in entities)
    return AmbiguousNameError(f"{name!r} could be {listed}. Use the id", tuple(e.id for e in entities))


def survivor(reader: Reader, entity: EntityRow) -> EntityRow:
    """The entity itself, or the one that it was merged into."""
    while entity.merged_into and (successor := reader.get(EntityRow, id=entity.merged_into)):
        entity = successor
    return entity
