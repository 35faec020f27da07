"""Answer what, where, who and whether, from the facts that held at the time asked about."""

from dataclasses import replace
from datetime import datetime

from graphmem.queries.ask.matching import MAX_LISTED, Case, Match, answered, match_facts, not_known
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Selection, holds, in_time_order
from graphmem.queries.graph.changes import WITHDRAWN
from graphmem.records import FactRow
from graphmem.replay import Entry
from graphmem.times import EARLIEST, LATEST, format_time


def what(case: Case) -> Answer | None:
    match = match_facts(case, pair=False)
    return match and _listing(case, match, _at_the_time(case, match))


def about(case: Case) -> Answer | None:
    if len(case.question.names) != 1 or not (focus := case.question.names[0]).ids:
        return None
    ends = Selection(object_ids=focus.ids), Selection(focus.ids)
    found = {entry.row.id: entry for wanted in ends for entry in case.rows(wanted)}
    match = Match(focus, False, in_time_order(e for e in found.values() if not case.is_event(e.row)))
    answer = _listing(case, match, _at_the_time(case, match)) if match.entries else None
    if answer and answer.known:
        far = (fact.object if fact.subject_id in focus.ids else fact.subject for fact in answer.facts)
        return replace(answer, values=tuple(dict.fromkeys(far)))
    return answer


def whether(case: Case) -> Answer | None:
    """ "No" needs a fact that says so. Silence is not a no."""
    question, say = case.question, case.say
    if len(question.names) < 2 and not question.words and not question.cues:
        return None
    match = match_facts(case, pair=True, events=True)
    if match and (unclear := ambiguity(case, match, match.entries)):
        return unclear
    if match and (held := _at_the_time(case, match)):
        facts = case.facts(held[-MAX_LISTED:])
        return answered(say.joined(say("yes"), *map(say.line, facts)), facts, ["yes"])
    moment = question.period[0] if question.period else question.known_at or case.now
    over = [entry for entry in (match.entries if match else []) if _is_over(case, entry.row, moment)]
    against = over or _rivals(case)
    if not against:
        return match and _listing(case, match, [])
    facts = case.facts(against[-MAX_LISTED:])
    return answered(say.joined(say("no"), *map(say.line, facts)), facts, ["no"])


def _is_over(case: Case, row: FactRow, moment: datetime) -> bool:
    if row.status in WITHDRAWN:
        return True
    if case.is_event(row):
        return False
    return (
        row.valid_to <= moment if row.valid_to else row.status == "past_undated" and not case.question.period
    )


def _rivals(case: Case) -> list[Entry]:
    """What holds instead, where only one value can and the other name is of its sort."""
    question = case.question
    if len(question.names) != 2 or question.words or (question.tense and not question.period):
        return []
    focus, other = question.names
    match = match_facts(replace(case, question=replace(question, names=[focus])), pair=False)
    if not match or match.backward or len(focus.ids) != 1 or other.type == "place":  # Paris is in France
        return []
    relations = [(entry, case.ontology.relation(entry.row.relation)) for entry in _at_the_time(case, match)]
    return [entry for entry, relation in relations if relation.one and relation.object == other.type]


def ambiguity(case: Case, match: Match, entries: list[Entry]) -> Answer | None:
    """A pronoun or a shared name that fits several people is not guessed at."""
    if not match.focus.ambiguous and match.focus.pronoun not in ("i", "they"):
        return None
    rows = [entry.row for entry in entries]
    near = dict((r.object_id, r.object) if match.backward else (r.subject_id, r.subject) for r in rows)
    if len(near) > 1 or match.focus.ambiguous:
        names = match.focus.name if match.focus.ambiguous else case.say.listed(sorted(near.values())[:10])
        return not_known(case.say("ambiguous", names=names))
    return None


def _at_the_time(case: Case, match: Match) -> list[Entry]:
    question = case.question
    standing = [entry for entry in match.entries if entry.row.status not in WITHDRAWN]
    moment = question.known_at or case.now
    if question.anchor:
        return _by_anchor(case, match, standing)
    if question.flags & {"starts", "ends"}:
        return _by_turn(case, standing)
    if question.period:
        return [entry for entry in standing if holds(entry.row, *question.period)]
    begun = [entry for entry in standing if (entry.row.valid_from or EARLIEST) <= moment]
    if "former" in question.flags:
        return [entry for entry in begun if not holds(entry.row, moment)]
    if question.flags & {"first", "last"}:
        return begun[:1] if "first" in question.flags else begun[-1:]
    if question.tense == "future":
        return [entry for entry in standing if entry not in begun]
    if question.tense == "past" or "timeline" in question.flags:
        return begun
    return [entry for entry in standing if holds(entry.row, moment)]


