"""What began, ended or was corrected in a period."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, FactRow
from graphmem.model.times import Time
from graphmem.model.values import Evidence
from graphmem.queries.facts import Clocks, Selection, select, selection
from graphmem.queries.graph.edges import with_evidence
from graphmem.queries.graph.options import MAX_LIMIT, Span, checked_number, checked_span
from graphmem.queries.graph.values import Change, ChangeKind, Results
from graphmem.replay import Entry
from graphmem.stores import Reader

WITHDRAWN = ("retracted", "overruled")
_ORDER = ("corrected", "ended", "began", "happened")


class _Turn(NamedTuple):
    kind: ChangeKind
    time: datetime
    entry: Entry


def changes(
    reader: Reader,
    ontology: Ontology,
    period: tuple[Time | None, Time | None],
    names: tuple[str | None, str | None],
    clocks: Clocks,
    limit: int,
) -> Results[Change]:
    """`names` are an entity, at either end of a fact, and a relation."""
    checked_number(limit, "limit", MAX_LIMIT)
    start, end = checked_span(*period)
    if period[1] is None:
        end = clocks.moment() + timedelta(microseconds=1)
    entity, relation = names
    ends = (
        [(entity, relation, None), (None, relation, entity)]
        if entity is not None
        else [(None, relation, None)]
    )
    wanted = [found for one in ends if (found := selection(reader, *one, clocks))]
    return changes_in(reader, ontology, (start, end), wanted, clocks, limit)


def changes_in(
    reader: Reader,
    ontology: Ontology,
    span: Span,
    wanted: list[Selection],
    clocks: Clocks,
    limit: int,
    aligned: Callable[[FactRow], FactRow] = lambda row: row,
) -> Results[Change]:
    """The last `limit` changes, oldest first. `aligned` gives the row that is compared with the span."""

    def within(moment: datetime | None) -> bool:
        return moment is not None and span[0] <= moment < span[1]

    def relevant(row: FactRow) -> bool:
        row = aligned(row)
        return row.status in WITHDRAWN or within(row.valid_from) or within(row.valid_to)

    found = {
        entry.row.id: entry
        for one in reversed(wanted)
        for entry in select(reader, ontology, one, clocks, relevant, evidence=False)
    }
    withdrawals = ending_claims(reader, [e.row for e in found.values() if e.row.status in WITHDRAWN], clocks)
    turns = [
        turn._replace(entry=entry)
        for entry in found.values()
        for turn in _turns(Entry(aligned(entry.row), entry.claims), ontology, withdrawals)
        if within(turn.time)
    ]
    turns.sort(key=lambda turn: (turn.time, _ORDER.index(turn.kind), turn.entry.row.id))
    kept = turns[-limit:]
    facts = with_evidence(reader, [turn.entry for turn in kept], clocks)
    causes = withdrawals | ending_claims(reader, [t.entry.row for t in kept if t.kind == "ended"], clocks)
    items = []
    for kind, time, entry in kept:
        cause = causes.get(entry.row.id) if kind in ("ended", "corrected") else None
        evidence = Evidence._from_claim(cause, reader.scope) if cause else None
        items.append(Change(kind=kind, time=time, fact=facts[entry.row.id], cause=evidence))
    return Results(items=tuple(items), truncated=len(turns) > limit)


def ending_claims(reader: Reader, rows: list[FactRow], clocks: Clocks) -> dict[str, Claim]:
    """The claim that ended or withdrew each fact, by the fact's id."""
    claims = clocks.find(reader, Claim, [{"id": row.ended_by} for row in rows if row.ended_by])
    by_id = {claim.id: claim for claim in claims}
    return {row.id: by_id[row.ended_by] for row in rows if row.ended_by in by_id}


def _turns(entry: Entry, ontology: Ontology, withdrawals: dict[str, Claim]) -> Iterator[_Turn]:
    row = entry.row
    event = ontology.relation(row.relation).event
    if row.status in WITHDRAWN:
        if row.id in withdrawals:
            yield _Turn("corrected", withdrawals[row.id].said_at, entry)
        return
    if row.valid_from and (event or row.valid_from != row.valid_to):
        yield _Turn("happened" if event else "began", row.valid_from, entry)
    if row.valid_to and not event:
        yield _Turn("ended", row.valid_to, entry)
