"""Answer when, why, from what and for how long, from the ends of facts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from graphmem.model.records import Claim, FactRow
from graphmem.model.times import EARLIEST, LATEST, Precision, Window, day_in
from graphmem.model.values import Evidence
from graphmem.model.zones import midnight
from graphmem.queries.ask.event_facts import match_events
from graphmem.queries.ask.matching import (
    Case,
    Match,
    answered,
    content,
    match_facts,
    not_known,
    not_withdrawn,
)
from graphmem.queries.ask.question import Question
from graphmem.queries.ask.states import ambiguity, what
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Selection, holds, supporting_claims
from graphmem.queries.graph.changes import ending_claims
from graphmem.replay import Entry

MAX_TRANSITIONS = 50
_LENGTHS: dict[Precision | None, relativedelta] = {
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "season": relativedelta(months=3),
    "year": relativedelta(years=1),
    "decade": relativedelta(years=10),
}


class _Transition(NamedTuple):
    """The start or the end of a fact, the claims that tell of it, and its date if there is one."""

    entry: Entry
    ending: bool
    claims: list[Claim]
    window: Window | None


def transition(case: Case) -> Answer | None:
    question = case.question
    match = match_events(case) or match_facts(case, pair=True)
    if match is None or not (question.is_specific or "starts" in question.flags):
        return None
    if unclear := ambiguity(case, match, match.entries):
        return unclear
    if question.kind == "when" and _asks_for_a_value(case, match):
        return what(case.changed(tense=None))
    entries = not_withdrawn(match.entries)[-MAX_TRANSITIONS:]
    if not entries:
        return _only_known(case, "unknown", match.entries[-3:])
    return _from_transitions(case, entries, ending=_asks_for_an_end(question, match))


def _asks_for_an_end(question: Question, match: Match) -> bool:
    """As "when did she leave Acme" does, and "when did she move from Paris"."""
    leaves = [named.preposition for named in question.names if named is not match.focus] == ["from"]
    return "ends" in question.flags or (leaves and "starts" in question.flags)


def _from_transitions(case: Case, entries: list[Entry], *, ending: bool) -> Answer | None:
    question = case.question
    changes = _meant(question, _transitions(case, entries, ending=ending))
    if not changes:
        return None
    dated = [change for change in changes if change.window and _is_in_time(case, change.window)]
    if question.kind == "when" and not dated:
        lack = "no_end" if ending else "unknown" if any(change.window for change in changes) else "no_start"
        return _only_known(case, lack, entries[-3:])
    ranked = sorted(dated, key=lambda change: change.window.start if change.window else EARLIEST) or changes
    return _answer(case, ranked[::-1] if "first" in question.flags else ranked)


def _meant(question: Question, changes: list[_Transition]) -> list[_Transition]:
    """Narrow the candidates of a question that names no value."""
    if not question.is_specific:  # "when did she switch?"
        return [change for change in changes if any(c.switches or c.replaces for c in change.claims)]
    if question.flags & {"starts", "ends"} and not question.names[1:] and question.cues:
        main = [change for change in changes if change.entry.row.relation == question.relations[0]]
        return main if main or not question.words else changes  # "when did she move?" is about her home
    return changes


def _asks_for_a_value(case: Case, match: Match) -> bool:
    """The answer to "when is her birthday" is an attribute's value, not the day on which that began."""
    question, rows = case.question, [entry.row for entry in match.entries]
    if question.cues or question.names[1:] or question.flags & {"starts", "ends"}:
        return False
    named = content(" ".join([*question.words, *question.synonyms.values()]).replace("|", " "))
    return all(
        row.relation not in case.ontology.relations and content(row.relation.replace("_", " ")) & named
        for row in rows
    )


def _only_known(case: Case, lack: str, entries: list[Entry]) -> Answer:
    facts = case.facts(entries)
    return not_known(case.say.joined(case.say(lack), *map(case.say.line, facts)), facts)


def _is_in_time(case: Case, window: Window) -> bool:
    start, end = case.question.period or (EARLIEST, LATEST)
    if case.question.tense == "future":
        start = max(start, case.now)
    elif case.question.tense == "past":
        end = min(end, case.now)
    return window.start < end and start < window.end


def _transitions(case: Case, entries: list[Entry], *, ending: bool) -> list[_Transition]:
    stored = case.clocks.find(case.reader, FactRow, [{"id": entry.row.id} for entry in entries])
    support = supporting_claims(case.reader, stored, case.clocks)
    endings = ending_claims(case.reader, [entry.row for entry in entries], case.clocks)
    changes = []
    for entry in entries:
        row = entry.row
        if case.is_event(row):
            dated = row.valid_from and row.valid_to and row.valid_from_precision != "unknown"
            whole = (
                Window(row.valid_from, row.valid_to, row.valid_from_precision)
                if dated and row.valid_from and row.valid_to
                else None
            )
            window = whole or _window(case, row.valid_from, row.valid_from_precision, support[row.id])
            changes.append(_Transition(entry, False, support[row.id], window))
        elif ending:
            claims = [endings[row.id]] if row.id in endings else []
            window = _window(
                case, row.valid_to, row.valid_to_precision, claims or support[row.id], ending=True
            )
            changes.append(_Transition(entry, True, claims, window))
        else:
            window = _window(case, row.valid_from, row.valid_from_precision, support[row.id])
            changes.append(_Transition(entry, False, support[row.id], window))
    return changes


