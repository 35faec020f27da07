"""Answer what, where and who, from the facts that held at the time asked about."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from graphmem.model.names import fold
from graphmem.model.records import FactRow, Mention, MessageRow
from graphmem.model.times import EARLIEST, LATEST
from graphmem.queries.ask.matching import (
    MAX_LISTED,
    Case,
    Match,
    answered,
    match_facts,
    not_known,
    not_withdrawn,
)
from graphmem.queries.ask.naming import RECENT_MESSAGES
from graphmem.queries.ask.passages import sentence_with, told
from graphmem.queries.ask.phrasing import has_stated_start
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Selection, holds, in_time_order
from graphmem.replay import Entry
from graphmem.stores.base import Range


def what(case: Case) -> Answer | None:
    match = match_facts(case, pair=False)
    return match and listing(case, match, at_the_time(case, match))


def about(case: Case) -> Answer | None:
    if len(case.question.names) != 1 or not (focus := case.question.names[0]).ids:
        return None
    ends = Selection(object_ids=focus.ids), Selection(focus.ids)
    found = {entry.row.id: entry for wanted in ends for entry in case.rows(wanted)}
    match = Match(focus, False, in_time_order(e for e in found.values() if not case.is_event(e.row)))
    answer = listing(case, match, at_the_time(case, match)) if match.entries else None
    if answer and answer.known:
        far = (fact.object if fact.subject_id in focus.ids else fact.subject for fact in answer.facts)
        return replace(answer, values=tuple(dict.fromkeys(far)))
    return answer


def name(case: Case) -> Answer | None:
    """ "What is my name?" A speaker who is known only as "user" has not given one."""
    if len(case.question.names) != 1 or len((focus := case.question.names[0]).ids) != 1:
        return None
    said = case.reader.page(Mention, Range("time", limit=1), entity_id=focus.ids[0])
    recent = case.reader.page(MessageRow, Range("position", limit=RECENT_MESSAGES, descending=True))
    rows = case.reader.find(MessageRow, *({"id": one.message_id} for one in said if not one.recorded_to))
    message = next(
        (row for row in [*rows, *recent] if focus.name in row.text or row.speaker == focus.name), None
    )
    if (
        message is None
        or fold(focus.name) == message.role
        or case.question.language.pronouns["i"].fullmatch(focus.name)
    ):
        return None
    quote = told(message, sentence_with(message.text, focus.name))
    return answered(case.say("named", name=focus.name), (), [focus.name], quote)


def ambiguity(case: Case, match: Match, entries: list[Entry]) -> Answer | None:
    """An "I don't know who is meant" if a pronoun or a name fits several people; else None."""
    if not match.focus.ambiguous and match.focus.pronoun not in ("i", "they"):
        return None
    rows = [entry.row for entry in entries]
    near = dict((r.object_id, r.object) if match.backward else (r.subject_id, r.subject) for r in rows)
    if len(near) > 1 or match.focus.ambiguous:
        names = match.focus.name if match.focus.ambiguous else case.say.listed(sorted(near.values())[:10])
        return not_known(case.say("ambiguous", names=names))
    return None


def at_the_time(case: Case, match: Match) -> list[Entry]:
    """The matched facts that held at the time that the question asks about."""
    question, entries = case.question, not_withdrawn(match.entries)
    if question.anchor:
        return _by_anchor(case, match, entries)
    if question.flags & {"starts", "ends"}:
        return _at_one_end(case, _starting_or_ending(case, entries))
    if question.period:
        return _at_one_end(
            case, [entry for entry in entries if holds(case.aligned(entry.row), *question.period)]
        )
    return _by_tense(case, entries)


def _by_tense(case: Case, entries: list[Entry]) -> list[Entry]:
    """For a question with no date: its tense, and words such as "previous" and "first", set the time."""
    question = case.question
    begun = [entry for entry in entries if (entry.row.valid_from or EARLIEST) <= case.moment]
    if question.flags & {"previous", "former"}:
        over = [entry for entry in begun if not holds(entry.row, case.moment)]
        return _latest_to_end(case, over) if "previous" in question.flags else over
    if question.flags & {"first", "last"}:
        return _at_one_end(case, begun)
    if question.tense == "future":
        return [entry for entry in entries if entry not in begun]
    if question.tense == "past" or "timeline" in question.flags:
        return begun
    return case.holding(entries)


def _main(case: Case, entries: list[Entry]) -> list[Entry]:
    """Of a job, the employer rather than the title."""
    return [entry for entry in entries if case.question.relations[:1] == (entry.row.relation,)] or entries


def _at_one_end(case: Case, entries: list[Entry]) -> list[Entry]:
    """The first or the last, if that is asked for, with any that tie."""
    flags = case.question.flags
    if not entries or not flags & {"first", "last"}:
        return entries
    return _tied_for(
        min if "first" in flags else max,
        _main(case, entries),
        lambda row: (row.valid_to if "ends" in flags else row.valid_from) or EARLIEST,
    )


def _latest_to_end(case: Case, over: list[Entry]) -> list[Entry]:
    """Those with no known end count only if all are so, since they cannot be put in order."""
    latest = max((entry.row.valid_to or EARLIEST for entry in _main(case, over)), default=None)
    return [entry for entry in over if (entry.row.valid_to or EARLIEST) == latest]


def _starting_or_ending(case: Case, entries: list[Entry]) -> list[Entry]:
    """ "Who joined Acme last year" asks for starts, not for everyone who was there."""
    question = case.question
    start, end = question.period or (
        (case.now, LATEST) if question.tense == "future" else (EARLIEST, case.now)
    )
    rows = [(entry, case.aligned(entry.row)) for entry in entries]
    if "ends" in question.flags:
        return [entry for entry, row in rows if row.valid_to and start <= row.valid_to < end]
    begun = case.facts([entry for entry, row in rows if row.valid_from and start <= row.valid_from < end])
    dated = {fact.id for fact in begun if has_stated_start(fact)}
    return [entry for entry in entries if entry.row.id in dated]


def _by_anchor(case: Case, match: Match, entries: list[Entry]) -> list[Entry]:
    assert case.question.anchor
    side, named = case.question.anchor
    if match.backward:
        return _by_arrival(case, entries)
    found = []
    for subject in dict.fromkeys(entry.row.subject_id for entry in entries):
        own = [entry for entry in entries if entry.row.subject_id == subject]
        anchors = [e for e in own if e.row.object_id in named.ids] or case.rows(
            Selection((subject,), None, named.ids)
        )
        rows = [entry.row for entry in not_withdrawn(anchors)]
        if rows:
            found += _beside(side, rows[0] if side == "before" else rows[-1], own)
    return found


def _by_arrival(case: Case, entries: list[Entry]) -> list[Entry]:
    """ "Who joined Acme after Bo?" """
    assert case.question.anchor
    side, named = case.question.anchor
    if case.question.kind != "what" or side == "while" or "starts" not in case.question.flags:
        return []
    starts = [
        (e, e.row.valid_from) for e in entries if e.row.valid_from and e.row.valid_from_precision != "unknown"
    ]
    own = next((start for entry, start in starts if entry.row.subject_id in named.ids), None)
    return [entry for entry, start in starts if own and (start < own if side == "before" else start > own)]


def _beside(side: str, anchor: FactRow, entries: list[Entry]) -> list[Entry]:
    """The values just before or after the anchor's period, or in it."""
    others = [entry for entry in entries if entry.row.id != anchor.id]
    start, end = anchor.valid_from, anchor.valid_to
    if side == "after":
        return _just_after(end, others) if end else []
    if start is None:
        return []
    if side == "while":
        return [entry for entry in others if holds(entry.row, start, end or LATEST)]
    # A past fact with no dates can only have come before one that is still open.
    return _just_before(start, others) or ([] if end else list(filter(_is_undated, others)))


