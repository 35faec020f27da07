"""From stored claims to fact rows. Writes store the result; `known_at` reads it and throws it away."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from graphmem.model.names import digest, is_entity
from graphmem.model.plain_values import parsed
from graphmem.model.records import Claim, EntityRow, FactRow, Support, ValueType, is_sure
from graphmem.model.values import Evidence, Fact
from graphmem.resolver import Pattern, Period, Ties, said
from graphmem.resolver import Seed as Seed
from graphmem.stores import Reader


class Entry(NamedTuple):
    """A fact's row and the claims that support it."""

    row: FactRow
    claims: list[Claim]

    def fact(self, scope: str) -> Fact:
        row, plain = self.row, not is_entity(self.row.object_id)
        evidence = tuple(Evidence._from_claim(claim, scope) for claim in sorted(self.claims, key=said))
        return Fact(
            id=row.id,
            subject=row.subject,
            relation=row.relation,
            object=row.object,
            subject_id=row.subject_id,
            object_id=None if plain else row.object_id,
            valid_from=row.valid_from,
            valid_to=row.valid_to,
            valid_from_precision=row.valid_from_precision,
            valid_to_precision=row.valid_to_precision,
            recorded_from=row.recorded_from,
            recorded_to=row.recorded_to,
            status=row.status,
            inferred=row.inferred,
            evidence=evidence,
            confidence=max((one.confidence for one in evidence if one.confidence is not None), default=None),
            value=parsed(row.object, row.value_type) if plain else None,
            value_type=row.value_type if plain else None,
            scope=scope,
        )


def seed(claim: Claim) -> Seed:
    """The edge that a claim is about, and the value that it replaces: where resolving starts."""
    return claim.subject_id, claim.relation, claim.object_id, claim.replaces


def row_seed(row: FactRow | Support) -> Seed:
    return row.subject_id, row.relation, row.object_id, None


def tied_claims(
    reader: Reader, ties: Ties, seeds: Iterable[Seed], *, history: bool = False
) -> tuple[list[Claim], set[Pattern]]:
    """Every claim that can affect the seeds, at any remove, and the patterns that select them."""
    claims: dict[tuple[str, datetime], Claim] = {}
    patterns: set[Pattern] = set()
    frontier = set(seeds)
    while fresh := {pattern for one in frontier for pattern in ties.patterns(*one)} - patterns:
        patterns |= fresh
        searches = set(map(ties.search, fresh))
        found = reader.find(Claim, *(search.match() for search in searches), history=history)
        if searches != fresh:
            found = [claim for claim in found if ties.selects(patterns, claim)]
        claims |= {(claim.id, claim.recorded_from): claim for claim in found}
        frontier = set(map(ties.seed, found))
    return list(claims.values()), patterns


def tied_records(
    reader: Reader, ties: Ties, seeds: Iterable[Seed], *, history: bool = False
) -> tuple[list[Claim], list[FactRow], list[dict[str, str]]]:
    """The tied claims, their stored facts, and the matches that select those facts and their links."""
    seeds = set(seeds)
    while True:
        claims, patterns = tied_claims(reader, ties, seeds, history=history)
        matches = [pattern.match() for pattern in patterns if pattern.object_id != ""]
        rows = reader.find(FactRow, *matches, history=history)
        # "I left Bo for Cy" is not found from Bo's side, but the fact that it gave rise to is.
        undated = {row_seed(row) for row in rows if row.status == "past_undated"}
        if all(patterns.issuperset(ties.patterns(*one)) for one in undated):
            return claims, rows, matches
        seeds |= undated


def value_names(claims: Iterable[Claim]) -> dict[str, str]:
    """Each plain value as it was first spelled."""
    spelled = (claim for claim in claims if claim.value is not None and is_sure(claim.confidence))
    return {claim.object_id: claim.value or "" for claim in sorted(spelled, key=said, reverse=True)}


def display_names(reader: Reader, claims: Sequence[Claim], known: Mapping[str, str] = {}) -> dict[str, str]:
    """The name of each entity and plain value in the claims. `known` spares looking some up."""
    names = {**known, **value_names(claims)}
    wanted = {one for c in claims for one in (c.subject_id, c.object_id, c.replaces or "")}
    missing = [{"id": one} for one in wanted - names.keys() if is_entity(one)]
    return names | {entity.id: entity.name for entity in reader.find(EntityRow, *missing)}


@lru_cache(maxsize=8192)  # every write to a busy subject and relation derives the same ids again
def _fact_id(origin: str, number: int) -> str:
    return "f" + digest(origin, number)


def _value_type(evidence: Iterable[Claim], target: str) -> ValueType:
    """The type that the value was last stated in through the API. Messages have only words."""
    typed = [claim for claim in evidence if claim.origin == "exact" and claim.object_id == target]
    stating = [claim for claim in typed if claim.kind in ("holds", "starts")]
    return max(stating or typed, key=said).value_type if typed else "text"


def entries(
    periods: Iterable[Period], names: Mapping[str, str], recorded: Callable[[Period], datetime]
) -> list[Entry]:
    """A row for each resolved period."""
    found = []
    opened: dict[str, int] = {}
    # A fact is identified by the claim that opened it, so that its id survives any change to its end.
    for period in periods:
        subject, relation, target = period.edge
        if target not in names:  # a replaced value that no claim ever spelled out
            continue
        origin = f"{subject}\0{relation}\0{target}\0{period.claims[0].id}"
        opened[origin] = number = opened.get(origin, 0) + 1
        row = FactRow(
            id=_fact_id(origin, number),
            subject_id=subject,
            relation=relation,
            object_id=target,
            subject=names[subject],
            object=names[target],
            status=period.status,
            recorded_from=recorded(period),
            valid_from=period.valid_from,
            valid_to=period.valid_to,
            valid_from_precision=period.from_precision,
            valid_to_precision=period.to_precision,
            inferred=period.inferred,
            ended_by=period.ended_by.id if period.ended_by else None,
            rule=period.rule,
            value_type=_value_type(period.evidence, target),
        )
        found.append(Entry(row, period.evidence))
    return found
