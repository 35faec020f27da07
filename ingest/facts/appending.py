"""A short cut for the commonest write to a long history: plain claims, later than all before them.

Such claims can only end or support an open fact, so only the open facts' claims are resolved with them.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from graphmem.model.records import Claim, FactRow, Support
from graphmem.model.times import EARLIEST
from graphmem.resolver import Pattern, Ties
from graphmem.resolver.model import Edge
from graphmem.stores import Reader

FEWEST_CLAIMS = 50
"""Below this, resolving everything is as quick."""


class Frontier(NamedTuple):
    """The open facts that the news can touch."""

    rows: dict[Edge, FactRow]
    earlier: list[Claim]

    def restated(self, ties: Ties, news: Sequence[Claim], now: datetime) -> list[Support]:
        """The links that the news add, if all of them say again what already holds."""
        edges = [ties.edge(claim) for claim in news]
        if not all(map(restates, news, map(self.rows.get, edges))):
            return []
        return [Support(self.rows[e].id, claim.id, *e, now) for e, claim in zip(edges, news, strict=True)]

    def evidence(self, reader: Reader) -> tuple[list[Claim], list[Support]]:
        matches = (Pattern(*edge).match() | {"fact_id": row.id} for edge, row in self.rows.items())
        links = reader.find(Support, *matches)
        backing = {link.claim_id for link in links}
        return [claim for claim in self.earlier if claim.id in backing], links


def frontier(
    ties: Ties, news: Sequence[Claim], claims: Sequence[Claim], rows: Sequence[FactRow]
) -> Frontier | None:
    """`claims` and `rows` are all that are tied to the news. None if the short cut does not apply."""
    if len(claims) < FEWEST_CLAIMS or not news or not all(map(is_plain, news)):
        return None
    fresh = {claim.id for claim in news}
    earlier = [claim for claim in claims if claim.id not in fresh]
    if not earlier or any(claim.origin == "inferred" for claim in earlier) or not _come_last(news, earlier):
        return None
    touched = _touched(ties, news, rows)
    if not set(map(ties.edge, news)) <= touched.keys() and _end_together(ties, claims):
        return None  # a new job or role can change whether an old role ended with its job
    return Frontier(touched, earlier)


def _touched(ties: Ties, news: Sequence[Claim], rows: Sequence[FactRow]) -> dict[Edge, FactRow]:
    """The open facts that the new claims repeat or compete with."""
    edges = set(map(ties.edge, news))
    seats = {seat for edge in edges for seat in ties.seats(edge)}
    return {
        edge: row
        for row in rows
        if row.status == "open"
        if (edge := (row.subject_id, row.relation, row.object_id)) in edges
        or not seats.isdisjoint(ties.seats(edge))
    }


def _come_last(news: Sequence[Claim], earlier: Sequence[Claim]) -> bool:
    """Whether every new claim is said, and starts, after all that the earlier ones assert."""
    horizon, last_said = max(map(last_asserted, earlier)), max(claim.said_at for claim in earlier)
    return all(c.said_at > max(horizon, last_said) and (not c.start or c.start.start > horizon) for c in news)


def _end_together(ties: Ties, claims: Sequence[Claim]) -> bool:
    relations = {claim.relation for claim in claims}
    return any(map(relations.issuperset, ties.ends_with.items()))


def restates(claim: Claim, row: FactRow | None) -> bool:
    """Whether a plain claim leaves its edge's open fact as it is."""
    return row is not None and (claim.origin != "exact" or claim.value_type == row.value_type)


def is_plain(claim: Claim) -> bool:
    amends = claim.end or claim.past or claim.replaces or claim.switches or claim.corrects or claim.cancels
    return claim.kind in ("holds", "starts") and claim.origin != "inferred" and not amends


def last_asserted(claim: Claim) -> datetime:
    """The latest instant about which the claim asserts anything."""
    dated = claim.start.end if claim.start else EARLIEST
    if claim.end:
        return max(dated, claim.end.end, claim.said_at) + timedelta(seconds=1)
    return dated if claim.kind == "starts" and claim.start and not claim.past else max(dated, claim.said_at)