def _just_before(start: datetime, entries: list[Entry]) -> list[Entry]:
    earlier = [
        e
        for e in entries
        if (e.row.valid_from or e.row.valid_to or LATEST) <= start and e.row.valid_from != start
    ]
    return _tied_for(max, earlier, lambda row: min(row.valid_to or start, start))


def _just_after(end: datetime, entries: list[Entry]) -> list[Entry]:
    later = [entry for entry in entries if entry.row.valid_from and (entry.row.valid_to or LATEST) > end]
    return _tied_for(min, later, lambda row: max(row.valid_from or end, end))


def _tied_for(
    pick: Callable[[list[datetime]], datetime], entries: list[Entry], time_of: Callable[[FactRow], datetime]
) -> list[Entry]:
    """The entries whose time is the earliest, or the latest."""
    best = pick([time_of(entry.row) for entry in entries]) if entries else None
    return [entry for entry in entries if time_of(entry.row) == best]


def _is_undated(entry: Entry) -> bool:
    return entry.row.valid_from is None and entry.row.valid_to is None


def listing(case: Case, match: Match, entries: list[Entry]) -> Answer:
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
        lines = [say("believed", time=say.time(known_at)), *map(replace(say, now=known_at).line, facts)]
        lines += _hindsight(case, entries[-MAX_LISTED:])
    else:
        lines = list(map(say.line, facts))
    answer = answered("\n".join(lines), facts, map(match.far_name, facts))
    return replace(answer, truncated=len(entries) > MAX_LISTED)


def _hindsight(case: Case, believed: list[Entry]) -> list[str]:
    """What is now held about the same time and after, where that differs from what was believed."""
    today = case.changed(known_at=None)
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