def _window(
    case: Case,
    moment: datetime | None,
    precision: Precision | None,
    claims: list[Claim],
    *,
    ending: bool = False,
) -> Window | None:
    """The stretch that the words named. A change told without a date gets the day on which it was told."""
    if moment is None:
        return None
    if precision == "unknown" and not any(claim.kind in ("starts", "ends") for claim in claims):
        return None
    windows = [w for claim in claims for w in ((claim.end, claim.start) if ending else (claim.start,)) if w]
    if named := [w for w in windows if w.start <= moment <= w.end and w.start < w.end]:
        return min(named, key=lambda window: window.end - window.start)
    zone = case.say.zone
    day = day_in(moment, precision, zone)
    after = day + _LENGTHS.get(precision, relativedelta(days=1))
    return Window(midnight(day, zone), midnight(after, zone), precision or "day")


def _answer(case: Case, changes: list[_Transition]) -> Answer:
    """Describe the last one: its date, what it replaced and why, as far as each is known or was asked."""
    question, say, change = case.question, case.say, changes[-1]
    beside = _neighbours(case, change)
    facts = case.facts([change.entry, *beside])
    parts = [
        _date_part(case, change),
        _origin_part(case, change, [entry.row.object for entry in beside]),
        _reason_part(case, change),
        _other_times_part(case, changes[-6:-1]),
    ]
    text = say.joined(*(part.text for part in parts))
    values = [value for part in parts for value in part.values if value]
    causes = (Evidence._from_claim(claim, case.reader.scope) for claim in change.claims)
    answer = answered(text, facts, values, *causes)
    row, window = change.entry.row, change.window
    if not window or question.kind != "when":
        return answer if answer.values else not_known(say.joined(say("unknown"), answer.text), facts)
    if _asks_for_the_period(case, row) and row.valid_to:
        return replace(answer, values=(say.period(row),), start=row.valid_from, end=row.valid_to)
    return replace(answer, start=window.start.astimezone(UTC), end=window.end.astimezone(UTC))


class _Part(NamedTuple):
    """A piece of an answer. It has values only if the question asked for it."""

    text: str = ""
    values: Sequence[str] = ()


def _asks_for_the_period(case: Case, row: FactRow) -> bool:
    question = case.question
    return question.kind == "when" and not question.flags & {"starts", "ends"} and not case.is_event(row)


def _date_part(case: Case, change: _Transition) -> _Part:
    say, row, window = case.say, change.entry.row, change.window
    if window is None:
        return _Part(say.line(row))
    if _asks_for_the_period(case, row):
        text = say.line(row)
    else:
        reply = "happened" if case.is_event(row) else "ended" if change.ending else "began"
        text = say(reply, time=say.window(window), sentence=say.sentence(row, over=row.status != "open"))
    text = say.joined(text, say("said_then") if window.precision == "unknown" else "")
    return _Part(text, [say.window(window)] if case.question.kind == "when" else [])


def _origin_part(case: Case, change: _Transition, names: list[str]) -> _Part:
    say, asked = case.say, "origin" in case.question.flags
    if not names:
        return _Part(say("no_origin") if asked else "")
    return _Part(
        say("successor" if change.ending else "replaced", names=say.listed(names)), names if asked else []
    )


def _reason_part(case: Case, change: _Transition) -> _Part:
    say, asked = case.say, "reason" in case.question.flags
    reason = next((claim.reason for claim in change.claims if claim.reason), None)
    if not reason:
        return _Part(say("no_reason") if asked else "")
    return _Part(say("reason", reason=reason), [reason] if asked else [])


def _other_times_part(case: Case, others: list[_Transition]) -> _Part:
    say = case.say
    times = [say.window(change.window) for change in others if change.window]
    return _Part(say("others", times=say.listed(times)) if times and case.question.kind == "when" else "")


def _neighbours(case: Case, change: _Transition) -> list[Entry]:
    """The values that a start displaced, or the one that took over at an end."""
    row = change.entry.row
    if case.is_event(row):
        return []
    related = not_withdrawn(case.rows(Selection((row.subject_id,), row.relation)))
    siblings = [entry for entry in related if entry.row.id != row.id]
    if not change.ending:
        return _displaced(case, change, siblings)
    successors = {claim.object_id for claim in change.claims} - {row.object_id}
    return [e for e in siblings if e.row.object_id in successors and e.row.valid_from == row.valid_to]


def _displaced(case: Case, change: _Transition, siblings: list[Entry]) -> list[Entry]:
    row = change.entry.row
    ids, replaced = {claim.id for claim in change.claims}, {claim.replaces for claim in change.claims}
    one = case.ontology.relation(row.relation).one
    return [
        entry
        for entry in siblings
        if entry.row.ended_by in ids
        or (entry.row.object_id in replaced and entry.row.valid_from is None)
        or (one and entry.row.valid_to is not None and entry.row.valid_to == row.valid_from)
    ]


def how_long(case: Case) -> Answer | None:
    question, say = case.question, case.say
    match = match_facts(case, pair=True) if question.is_specific else None
    if match is None:
        return None
    if unclear := ambiguity(case, match, match.entries):
        return unclear
    entries = [entry for entry in match.entries if holds(entry.row, EARLIEST, case.now)]
    if not question.names[1:] and not question.words:  # "how long has she lived there?"
        entries = entries[-1:]
    if not entries:
        return _only_known(case, "unknown", match.entries[-3:])
    facts, lengths, lines = case.facts(entries[-MAX_TRANSITIONS:]), [], []
    for fact in facts:
        precisions = {fact.valid_from_precision, fact.valid_to_precision}
        length = say.length(fact.valid_from or case.now, min(fact.valid_to or LATEST, case.now), *precisions)
        lengths.append(length)
        if fact.valid_from_precision == "unknown":
            length = say("at_least", length=length)
        elif not precisions <= {"day", "instant", None}:
            length = say("about", length=length)
        length = say("so_far", length=length) if holds(fact, case.now) else length
        lines.append(say("length", length=length, line=say.line(fact)))
    return answered("\n".join(lines), facts, lengths)
