"""Answer yes or no. "No" needs a fact that says so: silence is not a no."""

from datetime import datetime

from graphmem.model.names import entity_id
from graphmem.model.records import FactRow
from graphmem.queries.ask.matching import MAX_LISTED, Case, Match, answered, match_facts
from graphmem.queries.ask.question import Cue
from graphmem.queries.ask.states import ambiguity, at_the_time, listing
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Selection, holds
from graphmem.queries.graph.changes import WITHDRAWN
from graphmem.replay import Entry


def whether(case: Case) -> Answer | None:
    question = case.question
    if not (question.is_specific or question.synonyms or question.type):
        return None
    match = match_facts(case, pair=True, events=True)
    if match and (unclear := ambiguity(case, match, match.entries)):
        return unclear
    if match and (held := at_the_time(case, match)):
        return _yes_or_no(case, "no" if all(entry.row.object == "0" for entry in held) else "yes", held)
    if against := _against(case, match):
        return _yes_or_no(case, "no", against)
    return match and listing(case, match, [])


def _against(case: Case, match: Match | None) -> list[Entry]:
    """The facts that say no: the same one at another time, another value, or an opposite."""
    question = case.question
    if match is None:
        not_then = []
    elif question.flags & {"starts", "ends"}:
        not_then = _turned_otherwise(case, match)
    else:
        moment = question.period[0] if question.period else case.moment
        not_then = [entry for entry in match.entries if _is_over(case, case.aligned(entry.row), moment)]
    return not_then or _holding_instead(case) or _opposites(case) or _excluding(case)


def _yes_or_no(case: Case, word: str, entries: list[Entry]) -> Answer:
    facts = case.facts(entries[-MAX_LISTED:])
    return answered(case.say.joined(case.say(word), *map(case.say.line, facts)), facts, [word])


def _is_over(case: Case, row: FactRow, moment: datetime) -> bool:
    if row.status in WITHDRAWN:
        return True
    if case.is_event(row):
        return False
    return (
        row.valid_to <= moment if row.valid_to else row.status == "past_undated" and not case.question.period
    )


def _turned_otherwise(case: Case, match: Match) -> list[Entry]:
    """Facts that began on a known day outside the time asked about, or have not ended."""
    question = case.question
    if question.anchor or not question.names[1:]:
        return []
    if "ends" in question.flags:
        return [entry for entry in match.entries if holds(entry.row, case.now)]
    exact = ("instant", "day", "month")
    dated = all(entry.row.valid_from and entry.row.valid_from_precision in exact for entry in match.entries)
    return match.entries if question.period and dated else []


def _holding_instead(case: Case) -> list[Entry]:
    """The value that holds instead of the one asked about, where only one can hold."""
    question = case.question
    if len(question.names) != 2 or question.words or (question.tense and not question.period):
        return []
    focus, other = question.names
    match = match_facts(case.changed(names=[focus]), pair=False)
    if not match or match.backward or len(focus.ids) != 1 or other.type == "place":  # Paris is in France
        return []
    relations = [(entry, case.ontology.relation(entry.row.relation)) for entry in at_the_time(case, match)]
    return [entry for entry, relation in relations if relation.one and relation.object == other.type]


def _opposites(case: Case) -> list[Entry]:
    """Whoever dislikes olives does not like them."""
    question = case.question
    relations = [one for name in question.relations for one in case.ontology.opposites.get(name, ())]
    if not (relations := [one for one in relations if one not in question.relations]):
        return []
    if not (question.names[1:] or question.words) or (question.tense and not question.period):
        return []
    cue = question.cues[-1]
    cues = [Cue(cue.place, cue.wording._replace(relations=tuple(relations)))]
    match = match_facts(case.changed(cues=cues), pair=True)
    return at_the_time(case, match) if match and not ambiguity(case, match, match.entries) else []


def _excluding(case: Case) -> list[Entry]:
    """A value that the ontology lists as ruling out the one asked about: a pescatarian is not vegan."""
    question = case.question
    if not question.names or len(question.names[0].ids) != 1 or question.tense or question.period:
        return []
    asked = entity_id(" ".join([*question.words, *(named.words for named in question.names[1:])]))
    return [
        entry
        for (relation, value), number in case.ontology.exclusive.items()
        if value == asked
        for entry in case.rows(Selection(question.names[0].ids, relation))
        if holds(entry.row, case.now) and entity_id(entry.row.object) != asked
        if case.ontology.exclusive.get((relation, entry.row.object_id)) == number
    ]
