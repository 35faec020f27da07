"""Rewrite the recorded history of facts from the claims that are left."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from graphmem.ingest.maintenance.forgetting.replaying import Names, Replay, Row
from graphmem.model.names import is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, EntityRow, Support
from graphmem.replay import seed, tied_records
from graphmem.resolver import Pattern, Ties
from graphmem.stores import Writer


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
        after |= Replay(ontology, claims, rows, Names(rows, entities, dropped, writer.now), since).run()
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
