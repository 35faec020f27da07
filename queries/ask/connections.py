"""Answer what changed, and how two entities are connected."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from graphmem.model.times import EARLIEST
from graphmem.queries.ask.matching import MAX_LISTED, Case, answered, not_known
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Selection
from graphmem.queries.graph import Connection, Results
from graphmem.queries.graph.changes import changes_in
from graphmem.queries.graph.options import Span
from graphmem.queries.graph.walks import path

PATH_DEPTH = 4
TICK = timedelta(microseconds=1)


def changed(case: Case) -> Answer | None:
    question, say = case.question, case.say
    if question.words or len(question.names) > 1 or any(not named.ids for named in question.names):
        return None
    ids = question.names[0].ids if question.names else ()
    doing = question.cues and not question.cues[-1].wording.noun  # "what did she do" names no relation
    wanted = [
        selection
        for name in (() if doing else question.relations) or [None]
        for selection in ([Selection(ids, name), Selection((), name, ids)] if ids else [Selection((), name)])
    ]
    span = question.period or (EARLIEST, case.now + TICK)
    found = changes_in(case.reader, case.ontology, span, wanted, case.clocks, MAX_LISTED, case.aligned)
    if not found:
        return not_known(say("no_changes"))
    lines = [say.change(change) for change in found]
    facts = list({change.fact.id: change.fact for change in found}.values())
    values = (fact.subject if fact.object_id in ids else fact.object for fact in facts)
    answer = answered("\n".join(lines), facts, values, *(change.cause for change in found))
    return replace(answer, truncated=found.truncated)


def connection(case: Case) -> Answer | None:
    question, say = case.question, case.say
    if len(question.names) != 2 or not all(named.ids for named in question.names):
        return None
    if unclear := next((n for n in question.names if n.is_unclear), None):
        return not_known(say("ambiguous", names=unclear.name))
    ends = question.names[0].ids[0], question.names[1].ids[0]
    moment = case.moment
    heading, found = say("connected"), chains(case, ends, question.period or (moment, moment + TICK))
    if not found and (found := chains(case, ends, (EARLIEST, moment + TICK))):
        heading = say(
            "not_connected_then" if question.period else "was_connected", period=_shared(case, found[0])
        )
    if not found or not found[0].facts:
        text = say("unconnected", a=question.names[0].name, b=question.names[1].name)
        return replace(not_known(text), truncated=found.truncated)
    return _listed_chains(case, heading, found.items[:3], ends)


def _listed_chains(case: Case, heading: str, found: Sequence[Connection], ends: tuple[str, str]) -> Answer:
    """Its values are the entities between the ends, or else the relation that joins them."""
    lines = [case.say.joined(*map(case.say.line, chain.facts)) for chain in found]
    facts = list({fact.id: fact for chain in found for fact in chain.facts}.values())
    between = [
        name
        for fact in facts
        for one, name in ((fact.subject_id, fact.subject), (fact.object_id, fact.object))
        if one not in ends
    ]
    return answered("\n".join([heading, *lines]), facts, between or [fact.relation for fact in facts])


def _shared(case: Case, chain: Connection) -> str:
    """The time in which all the links held, written as the facts that bound it are."""
    first = next((f.valid_from_precision for f in chain.facts if f.valid_from == chain.start), None)
    last = next((f.valid_to_precision for f in chain.facts if f.valid_to == chain.end), None)
    start = case.say.time(chain.start, first) if chain.start else "…"
    return case.say("between", start=start, end=case.say.last(chain.end, last) if chain.end else "…")


def chains(case: Case, ends: tuple[str, str], span: Span) -> Results[Connection]:
    return path(case.reader, case.ontology, ends, case.clocks, span, depth=PATH_DEPTH)
