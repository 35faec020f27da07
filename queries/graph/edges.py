"""Read the facts around entities, within a budget, so that no hub can stall a query."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from graphmem.model.names import is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.records import EntityRow, FactRow, recorded_by
from graphmem.model.values import Fact
from graphmem.queries.facts import Clocks, Selection, in_time_order, select, supporting_claims
from graphmem.queries.graph.values import Node
from graphmem.replay import Entry
from graphmem.resolver import Pattern
from graphmem.stores import Reader
from graphmem.stores.base import Range

MAX_ENTITIES_READ = 500
MAX_ROWS_READ = 20_000
MAX_ROWS_A_RELATION = 1000

Edge = tuple[str, str, str]


@dataclass(frozen=True)
class _Listed(Selection):
    edges: frozenset[Edge] = frozenset()

    def matches(self, ontology: Ontology) -> list[dict[str, str]]:
        return [Pattern(*edge).match() for edge in self.edges]


class Edges:
    """The facts of every status that touch an entity. With `values`, also those with a plain value."""

    def __init__(self, reader: Reader, ontology: Ontology, clocks: Clocks, *, values: bool = False) -> None:
        self._reader, self._ontology, self._clocks, self._values = reader, ontology, clocks, values
        self._around: dict[str, list[Entry]] = {}
        self._rows_read = 0
        self.truncated = False

    def around(self, entity_ids: Sequence[str]) -> dict[str, list[Entry]]:
        """Once the budget is spent, the entities that come last in the list go without."""
        rows: dict[str, list[FactRow]] = {}
        for one in dict.fromkeys(one for one in entity_ids if one not in self._around):
            if len(self._around) + len(rows) >= MAX_ENTITIES_READ or self._rows_read >= MAX_ROWS_READ:
                self.truncated = True
                break
            found = self._rows(subject_id=one) + self._rows(object_id=one)
            rows[one] = [row for row in found if self._values or is_entity(row.object_id)]
        touching = defaultdict(list)
        for entry in self._believed([row for found in rows.values() for row in found]):
            touching[entry.row.subject_id].append(entry)
            touching[entry.row.object_id].append(entry)
        self._around.update({one: touching[one] for one in rows})
        return {one: self._around.get(one, []) for one in entity_ids}

    def _rows(self, **end: str) -> list[FactRow]:
        """After a full page, go on from the next relation: a thousand events must not hide a job."""
        rows: list[FactRow] = []
        after: Any = None
        while True:
            page = self._reader.page(FactRow, Range("relation", after, limit=MAX_ROWS_A_RELATION), **end)
            self._rows_read += len(page)
            if len(page) < MAX_ROWS_A_RELATION:
                return rows + page
            last = page[-1].relation
            if self._rows_read >= MAX_ROWS_READ:
                self.truncated = True
                return rows + page
            if page[0].relation == last:
                self.truncated |= self._values or not self._ontology.relation(last).event
                rows, after = rows + page, last + " "
            else:
                rows, after = rows + [row for row in page if row.relation != last], last

    def _believed(self, rows: list[FactRow]) -> list[Entry]:
        recorded_at = self._clocks.recorded_at
        rows = [
            row for row in rows if (recorded_by(row, recorded_at) if recorded_at else not row.recorded_to)
        ]
        if not rows or not self._clocks.known_at:
            return in_time_order({row.id: Entry(row, []) for row in rows}.values())
        edges = frozenset(map(_edge, rows))
        return select(
            self._reader, self._ontology, _Listed(edges=edges), self._clocks, lambda row: _edge(row) in edges
        )


def _edge(row: FactRow) -> Edge:
    return row.subject_id, row.relation, row.object_id


def far_end(row: FactRow, near: str) -> tuple[str, str]:
    """The id and the name at the other end of a fact."""
    return (row.object_id, row.object) if row.subject_id == near else (row.subject_id, row.subject)


def with_evidence(reader: Reader, found: Iterable[Entry], clocks: Clocks) -> dict[str, Fact]:
    """Entries that were selected without their claims, as whole facts, by id."""
    entries = {entry.row.id: entry for entry in found}
    if clocks.known_at:  # a replay always brings the claims
        return {one: entry.fact(reader.scope) for one, entry in entries.items()}
    stored = clocks.find(reader, FactRow, [{"id": one} for one in entries])  # an entry may be turned round
    support = supporting_claims(reader, stored, clocks)
    return {one: Entry(entry.row, support[one]).fact(reader.scope) for one, entry in entries.items()}


def nodes(reader: Reader, depths: dict[str, int], rows: Iterable[FactRow]) -> dict[str, Node]:
    """Names come from the facts where possible, since those keep the name of their recorded time."""
    names = {one: name for r in rows for one, name in ((r.subject_id, r.subject), (r.object_id, r.object))}
    entities = {entity.id: entity for entity in reader.find(EntityRow, *({"id": one} for one in depths))}
    return {
        one: Node(id=one, name=names.get(one, entity.name), type=entity.type, depth=depth)
        for one, depth in depths.items()
        if (entity := entities.get(one))
    }
