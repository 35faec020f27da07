"""Answer when, why, from what and for how long, from the ends of facts."""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from graphmem.model.records import Claim, FactRow
from graphmem.model.times import EARLIEST, LATEST, Precision, Window
from graphmem.model.values import Evidence
from graphmem.queries.ask.event_facts import match_deeds
from graphmem.queries.ask.matching import Case, Match, answered, content, match_facts, not_known
from graphmem.queries.ask.states import ambiguity, what
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Selection, holds, supporting_claims
from graphmem.queries.graph.changes import WITHDRAWN, ending_claims
from graphmem.replay import Entry

MAX_TURNS = 50
_LENGTHS: dict[Precision | None, relativedelta] = {
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "season": relativedelta(months=3),
    "year": relativedelta(years=1),
    "decade": relativedelta(years=10),
}


class _Turn(NamedTuple):
    """The start or the end of a fact, the claims that tell of it, and its date if there is one."""

    entry: Entry
    ending: bool
    claims: list[Claim]
    window: Window | None


def transition(case: Case) -> Answer | None:
    question = case.question
    match = match_deeds(case) or match_facts(case, pair=True)
    if match is None or not (
        question.cues or question.words or question.names[1:] or "starts" in question.flags
    ):
        return None
    if unclear := ambiguity(case, match, match.entries):
        return unclear
    if question.kind == "when" and _asks_for_a_value(case, match):
        return what(replace(case, question=replace(question, tense=None)))
    valid = [entry for entry in match.entries if entry.row.status not in WITHDRAWN][-MAX_TURNS:]
    if not valid:
        return _only_known(case, "unknown", match.entries[-3:])
    leaves = [named.preposition for named in question.names if named is not match.focus] == ["from"]
    ending = "ends" in question.flags or (leaves and "starts" in question.flags)
    turns = _turns(case, valid, ending=ending)
    if not (question.cues or question.words or question.names[1:]):  # "when did she switch?"
        turns = [turn for turn in turns if any(c.switches or c.replaces for c in turn.claims)]
    elif question.flags & {"starts", "ends"} and not question.names[1:] and question.cues:
        main = [turn for turn in turns if turn.entry.row.relation == question.relations[0]]
        turns = main if main or not question.words else turns  # "when did she move?" is about her home
    dated = [turn for turn in turns if turn.window and _is_in_time(case, turn.window)]
    if question.kind == "when" and not dated:
        lack = "no_end" if ending else "unknown" if any(turn.window for turn in turns) else "no_start"
        return _only_known(case, lack, valid[-3:]) if turns else None
    ranked = sorted(dated, key=lambda turn: turn.window.start if turn.window else EARLIEST) or turns
    return _told(case, ranked[::-1] if "first" in question.flags else ranked) if ranked else None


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


def _turns(case: Case, entries: list[Entry], *, ending: bool) -> list[_Turn]:
    stored = case.clocks.find(case.reader, FactRow, [{"id": entry.row.id} for entry in entries])
    support = supporting_claims(case.reader, stored, case.clocks)
    endings = ending_claims(case.reader, [entry.row for entry in entries], case.clocks)
    turns = []
    for entry in entries:
        row = entry.row
        if case.is_event(row):
            dated = row.valid_from and row.valid_to and row.valid_from_precision != "unknown"
            whole = (
                Window(row.valid_from, row.valid_to, row.valid_from_precision)
                if dated and row.valid_from and row.valid_to
                else None
            )
            window = whole or _window(row.valid_from, row.valid_from_precision, support[row.id])
            turns.append(_Turn(entry, False, support[row.id], window))
        elif ending:
            claims = [endings[row.id]] if row.id in endings else []
            window = _window(row.valid_to, row.valid_to_precision, claims or support[row.id], ending=True)
            turns.append(_Turn(entry, True, claims, window))
        else:
            window = _window(row.valid_from, row.valid_from_precision, support[row.id])
            turns.append(_Turn(entry, False, support[row.id], window))
    return turns


