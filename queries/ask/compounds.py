"""Answer questions that are several in one, or that count, by asking the plain ones behind them."""

from collections.abc import Callable
from dataclasses import replace

from graphmem.queries.ask.matching import Case, answered
from graphmem.queries.ask.naming import Named
from graphmem.queries.ask.values import Answer

Answering = Callable[[Case], Answer | None]


def for_each(case: Case, answer_from: Answering) -> Answer | None:
    """ "Where do Maya and Bo live?" Every part must be known, unless one "no" settles it."""
    joined = _joined(case, "and")
    if not joined or any(named.type != joined[0].type for named in joined):
        return None
    answers = [answer_from(_only(case, named, joined)) for named in joined]
    known = [answer for answer in answers if answer and answer.known]
    if case.question.kind == "whether" and (denials := [one for one in known if one.values == ("no",)]):
        return denials[0]
    if len(known) == len(answers):
        return _merged(known, [value for answer in known for value in answer.values])
    if not known:
        return None
    partial = _merged(known, [])
    heading = case.say.joined(case.say("unknown"), case.say("known_instead"))
    return replace(partial, text=f"{heading}\n{partial.text}", known=False)


def choice(case: Case, whether: Answering) -> Answer | None:
    """ "Does Maya live in Berlin or Lisbon?" """
    options = _joined(case, "or")
    answers = [(named, whether(_only(case, named, options))) for named in options]
    chosen = [(named, answer) for named, answer in answers if answer and answer.values == ("yes",)]
    if chosen:
        facts = [fact for _, answer in chosen for fact in answer.facts]
        return answered("\n".join(map(case.say.line, facts)), facts, (named.name for named, _ in chosen))
    denials = [answer for _, answer in answers if answer and answer.values == ("no",)]
    return _merged(denials, ["no"]) if options and len(denials) == len(options) else None


def count(case: Case, what: Answering) -> Answer | None:
    """A number that was stated comes before a count of the facts, which may not be all that there are."""
    question = case.question
    if stated := what(case):
        return stated
    others = {words: meaning for words, meaning in question.synonyms.items() if meaning != "count"}
    listed = what(case.changed(synonyms=others))
    if not listed or not listed.known or all(value.isdigit() for value in listed.values):
        return listed
    if listed.truncated or any(fact.relation not in case.ontology.relations for fact in listed.facts):
        return listed
    main = [fact for fact in listed.facts if question.relations[:1] == (fact.relation,)]
    jobs = "has_role" in question.relations[1:] and main  # a job and its title are one
    number = len({fact.object_id for fact in main}) if jobs else len(listed.values)
    return replace(listed, text=f"{case.say('counted', n=number)}\n{listed.text}", values=(str(number),))


def _joined(case: Case, conjunction: str) -> list[Named]:
    """The first run of names with nothing but the conjunction, or commas, between them."""
    question = case.question
    run: list[Named] = []
    pattern = question.language.markers[conjunction]
    for before, after in zip(question.names, question.names[1:], strict=False):
        between = question.undated[before.place[1] : after.place[0]].strip(" ,，、")
        if pattern.fullmatch(between):
            return [*run, before, after]
        listed = not between and question.undated[before.place[1]] in ",，、"
        run = [*run, before] if listed else []
    return []


def _only(case: Case, kept: Named, run: list[Named]) -> Case:
    """The question, with one name standing where the run of names does."""
    place = run[0].place[0], run[-1].place[1]
    one = replace(kept, place=place, preposition=run[0].preposition, owner=run[-1].owner)
    names = [
        one if named is kept else named for named in case.question.names if named is kept or named not in run
    ]
    return case.changed(names=names)


def _merged(answers: list[Answer], values: list[str]) -> Answer:
    facts = list({fact.id: fact for answer in answers for fact in answer.facts}.values())
    merged = answered("\n".join(dict.fromkeys(answer.text for answer in answers)), facts, values)
    return replace(merged, truncated=any(answer.truncated for answer in answers))
