"""Choose how the graph answers each kind of question."""

from collections.abc import Callable

from graphmem.queries.ask import compounds, connections, mentions, states, transitions, yes_no
from graphmem.queries.ask.colleagues import colleagues, role_holder
from graphmem.queries.ask.event_facts import from_events
from graphmem.queries.ask.matching import Case
from graphmem.queries.ask.values import Answer, Kind


def from_the_graph(case: Case) -> Answer | None:
    return _BY_KIND[case.question.kind](case)


def _what(case: Case) -> Answer | None:
    if "count" in case.question.synonyms.values():
        return compounds.count(case, _which)
    return _which(case)


def _which(case: Case) -> Answer | None:
    if "colleagues" in case.question.flags:
        return colleagues(case)
    return (
        compounds.for_each(case, states.what) or states.what(case) or role_holder(case) or from_events(case)
    )


def _whether(case: Case) -> Answer | None:
    if "colleagues" in case.question.flags:
        return colleagues(case)
    whether = yes_no.whether
    return compounds.choice(case, whether) or compounds.for_each(case, whether) or whether(case)


def _about(case: Case) -> Answer | None:
    if "colleagues" in case.question.flags:
        return colleagues(case)
    return states.name(case) if "name" in case.question.flags else states.about(case)


def _how(case: Case) -> Answer | None:
    """ "How do I run the tests?" may ask for an attribute of the project. No other open question does."""
    question = case.question
    if "method" not in question.flags or not question.has_terms:
        return None
    names = [named for named in question.names if named.pronoun not in ("i", "we")]
    answer = states.what(case.changed(names=names, kind="what"))
    settings = answer and all(fact.relation not in case.ontology.relations for fact in answer.facts)
    return answer if settings else None


_BY_KIND: dict[Kind, Callable[[Case], Answer | None]] = {
    "what": _what,
    "whether": _whether,
    "about": _about,
    "when": transitions.transition,
    "why": transitions.transition,
    "origin": transitions.transition,
    "how_long": transitions.how_long,
    "changes": connections.changed,
    "connection": connections.connection,
    "mentions": mentions.mentioned,
    "open": _how,
}