def _window(
    moment: datetime | None, precision: Precision | None, claims: list[Claim], *, ending: bool = False
) -> Window | None:
    """The stretch that the words named. A change told without a date gets the day on which it was told."""
    if moment is None:
        return None
    if precision == "unknown" and not any(claim.kind in ("starts", "ends") for claim in claims):
        return None
    windows = [w for claim in claims for w in ((claim.end, claim.start) if ending else (claim.start,)) if w]
    if named := [w for w in windows if w.start <= moment <= w.end and w.start < w.end]:
        return min(named, key=lambda window: window.end - window.start)
    day = datetime.combine(moment.date(), time(), UTC)
    return Window(day, day + _LENGTHS.get(precision, timedelta(days=1)), precision or "day")


def _told(case: Case, turns: list[_Turn]) -> Answer:
    """Tell of the last turn: its date, what it replaced and why, as far as each is known or was asked."""
    question, say, turn = case.question, case.say, turns[-1]
    row, window = turn.entry.row, turn.window
    beside = _neighbours(case, turn)
    facts = case.facts([turn.entry, *beside])
    names = [entry.row.object for entry in beside]
    reason = next((claim.reason for claim in turn.claims if claim.reason), None)
    whole = not question.flags & {"starts", "ends"} and question.kind == "when" and not case.is_event(row)
    if window and not whole:
        reply = "happened" if case.is_event(row) else "ended" if turn.ending else "began"
        parts = [say(reply, time=say.window(window), sentence=say.sentence(row, over=row.status != "open"))]
    else:
        parts = [say.line(row)]
    if window and window.precision == "unknown":
        parts.append(say("said_then"))
    if names or "origin" in question.flags:
        neighbours = say("successor" if turn.ending else "replaced", names=say.listed(names))
        parts.append(neighbours if names else say("no_origin"))
    if reason or "reason" in question.flags:
        parts.append(say("reason", reason=reason) if reason else say("no_reason"))
    if question.kind == "when" and (others := [say.window(t.window) for t in turns[-6:-1] if t.window]):
        parts.append(say("others", times=say.listed(others)))
    values = [say.window(window)] if window and question.kind == "when" else []
    values += (names if "origin" in question.flags else []) + [reason or ""] * ("reason" in question.flags)
    causes = map(Evidence._from_claim, turn.claims)
    answer = answered(say.joined(*parts), facts, filter(None, values), *causes)
    if not window or question.kind != "when":
        return answer if answer.values else not_known(say.joined(say("unknown"), answer.text), facts)
    if whole and row.valid_to:
        period = say.period(row)
        return replace(answer, values=(period,), start=row.valid_from, end=row.valid_to)
    return replace(answer, start=window.start.astimezone(UTC), end=window.end.astimezone(UTC))


def _neighbours(case: Case, turn: _Turn) -> list[Entry]:
    """The values that a start displaced, or the one that took over at an end."""
    row = turn.entry.row
    if case.is_event(row):
        return []
    siblings = [
        entry
        for entry in case.rows(Selection((row.subject_id,), row.relation))
        if entry.row.id != row.id and entry.row.status not in WITHDRAWN
    ]
    if turn.ending:
        successors = {claim.object_id for claim in turn.claims} - {row.object_id}
        return [e for e in siblings if e.row.object_id in successors and e.row.valid_from == row.valid_to]
    ids, replaced = {claim.id for claim in turn.claims}, {claim.replaces for claim in turn.claims}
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
    match = match_facts(case, pair=True) if question.cues or question.words or question.names[1:] else None
    if match is None:
        return None
    if unclear := ambiguity(case, match, match.entries):
        return unclear
    entries = [entry for entry in match.entries if holds(entry.row, EARLIEST, case.now)]
    if not question.names[1:] and not question.words:  # "how long has she lived there?"
        entries = entries[-1:]
    if not entries:
        return _only_known(case, "unknown", match.entries[-3:])
    facts, lengths, lines = case.facts(entries[-MAX_TURNS:]), [], []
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
