"""Neighbours and paths, along edges that all held at one moment."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from graphmem.errors import InputError
from graphmem.model.ontology import Ontology
from graphmem.model.times import EARLIEST, LATEST, Time
from graphmem.queries.facts import Clocks, holds
from graphmem.queries.graph.edges import Edges, far_end, nodes, with_evidence
from graphmem.queries.graph.options import MAX_DEPTH, MAX_LIMIT, Span, checked_number, checked_span
from graphmem.queries.graph.values import Connection, Results
from graphmem.replay import Entry
from graphmem.stores import Reader
from graphmem.stores.lookup import find_entity

MAX_TRAILS_AN_ENTITY = 16

During = tuple[Time | None, Time | None] | None


class _Trail(NamedTuple):
    """A chain of facts to an entity, and the time in which all of them held."""

    entity_id: str
    entries: tuple[Entry, ...] = ()
    span: Span = (EARLIEST, LATEST)


def _overlap(one: Span, other: Span) -> Span | None:
    start, end = max(one[0], other[0]), min(one[1], other[1])
    return (start, end) if start < end else None


class _Walk:
    """Breadth first. An entity is visited again only at a time at which no earlier trail reached it."""

    def __init__(self, edges: Edges, origin: str, span: Span) -> None:
        self._edges, self._span = edges, span
        self.frontier = [_Trail(origin)]
        self.reached: dict[str, list[_Trail]] = defaultdict(list, {origin: [*self.frontier]})

    def step(self) -> None:
        around = self._edges.around([trail.entity_id for trail in self.frontier])
        previous, self.frontier = self.frontier, []
        for trail in previous:
            for entry in reversed(around[trail.entity_id]):
                if (longer := self._extend(trail, entry)) and self._is_new(longer):
                    self.reached[longer.entity_id].append(longer)
                    self.frontier.append(longer)

    def _extend(self, trail: _Trail, entry: Entry) -> _Trail | None:
        row = entry.row
        shared = _overlap(trail.span, (row.valid_from or LATEST, row.valid_to or LATEST))
        if not (shared and holds(row, *self._span) and _overlap(shared, self._span)):
            return None
        return _Trail(far_end(row, trail.entity_id)[0], (*trail.entries, entry), shared)

    def _is_new(self, trail: _Trail) -> bool:
        start, end = max(trail.span[0], self._span[0]), min(trail.span[1], self._span[1])
        earlier = self.reached[trail.entity_id]
        if any(other.span[0] <= start and end <= other.span[1] for other in earlier):
            return False
        self._edges.truncated |= len(earlier) >= MAX_TRAILS_AN_ENTITY
        return len(earlier) < MAX_TRAILS_AN_ENTITY


def asked_span(clocks: Clocks, during: During) -> Span:
    if during is None:
        return (moment := clocks.moment()), moment + timedelta(microseconds=1)
    if clocks.at or not isinstance(during, tuple | list) or len(during) != 2:
        raise InputError("`during` is a pair (start, end), and takes the place of `at`")
    return checked_span(*during)


def related(
    reader: Reader, ontology: Ontology, entity: str, clocks: Clocks, span: Span, *, depth: int, limit: int
) -> Results[Connection]:
    checked_number(depth, "depth", MAX_DEPTH)
    checked_number(limit, "limit", MAX_LIMIT)
    origin = find_entity(reader, entity, clocks.recorded_at)
    if origin is None:
        return Results()
    edges = Edges(reader, ontology, clocks)
    walk = _Walk(edges, origin, span)
    nearest: dict[str, _Trail] = {}
    for _ in range(depth):
        if len(nearest) <= limit:
            walk.step()
            for trail in walk.frontier:
                nearest.setdefault(trail.entity_id, trail)
    trails = list(nearest.values())
    return _connections(reader, trails[:limit], clocks, edges.truncated or len(trails) > limit)


def path(
    reader: Reader, ontology: Ontology, ends: tuple[str, str], clocks: Clocks, span: Span, *, depth: int
) -> Results[Connection]:
    """The shortest chains, latest first. The search goes on from whichever end has less to look at."""
    checked_number(depth, "depth", MAX_DEPTH)
    source, target = (find_entity(reader, name, clocks.recorded_at) for name in ends)
    if source is None or target is None:
        return Results()
    edges = Edges(reader, ontology, clocks)
    forth, back = _Walk(edges, source, span), _Walk(edges, target, span)
    met = _meetings(forth, back, target, span)
    for _ in range(depth):
        if met or (not (forth.frontier and back.frontier) and not edges.truncated):
            break
        min(forth, back, key=lambda walk: len(walk.frontier) or float("inf")).step()
        met = _meetings(forth, back, target, span)
    shortest = [trail for trail in met if len(trail.entries) == len(met[0].entries)]
    return _connections(reader, shortest[:MAX_TRAILS_AN_ENTITY], clocks, edges.truncated)


def _meetings(forth: _Walk, back: _Walk, target: str, span: Span) -> list[_Trail]:
    met = {
        tuple(entry.row.id for entry in entries): _Trail(target, entries, shared)
        for middle in forth.reached.keys() & back.reached.keys()
        for first in forth.reached[middle]
        for second in back.reached[middle]
        if (shared := _overlap(first.span, second.span)) and _overlap(shared, span)
        for entries in [(*first.entries, *reversed(second.entries))]
    }
    return [met[ids] for ids in sorted(met, key=lambda ids: (len(ids), LATEST - met[ids].span[1], ids))]


def _connections(
    reader: Reader, trails: Sequence[_Trail], clocks: Clocks, truncated: bool
) -> Results[Connection]:
    used = [entry for trail in trails for entry in trail.entries]
    facts = with_evidence(reader, used, clocks)
    ends = nodes(reader, {trail.entity_id: len(trail.entries) for trail in trails}, (e.row for e in used))
    items = tuple(
        Connection(
            entity=ends[trail.entity_id],
            facts=tuple(facts[entry.row.id] for entry in trail.entries),
            start=None if trail.span[0] == EARLIEST else trail.span[0],
            end=None if trail.span[1] == LATEST else trail.span[1],
        )
        for trail in trails
        if trail.entity_id in ends
    )
    return Results(items=items, truncated=truncated)
