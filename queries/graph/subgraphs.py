"""A bounded piece of the graph: around one entity, or the best connected part of the whole."""

from collections import Counter
from collections.abc import Callable

from graphmem.model.names import is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.records import FactRow
from graphmem.model.times import EARLIEST
from graphmem.queries.facts import Clocks, Selection, holds, in_time_order, select
from graphmem.queries.graph.edges import Edges, far_end, nodes
from graphmem.queries.graph.options import MAX_DEPTH, MAX_LIMIT, checked_number
from graphmem.queries.graph.values import Subgraph
from graphmem.replay import Entry
from graphmem.stores import Reader
from graphmem.stores.lookup import find_entity

FACTS_A_NODE = 10

Keep = Callable[[FactRow], bool]


def subgraph(
    reader: Reader,
    ontology: Ontology,
    entity: str | None,
    clocks: Clocks,
    *,
    depth: int,
    history: bool,
    limit: int,
) -> Subgraph:
    checked_number(depth, "depth", MAX_DEPTH)
    checked_number(limit, "limit", MAX_LIMIT)
    moment = clocks.moment()

    def keep(row: FactRow) -> bool:
        if history:
            return clocks.at is None or (row.valid_from or EARLIEST) <= clocks.at
        return holds(row, moment)

    if entity is None:
        rows = [entry.row for entry in select(reader, ontology, Selection(), clocks, keep, evidence=False)]
        degrees = Counter(one for row in rows for one in (row.subject_id, row.object_id) if is_entity(one))
        depths = {one: 0 for one, _ in degrees.most_common(limit)}
        return _assemble(reader, depths, rows, limit, len(degrees) > limit)
    origin = find_entity(reader, entity, clocks.recorded_at)
    if origin is None:
        return Subgraph()
    edges = Edges(reader, ontology, clocks, values=True)
    depths, crowded = _spread(edges, origin, depth, limit, keep)
    rows = [entry.row for found in edges.around(list(depths)).values() for entry in found if keep(entry.row)]
    return _assemble(reader, depths, rows, limit, crowded or edges.truncated)


def _spread(edges: Edges, origin: str, depth: int, limit: int, keep: Keep) -> tuple[dict[str, int], bool]:
    """The nearest entities, and whether some found no room. Rarer relations and later facts go first."""
    depths, frontier = {origin: 0}, [origin]
    for distance in range(1, depth + 1):
        turns: Counter[tuple[str, str]] = Counter()
        ranked = []
        for near, found in edges.around(frontier).items():
            for row in (entry.row for entry in reversed(found) if keep(entry.row)):
                turns[near, row.relation] += 1
                ranked.append((turns[near, row.relation], far_end(row, near)[0]))
        frontier = list(
            dict.fromkeys(one for _, one in sorted(ranked) if is_entity(one) and one not in depths)
        )
        room = limit - len(depths)
        depths.update(dict.fromkeys(frontier[:room], distance))
        if len(frontier) > room:
            return depths, True
    return depths, False


def _assemble(
    reader: Reader, depths: dict[str, int], rows: list[FactRow], limit: int, truncated: bool
) -> Subgraph:
    """Edges between entities have the first claim on the room, then the latest plain values."""
    inside = {
        row.id: row
        for row in rows
        if row.subject_id in depths and (row.object_id in depths or not is_entity(row.object_id))
    }
    ranked = sorted(inside.values(), key=lambda r: (is_entity(r.object_id), r.valid_from or EARLIEST, r.id))
    kept = ranked[-limit * FACTS_A_NODE :]
    return Subgraph(
        nodes=tuple(nodes(reader, depths, kept).values()),
        facts=tuple(entry.fact(reader.scope) for entry in in_time_order(Entry(row, []) for row in kept)),
        truncated=truncated or len(kept) < len(ranked),
    )
