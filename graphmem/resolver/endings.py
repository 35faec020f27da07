"""Relations that end together. A role and a job stand here for any two that the ontology ties so."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from graphmem.model.records import Claim
from graphmem.model.times import LATEST
from graphmem.resolver.model import Period, said
from graphmem.resolver.sweep import STALE
from graphmem.resolver.ties import Ties

_TOGETHER = timedelta(days=31)
"""Two starts this close are one event. So are the end of a job and the start of the next."""
_DAY = timedelta(days=1)
_RULE = "ended_with"

_UNRELATED, _DURING, _BEGAN_TOGETHER, _TOLD_TOGETHER = range(4)


def end_together(periods: list[Period], ties: Ties) -> None:
    """Cut each role short at the end of the job that it belongs to."""
    slots: dict[tuple[str, str], list[Period]] = defaultdict(list)
    for period in periods:
        slots[period.edge[:2]].append(period)
    for follower, leader in ties.ends_with.items():
        for (subject, name), roles in slots.items():
            if name == follower and (jobs := slots.get((subject, leader))):
                _Career(jobs).end(roles)


class _Career:
    def __init__(self, jobs: list[Period]) -> None:
        self._jobs = jobs
        self._told = {job: _messages(job) for job in jobs}

    def end(self, roles: list[Period]) -> None:
        over = [job for job in self._jobs if job.status in ("ended", "past_undated")]
        for job in sorted(over, key=lambda job: job.valid_to or LATEST):
            if not job.valid_to or not job.ended_by:
                continue
            for role in roles:
                if _runs_past(role, job.valid_to) and self._goes_with(role, job, job.valid_to, job.ended_by):
                    role.end(job.valid_to, job.to_precision or "unknown", job.ended_by, _RULE)
                    if role.opened_at >= job.valid_to:  # like the job, it was over when first heard of
                        role.status, role.valid_from = "past_undated", None

    def _goes_with(self, role: Period, job: Period, end: datetime, ender: Claim) -> bool:
        others = [one for one in self._jobs if one is not job and one.real and end < (one.valid_to or LATEST)]
        following = [one for one in others if _follows(one, end, ender)]
        if any(_outlasts(claim, job, end, ender) for claim in role.claims):
            return False
        if any(self._bond(role, one) == _TOLD_TOGETHER or _carries_over(role, one) for one in following):
            return False
        beside = (self._bond(role, one) for one in others if one.opened_at < end)
        return self._bond(role, job) > max(beside, default=_UNRELATED)

    def _bond(self, role: Period, job: Period) -> int:
        """How strongly the claims suggest that the role is this job's."""
        opener = role.claims[0]
        if role.opened_at >= (job.valid_to or LATEST):
            return _TOLD_TOGETHER if not opener.start and _said_beside(opener, job) else _UNRELATED
        latest_start = opener.start.end if opener.start else role.opened_at
        if job.valid_from is None or job.valid_from - latest_start > _TOGETHER:
            return _UNRELATED
        if not self._told[job].isdisjoint(_messages(role)):
            return _TOLD_TOGETHER
        return _BEGAN_TOGETHER if role.opened_at - job.valid_from <= _TOGETHER else _DURING


def _messages(period: Period) -> set[str]:
    return {claim.message_id for claim in period.claims if claim.message_id and claim.kind != "ends"}


def _runs_past(role: Period, end: datetime) -> bool:
    """One that was given an end of its own keeps it."""
    if role.status == "ended" and role.rule == "superseded":
        return role.valid_to is not None and role.valid_to - end > _DAY
    return role.status == "open"


def _follows(job: Period, end: datetime, ender: Claim) -> bool:
    """Whether it is the next job, with no real break before it."""
    opener = job.claims[0]
    in_one_breath = opener.message_id is not None and opener.message_id == ender.message_id
    return abs(job.opened_at - end) <= _TOGETHER or (in_one_breath and job.opened_at > end)


def _carries_over(role: Period, next_job: Period) -> bool:
    """A nurse who tells of a new hospital is still a nurse, unless she soon tells of another role.

    People who change their trade say so. A program that states the new job can state the role again.
    """
    news = next_job.claims[0]
    if news.origin == "exact":
        return False
    return role.valid_to is None or role.valid_to - max(news.said_at, next_job.opened_at) > STALE


def _outlasts(claim: Claim, job: Period, end: datetime, ender: Claim) -> bool:
    """Whether a claim has the role holding after the job, and not just before the news of its end came."""
    if claim.kind == "holds" and not claim.past and claim.said_at >= end:
        return not (said(claim) < said(ender) and _said_beside(claim, job))
    return (claim.start.start if claim.start else claim.said_at) >= end


def _said_beside(claim: Claim, job: Period) -> bool:
    return any(abs(claim.said_at - moment) <= _DAY for moment in _sightings(job))


def _sightings(job: Period) -> Iterator[datetime]:
    return (one.said_at for one in job.claims if one.kind == "holds" and not one.past and not one.end)
