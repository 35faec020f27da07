"""Find out which messages said something that has since ended or been corrected."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, tzinfo

from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, FactRow, Support
from graphmem.model.sentences import fact_sentence
from graphmem.queries.search.hits import fact_text
from graphmem.resolver import Pattern
from graphmem.stores.base import Reader

MAX_NOTED = 3


def is_over(row: FactRow, ontology: Ontology, moment: datetime) -> bool:
    if row.status in ("retracted", "overruled"):
        return True
    if ontology.relation(row.relation).event:
        return False
    return row.status == "past_undated" or (row.valid_to is not None and row.valid_to <= moment)


def outdated_notes(
    reader: Reader, ontology: Ontology, messages: Collection[str], moment: datetime, zone: tzinfo
) -> dict[str, str]:
    """For each such message, a line that says what no longer holds, and what holds instead."""
    lines = defaultdict(list)
    for claim, line in outdated_claims(reader, ontology, messages, moment, zone):
        lines[claim.message_id or ""].append(line)
    return {message: one_note(notes) for message, notes in lines.items()}


def one_note(lines: Iterable[str]) -> str:
    return "; ".join(sorted(set(lines))[:MAX_NOTED])


def outdated_claims(
    reader: Reader, ontology: Ontology, messages: Collection[str], moment: datetime, zone: tzinfo
) -> Iterator[tuple[Claim, str]]:
    claims = [
        claim
        for claim in reader.find(Claim, *({"message_id": message} for message in messages))
        if claim.kind in ("holds", "starts") and not claim.past
    ]
    over = _facts_over(reader, ontology, claims, moment)
    successors = _successors(reader, ontology, [row for _, row in over], moment)
    for claim, row in over:
        if row.status in ("retracted", "overruled"):
            line = f"corrected later, and not true: {fact_sentence(row, ontology)}"
        else:
            line = f"no longer true: {fact_text(row, ontology, zone)}"
        if now := successors.get((row.subject_id, row.relation)):
            line += f"; now: {now}"
        yield claim, line


def _facts_over(
    reader: Reader, ontology: Ontology, claims: list[Claim], moment: datetime
) -> list[tuple[Claim, FactRow]]:
    by_edge: dict[tuple[str, str, str], list[Claim]] = defaultdict(list)
    for claim in claims:
        by_edge[claim.subject_id, claim.relation, claim.object_id].append(claim)
        if ontology.relation(claim.relation).symmetric:
            by_edge[claim.object_id, claim.relation, claim.subject_id].append(claim)
    pairs = {
        (row.id, claim.id): (claim, row)
        for row in reader.find(FactRow, *(Pattern(*edge).match() for edge in by_edge))
        if is_over(row, ontology, moment)
        for claim in by_edge[row.subject_id, row.relation, row.object_id]
    }
    # The same edge can hold twice, so only the link tells which period a claim spoke of.
    links = (
        Pattern(row.subject_id, row.relation, row.object_id).match()
        | {"fact_id": row.id, "claim_id": claim.id}
        for claim, row in pairs.values()
    )
    return [pairs[link.fact_id, link.claim_id] for link in reader.find(Support, *links)]


def _successors(
    reader: Reader, ontology: Ontology, rows: list[FactRow], moment: datetime
) -> dict[tuple[str, str], str]:
    slots = (
        {"subject_id": row.subject_id, "relation": row.relation}
        for row in rows
        if ontology.relation(row.relation).one
    )
    current = [
        row
        for row in reader.find(FactRow, *slots)
        if not is_over(row, ontology, moment) and (row.valid_from or moment) <= moment
    ]
    return {(row.subject_id, row.relation): row.object for row in sorted(current, key=lambda row: row.id)}
