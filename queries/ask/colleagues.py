"""Answer what takes two facts about one workplace: who works with someone, and who has a role there."""

from dataclasses import replace

from graphmem.model.records import FactRow
from graphmem.model.times import EARLIEST, LATEST
from graphmem.queries.ask.matching import MAX_LISTED, Case, answered, content
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Selection, holds
from graphmem.replay import Entry


def colleagues(case: Case) -> Answer | None:
    question, say = case.question, case.say
    people = [named for named in question.names if named.pronoun or named.type == "person"]
    places = {one for named in question.names if named not in people for one in named.ids}
    if question.words or "negation" in question.flags or not people or any(len(n.ids) != 1 for n in people):
        return None
    if len(people) > (2 if question.kind == "whether" else 1):
        return None
    pairs = [
        (own, other)
        for own in _in_time(case, Selection(people[0].ids, "works_at"))
        if not places or own.row.object_id in places
        for other in _in_time(case, Selection((), "works_at", (own.row.object_id,)))
        if other.row.subject_id != own.row.subject_id and _overlap(own.row, other.row)
        if not people[1:] or other.row.subject_id in people[1].ids
    ]
    if not pairs:
        return None
    shown = pairs[:MAX_LISTED]
    facts = case.facts(list({entry.row.id: entry for pair in shown for entry in pair}.values()))
    names = [other.row.subject for _, other in shown]
    heading = say("yes") if question.kind == "whether" else say("same_employer", names=say.listed(names))
    values = ["yes"] if question.kind == "whether" else names
    answer = answered("\n".join([heading, *map(say.line, facts)]), facts, values)
    return replace(answer, truncated=len(pairs) > MAX_LISTED)


def role_holder(case: Case) -> Answer | None:
    """ "Who is the CTO of Acme?" """
    question = case.question
    company = next((n for n in question.names if n.type == "organization" or n.pronoun == "we"), None)
    title = content(" ".join([*question.words, *(n.words for n in question.names if n is not company)]))
    if company is None or not company.ids or not title or question.cues or "negation" in question.flags:
        return None
    jobs = _in_time(case, Selection((), "works_at", company.ids))
    staff = tuple(dict.fromkeys(job.row.subject_id for job in jobs))
    pairs = [
        (role, job)
        for role in (_in_time(case, Selection(staff, "has_role")) if staff else ())
        if title <= content(role.row.object)
        for job in jobs
        if job.row.subject_id == role.row.subject_id and _overlap(role.row, job.row)
    ][:MAX_LISTED]
    facts = case.facts([entry for pair in pairs for entry in pair])
    names = (role.row.subject for role, _ in pairs)
    return answered("\n".join(map(case.say.line, facts)), facts, names) if pairs else None


def _in_time(case: Case, wanted: Selection) -> list[Entry]:
    question = case.question
    moment = question.known_at or case.now
    ever = question.tense == "past" or "former" in question.flags
    start, end = question.period or ((EARLIEST, moment) if ever else (moment, None))
    return [entry for entry in case.rows(wanted) if holds(entry.row, start, end)]


def _overlap(one: FactRow, other: FactRow) -> bool:
    return holds(one, other.valid_from or EARLIEST, other.valid_to or LATEST)
