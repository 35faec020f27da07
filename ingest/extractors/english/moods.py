"""Judge which clauses assert nothing: questions, suppositions, jokes and make-believe."""

from itertools import groupby

from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import CUES, WORDS
from graphmem.ingest.extractors.english.words import Word


def mark_moods(clauses: list[Clause], pretending: bool) -> None:
    for _, group in groupby(clauses, key=lambda clause: clause.sentence):
        sentence = list(group)
        _mark_questions(sentence, sentence[0].asked)
        _mark_unreal(sentence)
    _mark_make_believe(clauses, pretending)


def _mark_questions(clauses: list[Clause], asked: bool) -> None:
    ending = [word.low for word in clauses[-1].words]
    tag = len(ending) == 2 and ending[0] in WORDS["auxiliary"] and ending[1] in WORDS["subject"]
    verbless = not any(word.is_verb or word.low in ("i", "my") for clause in clauses for word in clause.words)
    for at, clause in enumerate(clauses):
        words = clause.words
        inverted = len(words) > 1 and words[0].low in WORDS["auxiliary"] and _is_inverted(words, asked)
        relative = at > 0 and bool(words) and words[0].low in ("who", "which") and not asked
        relative |= (
            at > 0
            and not asked
            and len(words) > 2
            and words[0].low in ("when", "where")
            and words[1].low not in WORDS["auxiliary"]
        )
        wh = bool(words) and words[0].low in WORDS["wh"] and not relative
        own = bool(words) and words[0].low in ("i", "we", "my", "our") and at > 0 and clause.link != "or"
        follows = at > 0 and clauses[at - 1].question and clause.link in ("", "or", "and", "that")
        told = at > 0 and clauses[at - 1].cued("telling")
        reason = clause.link in WORDS["because"] and not any(word.low == "you" for word in words[:1])
        last = asked and at == len(clauses) - 1 and not (own or reason)
        last |= asked and (
            (tag and at == len(clauses) - 2 and not clause.has_verb)
            or (verbless and (ending == ["please"] or "you" in ending))
        )
        last |= asked and at == 0 and clause.said[0].low in ("any", "anything", "anyone")
        tagged = clause.said[-1].low in ("right", "yeah") or (asked and at + 1 < len(clauses))
        checking = tagged and bool(words) and words[0].low == "you"
        told |= clause.said[0].low == "why" and not wh
        clause.question = inverted or wh or checking or ((last or (follows and not own)) and not told)


def _is_inverted(words: list[Word], asked: bool) -> bool:
    subject = words[2] if words[1].low == "not" and len(words) > 2 else words[1]
    if subject.low == "it" and words[0].low in ("had", "have", "did"):  # "had it for years"
        return asked
    return subject.low in WORDS["subject"] or (asked and words[0].low not in ("been", "am"))


def _mark_unreal(clauses: list[Clause]) -> None:
    conditional = False
    for at, clause in enumerate(clauses):
        supposed = clause.link in WORDS["condition"] and not clause.cued("courtesy")
        conditional |= supposed
        governed = at > 0 and clause.link in ("", "that", "like") and _governs(clauses[at - 1])
        carried = at > 0 and clauses[at - 1].unreal and clause.link in ("", "and", "or", "that", "where")
        carried = carried and not clause.asides & {"now", "still"}
        carried |= (
            at > 0 and clause.link in ("before", "until", "once", "when") and _is_modal(clauses[at - 1])
        )
        promised = conditional and any(word.low in ("will", "going") for word in clause.words)
        clause.unreal = supposed or governed or carried or promised or "hedge" in clause.asides
        clause.unreal |= _is_mock_conclusion(clause, clauses[:at]) or clause.cued("figure_of_speech")
        clause.unreal |= clause.link in ("when", "once") and _is_still_to_come(
            clause, clauses[at + 1 : at + 2]
        )
    if len(clauses) > 1 and clauses[-1].link in ("if", "unless") and clauses[-1].unreal:
        clauses[-2].unreal |= any(word.low in ("will", "going") for word in clauses[-2].words)


def _is_still_to_come(clause: Clause, following: list[Clause]) -> bool:
    """ "When I'm a doctor I'll buy one"."""
    return not clause.times and any(
        word.low in ("will", "going") for other in following for word in other.words
    )


def _is_modal(clause: Clause) -> bool:
    return any(word.low in ("would", "could", "might") for word in clause.words)


def _is_mock_conclusion(clause: Clause, earlier: list[Clause]) -> bool:
    """ "Ate one salad, so I guess I'm vegan now"."""
    lead = earlier[-1] if earlier and clause.link == "" and len(earlier[-1].said) < 4 else clause
    being = any(word.low in ("am", "are") for word in clause.words[:2]) and not clause.times
    being |= "now" in clause.asides and any(word.low == "basically" for word in (*lead.said, *clause.said))
    return lead.link == "so" and being and CUES["mock_conclusion"].within([*lead.said, *clause.said])


def _governs(clause: Clause) -> bool:
    """Whether the clause ends in words such as "I wish", which take the truth out of what follows."""
    if clause.cued("telling"):
        return False
    negated = any(word.low in ("not", "never") for word in clause.words[-3:])
    return (
        negated
        or clause.question
        or [word.low for word in clause.said] == ["say"]
        or CUES["supposing"].within(clause.said[-3:])
    )


def _mark_make_believe(clauses: list[Clause], pretending: bool) -> None:
    for clause in clauses:
        pretending = (pretending or clause.cued("make_believe")) and not clause.cued("in_earnest")
        clause.unreal |= pretending
        if clause.cued("joke"):
            opens = clause.before is not None and clause.before.sentence != clause.sentence
            _unsay(clause, clause.sentence - (opens and len(clause.words) < 3))


def _unsay(joke: Clause, first_sentence: int) -> None:
    clause: Clause | None = joke
    while clause and clause.sentence >= first_sentence and (clause is joke or not clause.unreal):
        clause.unreal = True
        clause = clause.before
    if joke.after and joke.after.link == "":
        joke.after.unreal |= joke.cued("irony")
