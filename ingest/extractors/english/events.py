"""Things that someone did at a stated time: "I went to a support group yesterday"."""

from graphmem.ingest.extractors.english.calendar import Calendar
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import WORDS
from graphmem.ingest.extractors.english.predicates import is_past, predicate_at
from graphmem.ingest.extractors.english.references import holders
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.words import Word

_LONGEST_EVENT = 14


def read_events(scene: Scene, calendar: Calendar) -> None:
    for clause in scene.clauses:
        told = any("granted" not in draft.flags for draft in scene.drafts_of(clause))
        if clause.times and clause.asserts and not told and clause not in scene.read:
            scene.drafts += _event(scene, clause, calendar)


def _event(scene: Scene, clause: Clause, calendar: Calendar) -> list[Draft]:
    words = clause.words
    window = next((phrase.start for phrase in calendar.of(clause, "past") if phrase.role == "at"), None)
    at = next((at for at, word in enumerate(words) if _is_past_verb(words, at)), None)
    if window is None or at is None or window.start > calendar.now or WORDS["not_an_event"].ends(words, at):
        return []
    if _lacks_its_object(clause, words[at]):
        return []
    predicate = predicate_at(words, at)
    if (
        predicate is None
        or predicate.marks - {"plain"}
        or any("be" in word.forms for word in predicate.chain)
    ):
        return []
    if any(word.low in ("not", "never") for word in words) or words[at] not in clause.said:
        return []
    if not _says_what(words[at + 1 :]) or any(
        phrase.pronoun in ("you", "they") for phrase in predicate.subjects
    ):
        return []
    doers = [name for phrase in predicate.subjects for name in holders(scene, phrase, "")]
    if not predicate.subjects:
        inherits = clause.before is not None and clause.link != "." and clause.before.has_verb
        doers = scene.subjects.get(clause.before, []) if inherits and clause.before else [scene.speaker]
    rest = [
        word for word in clause.said[clause.said.index(words[at]) :] if word in words or word.low == "back"
    ]
    possessed = next(
        (
            n
            for n, word in enumerate(rest)
            if word.low == "'s" and clause.said[clause.said.index(word) - 1] not in words
        ),
        None,
    )
    text = _description(_shortened(rest[:possessed]))
    doers = [name for name in doers if name.type in ("person", "animal", "organization", "project")]
    return [Draft(doer, "did", text, clause, start=window, end=window) for doer in doers]


def _lacks_its_object(clause: Clause, verb: Word) -> bool:
    """ "A trip we took last year": what was taken is outside the clause."""
    before = clause.before.words[-1:] if clause.before and clause.link in ("", "that") else []
    described = verb.token.dep_ == "relcl" or any(word.tag.startswith("NN") for word in before)
    return bool(before) and described and not any(child.dep_ == "dobj" for child in verb.token.children)


def _is_past_verb(words: list[Word], at: int) -> bool:
    word = words[at]
    helper = word.low in ("had", "did") and at + 1 < len(words) and words[at + 1].tag in ("VBN", "VB")
    return not word.named and not helper and is_past(word) and (word.tag in ("VBD", "VBN") or at < 2)


def _says_what(rest: list[Word]) -> bool:
    """ "Made it" and "had a blast" tell a later reader nothing."""
    empty = WORDS["empty_object"]
    pointing = [word.low in ("it", "one", "that", "this", "them", "these") for word in rest[:1]]
    if any(word.low in ("him", "her") and word.token.dep_ != "poss" for word in rest[:1]):
        return False
    if pointing == [True] and not (
        rest[0].low in ("this", "these") and len(rest) > 1 and not rest[1].is_function
    ):
        return False
    nouns = [
        word for word in rest if not word.is_function and (word.named or word.tag.startswith(("NN", "VB")))
    ]
    return any(not empty.has(word) for word in nouns) and rest[-1].low not in WORDS["auxiliary"]


def _shortened(words: list[Word]) -> list[Word]:
    """Cut a long description before a preposition, so that it does not stop in the middle of a phrase."""
    if len(words) <= _LONGEST_EVENT:
        return words
    cuts = [
        at
        for at in range(2, _LONGEST_EVENT + 1)
        if words[at].low in WORDS["preposition"] and words[at].low != "of"
    ]
    return words[: cuts[-1] if cuts else _LONGEST_EVENT]


def _description(words: list[Word]) -> str:
    particle = [words[-1]] if words[-1].low in ("off", "over") else []
    while (
        words[-1].low in WORDS["preposition"]
        or words[-1].low in WORDS["determiner"]
        or words[-1].low == "together"
    ):
        words = words[:-1]
    words = words + particle
    text = "".join(word.text if word.text.startswith("'") else f" {word.text}" for word in words).strip()
    return text[0].lower() + text[1:]
