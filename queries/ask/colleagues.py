"""Answer what takes two facts about one workplace: who works with someone, and who has a role there."""

from dataclasses import replace

from graphmem.model.records import FactRow
from graphmem.model.times import EARLIEST, LATEST
from graphmem.queries.ask.matching import MAX_LISTED, Case, answered, content
from graphmem.queries.ask.naming import Named
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Selection, holds
from graphmem.replay import Entry


def colleagues(case: Case) -> Answer | None:
    question, say = case.question, case.say
    people = [named for named in question.names if named.can_speak]
    most = 2 if question.kind == "whether" else 1
    if question.words or question.negated or not 1 <= len(people) <= most:
        return None
    pairs = _shared_jobs(case, people)
    if not pairs:
        return None
    shown = pairs[:MAX_LISTED]
    facts = case.facts(list({entry.row.id: entry for pair in shown for entry in pair}.values()))
    values = [other.row.subject for _, other in shown]
    heading = say("same_employer", names=say.listed(values))
    if question.kind == "whether":
        heading, values = say("yes"), ["yes"]
    answer = answered("\n".join([heading, *map(say.line, facts)]), facts, values)
    return replace(answer, truncated=len(pairs) > MAX_LISTED)


def _shared_jobs(case: Case, people: list[Named]) -> list[tuple[Entry, Entry]]:
    """Each job of the first person, with another's at the same place and time."""
    if any(len(named.ids) != 1 for named in people):
        return []
    places = {one for named in case.question.names if named not in people for one in named.ids}
    return [
        (own, other)
        for own in _in_time(case, Selection(people[0].ids, "works_at"))
        if not places or own.row.object_id in places
        for other in _in_time(case, Selection((), "works_at", (own.row.object_id,)))
        if other.row.subject_id != own.row.subject_id and _overlap(own.row, other.row)
        if not people[1:] or other.row.subject_id in people[1].ids
    ]


def role_holder(case: Case) -> Answer | None:
    """ "Who is the CTO of Acme?" """
    question = case.question
    company = next((n for n in question.names if n.type == "organization" or n.pronoun == "we"), None)
    title = content(" ".join([*question.words, *(n.words for n in question.names if n is not company)]))
    if company is None or not company.ids or not title or question.cues or question.negated:
        return None
    pairs = _holders(case, company, title)
    facts = case.facts([entry for pair in pairs for entry in pair])
    names = (role.row.subject for role, _ in pairs)
    return answered("\n".join(map(case.say.line, facts)), facts, names) if pairs else None


def _holders(case: Case, company: Named, title: set[str]) -> list[tuple[Entry, Entry]]:
    """Each role with this title, and the job at the company that it went with."""
    jobs = _in_time(case, Selection((), "works_at", company.ids))
    staff = tuple(dict.fromkeys(job.row.subject_id for job in jobs))
    return [
        (role, job)
        for role in (_in_time(case, Selection(staff, "has_role")) if staff else ())
        if title <= content(role.row.object)
        for job in jobs
        if job.row.subject_id == role.row.subject_id and _overlap(role.row, job.row)
    ][:MAX_LISTED]


def _in_time(case: Case, wanted: Selection) -> list[Entry]:
    question = case.question
    moment = case.moment
    ever = question.tense == "past" or "former" in question.flags
    start, end = question.period or ((EARLIEST, moment) if ever else (moment, None))
    return [entry for entry in case.rows(wanted) if holds(case.aligned(entry.row), start, end)]


def _overlap(one: FactRow, other: FactRow) -> bool:
    return holds(one, other.valid_from or EARLIEST, other.valid_to or LATEST)
