"""Facts as a pure function of claims: no I/O, no clock, no model, and no regard for arrival order.

`amendments` goes through the claims in the order in which they were said, and takes out those that a
later one corrected, retracted or called off. `moments` puts the rest on the time line, and `sweep` walks
along it, opening and closing periods. `endings` then ends a role with its job. `ties` says which claims can
affect each other. Unsure claims take no part.
"""

from collections.abc import Iterable

from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, is_sure
from graphmem.resolver.amendments import amend
from graphmem.resolver.endings import end_together
from graphmem.resolver.model import RULES, Doubt, Period, Resolution, said, source
from graphmem.resolver.sweep import sweep
from graphmem.resolver.ties import Pattern, Seed, Ties

__all__ = ["RULES", "Doubt", "Pattern", "Period", "Resolution", "Seed", "Ties", "resolve", "said", "source"]


def resolve(claims: Iterable[Claim], ontology: Ontology) -> Resolution:
    ties = Ties(ontology)
    whole = Resolution()
    sure = (claim for claim in claims if is_sure(claim.confidence))
    for group in ties.groups(sorted(sure, key=said)):
        firm = [claim for claim in group if claim.origin != "inferred"]
        part = _resolve_tier(firm, ties)
        if len(firm) < len(group):
            part.periods += _inferred(group, part.periods, ties)
        whole.periods += part.periods
        whole.doubts += part.doubts
    return whole


def _resolve_tier(claims: list[Claim], ties: Ties) -> Resolution:
    standing, voided = amend(claims, ties)
    swept = sweep(standing, ties)
    end_together(swept.periods, ties)
    periods = voided.periods + swept.periods
    if corrections := {claim.id: claim for claim in claims if claim.corrects}:
        for period in periods:  # a correction stood in for its mistake, but is quoted as itself
            period.claims = list(
                {claim.id: corrections.get(claim.id, claim) for claim in period.claims}.values()
            )
            period.ended_by = (
                corrections.get(period.ended_by.id, period.ended_by) if period.ended_by else None
            )
    return Resolution(periods, voided.doubts + swept.doubts)


def _inferred(group: list[Claim], firm: list[Period], ties: Ties) -> list[Period]:
    """Inferences are resolved apart and then give way, so that they cannot touch a stated fact."""
    claims = [claim for claim in group if claim.origin == "inferred" or claim.kind in ("ends", "never")]
    kept = []
    for period in _resolve_tier(claims, ties).periods:
        overlapping = [other for other in firm if period.overlaps(other)]
        if not period.inferred or any(other.edge == period.edge for other in overlapping):
            continue
        rivals = [
            other for other in overlapping if set(ties.seats(other.edge)) & set(ties.seats(period.edge))
        ]
        if rivals:
            period.give_way(min(rivals, key=lambda rival: rival.opened_at), "outranked")
        kept.append(period)
    return kept