def _by_turn(case: Case, entries: list[Entry]) -> list[Entry]:
    """ "Who joined Acme last year" asks for starts, not for everyone who was there."""
    question = case.question
    start, end = question.period or (
        (case.now, LATEST) if question.tense == "future" else (EARLIEST, case.now)
    )
    if "ends" in question.flags:
        return [e for e in entries if e.row.valid_to and start <= e.row.valid_to < end]
    dated = {
        fact.id
        for fact in case.facts([e for e in entries if e.row.valid_from and start <= e.row.valid_from < end])
        if fact.valid_from_precision != "unknown" or any(one.kind == "starts" for one in fact.evidence)
    }
    return [entry for entry in entries if entry.row.id in dated]


def _by_anchor(case: Case, match: Match, entries: list[Entry]) -> list[Entry]:
    assert case.question.anchor
    side, named = case.question.anchor
    found = []
    for subject in dict.fromkeys(entry.row.subject_id for entry in entries):
        own = [entry for entry in entries if entry.row.subject_id == subject]
        anchors = [e for e in own if e.row.object_id in named.ids] or case.rows(
            Selection((subject,), None, named.ids)
        )
        rows = [entry.row for entry in anchors if entry.row.status not in WITHDRAWN]
        if rows and not match.backward:
            found += _beside(side, rows[0] if side == "before" else rows[-1], own)
    return found


def _beside(side: str, anchor: FactRow, entries: list[Entry]) -> list[Entry]:
    """The values just before or after the anchor's period, or in it."""
    others = [entry for entry in entries if entry.row.id != anchor.id]
    start, end = anchor.valid_from, anchor.valid_to
    if side == "while":
        return [entry for entry in others if start and holds(entry.row, start, end or LATEST)]
    if side == "before":
        if start is None:
            return []
        earlier = [
            e
            for e in others
            if (e.row.valid_from or e.row.valid_to or LATEST) <= start and e.row.valid_from != start
        ]
        latest = max((min(e.row.valid_to or start, start) for e in earlier), default=None)
        undated = [e for e in others if e.row.valid_from is None and e.row.valid_to is None and end is None]
        return [e for e in earlier if min(e.row.valid_to or start, start) == latest] or undated
    if end is None:
        return []
    later = [e for e in others if e.row.valid_from and (e.row.valid_to or LATEST) > end]
    first = min((max(e.row.valid_from or end, end) for e in later), default=None)
    return [e for e in later if max(e.row.valid_from or end, end) == first]


def _listing(case: Case, match: Match, entries: list[Entry]) -> Answer:
    say, known_at = case.say, case.question.known_at
    if unclear := ambiguity(case, match, entries or match.entries):
        return unclear
    if not entries:
        facts = case.facts(match.entries[-5:])
        return not_known(
            "\n".join([say.joined(say("unknown"), say("known_instead")), *map(say.line, facts)]), facts
        )
    facts = case.facts(entries[-MAX_LISTED:])
    if known_at:
        lines = [say("believed", time=format_time(known_at)), *map(replace(say, now=known_at).line, facts)]
        lines += _hindsight(case, entries[-MAX_LISTED:])
    else:
        lines = list(map(say.line, facts))
    answer = answered("\n".join(lines), facts, map(match.far_name, facts))
    return replace(answer, truncated=len(entries) > MAX_LISTED)


def _hindsight(case: Case, believed: list[Entry]) -> list[str]:
    """What is now held about the same time and after, where that differs from what was believed."""
    today = replace(case, question=replace(case.question, known_at=None))
    then = {(entry.row.id, entry.row.valid_to, entry.row.status) for entry in believed}
    ids = {entry.row.id for entry in believed}
    rows = [
        entry.row
        for subject, relation in dict.fromkeys(
            (entry.row.subject_id, entry.row.relation) for entry in believed
        )
        for entry in today.rows(Selection((subject,), relation))
        if (entry.row.id, entry.row.valid_to, entry.row.status) not in then
        and (entry.row.id in ids or (case.ontology.relation(relation).one and holds(entry.row, case.now)))
    ]
    return [case.say("now_known"), *map(case.say.line, rows)] if rows else []
