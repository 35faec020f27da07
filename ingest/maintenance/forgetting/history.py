"""Rewrite the recorded history of facts from the claims that are left."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from graphmem.ingest.facts.storing import Difference, compare
from graphmem.model.names import fold, is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, EntityRow, FactRow, Support, recorded_by
from graphmem.replay import entries, seed, tied_records, value_names
from graphmem.resolver import Pattern, Ties, resolve
from graphmem.stores import Writer

Row = FactRow | Support


class Rewritten(NamedTuple):
    """Every version of the facts and links that were looked at."""

    before: set[Row]
    after: set[Row]


def rewrite(
    writer: Writer, ontology: Ontology, changed: Sequence[Claim], dropped: Mapping[str, set[str]]
) -> Rewritten:
    """Replay each write since the `changed` claims were first recorded, as the stored claims now have it.

    `dropped` has the folded names that entities may no longer be shown by.
    """
    ties = Ties(ontology)
    stored, facts, matches = tied_records(writer, ties, map(seed, changed), history=True)
    before: set[Row] = {*facts, *writer.find(Support, *matches, history=True)}
    entities = _entity_names(writer, stored)
    after: set[Row] = set()
    # Claims without an id stand in for the changed ones, to find the groups that those were in.
    groups = ties.groups([*stored, *(replace(claim, id="") for claim in changed)])
    for group, rows in zip(groups, _rows_of(groups, before, ties), strict=True):
        since = min((claim.recorded_from for claim in group if not claim.id), default=writer.now)
        claims = [claim for claim in group if claim.id]
        after |= _replay(
            ontology, claims, rows, _Names(rows, entities, dropped, writer.now), since, writer.now
        )
    writer.delete(before - after)
    writer.put(sorted(after - before, key=lambda row: row.recorded_from))
    return Rewritten(before, after)


def _entity_names(writer: Writer, claims: Iterable[Claim]) -> dict[str, str]:
    ends = {end for c in claims for end in (c.subject_id, c.object_id, c.replaces or "") if is_entity(end)}
    return {entity.id: entity.name for entity in writer.find(EntityRow, *({"id": end} for end in ends))}


def _rows_of(groups: list[list[Claim]], rows: set[Row], ties: Ties) -> Iterator[set[Row]]:
    """Each group's rows. One that two groups select belongs to the one that names its pair."""
    by_pattern = _by_pattern(rows)
    patterns = [{p for one in set(map(seed, group)) for p in ties.patterns(*one)} for group in groups]
    named = {row for own in patterns for p in own if p.subject_id and p.object_id for row in by_pattern[p]}
    for own in patterns:
        selected = {row for pattern in own for row in by_pattern[pattern]}
        yield {r for r in selected if r not in named or (r.subject_id, r.relation, r.object_id) in own}


def _by_pattern(rows: Iterable[Row]) -> dict[Pattern, list[Row]]:
    index = defaultdict(list)
    for row in rows:
        for subject, target in (
            (row.subject_id, row.object_id),
            (row.subject_id, None),
            (None, row.object_id),
        ):
            index[Pattern(subject, row.relation, target)].append(row)
    return index


class _Names:
    """What entities were called over time. Only the old rows know."""

    def __init__(
        self, rows: Iterable[Row], current: Mapping[str, str], dropped: Mapping[str, set[str]], now: datetime
    ) -> None:
        self._current, self._now = current, now
        self._shown = sorted(
            (row.recorded_from, end, name)
            for row in rows
            if isinstance(row, FactRow)
            for end, name in ((row.subject_id, row.subject), (row.object_id, row.object))
            if is_entity(end) and not (end in dropped and fold(name) in dropped[end])
        )
        self._first = {end: name for _, end, name in reversed(self._shown)}

    def at(self, moment: datetime, claims: list[Claim]) -> dict[str, str]:
        values = value_names(claims)
        if moment == self._now:
            return {**self._current, **values}
        then = {end: name for since, end, name in self._shown if since <= moment}
        return {**self._current, **self._first, **then, **values}


def _replay(
    ontology: Ontology, claims: list[Claim], old: set[Row], names: _Names, since: datetime, now: datetime
) -> set[Row]:
    closed = {row for row in old if row.recorded_to and row.recorded_to < since}
    current = {replace(row, recorded_to=None) for row in old - closed if row.recorded_from < since}
    versions: list[Claim | Row] = [*claims, *old]
    writes = {one for row in versions for one in (row.recorded_from, row.recorded_to) if one and one >= since}
    for moment in sorted({since, now, *writes}):
        known = [claim for claim in claims if recorded_by(claim, moment)]
        difference = _write_at(moment, ontology, known, names, current)
        closed.update(replace(row, recorded_to=moment) for row in difference.outdated)
        current.difference_update(difference.outdated)
        current.update(difference.new)
    return closed | current


def _write_at(
    moment: datetime, ontology: Ontology, claims: list[Claim], names: _Names, current: set[Row]
) -> Difference:
    resolved = entries(resolve(claims, ontology).periods, names.at(moment, claims), lambda _: moment)
    facts = [row for row in current if isinstance(row, FactRow)]
    return compare(resolved, facts, [row for row in current if isinstance(row, Support)])
