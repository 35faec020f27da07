"""When a matched wording counts, and what kind of claim its auxiliaries and asides make of it."""

from collections.abc import Sequence

from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import CUES, WORDS
from graphmem.ingest.extractors.english.predicates import Predicate
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.wordings import Match, Slot
from graphmem.ingest.extractors.english.words import Word


def allows(scene: Scene, clause: Clause, words: Sequence[Word], match: Match, predicate: Predicate) -> bool:
    """Check the conditions that the wording's flags name."""
    flags, rest = match.wording.flags, words[match.end :]
    objects = [phrase for _, phrase in match.fillings if phrase]
    continues = clause.before is not None and clause.before in scene.subjects and clause.link != "."
    unmet = (
        predicate.imperative and "habit" not in flags and not (continues and _tells_story(scene, clause)),
        predicate.imperative and "use" in predicate.verb.forms and not continues,
        _is_gerund_subject(predicate, rest),
        "alone" in flags and bool(rest) and rest[0].low not in WORDS["after_intransitive"],
        "mutual" in flags and bool(rest) and not rest[0].is_function,
        "state" in flags and bool(rest) and not rest[0].is_function,
        "again" in flags and "again" not in clause.asides,
        "progressive" in flags and not predicate.verb.low.endswith("ing") and "see" in predicate.verb.forms,
        "article" in flags and not all(phrase.determiner in ("a", "an") and phrase.name for phrase in objects),
        "reflexive" in flags and not any(word.low.endswith("self") for word in clause.said),
        "promotion" in flags and predicate.verb.low != "made",
        "weak" in flags and CUES["trip"].within(scene.sentence(clause)) and not _is_lasting(clause),
        "lead" in flags and clause.after is None,
        "birth" in flags and "welcome" in predicate.verb.forms and not predicate.subjects,
        "job" in flags and not all(phrase.name for phrase in objects),
    )
    return not any(unmet)


def _tells_story(scene: Scene, clause: Clause) -> bool:
    return bool(scene.drafts) or clause.link == "and"


def _is_gerund_subject(predicate: Predicate, rest: Sequence[Word]) -> bool:
    """ "Living in Rome would be nice" is not "living in Rome these days"."""
    bare = not predicate.subjects and not predicate.chain and predicate.verb.low.endswith("ing")
    return bare and any(word.low in WORDS["auxiliary"] or word.tag in ("VBZ", "VBD") for word in rest)


def _is_lasting(clause: Clause) -> bool:
    return "still" in clause.asides or any(word.low in ("since", "years", "year") for word in clause.said)


def kind_of(draft: Draft, slot: Slot, predicate: Predicate) -> None:
    asides, marks = draft.clause.asides, predicate.marks
    changes = slot.change in ("starts", "ends") or bool(marks & {"starts", "ends"})
    draft.tense = predicate.tense(changes)
    if "ends" in marks or slot.change == "ends":
        draft.kind = "ends"
    elif changes or draft.tense == "future":
        draft.kind = "starts"
    if slot.change == "past" or "past" in marks or ("formerly" in asides and draft.kind == "holds"):
        draft.tense = "past"
        draft.flags.add("used_to")
    if predicate.perfect:
        draft.flags.add("perfect")
    if "decided" in marks:
        draft.flags.add("decided")
    if "negation" in marks or "no_longer" in asides:
        draft.flags.add("negated")
    if any(word.low == "never" for word in predicate.chain):
        draft.flags.add("never")
    if "instead" in asides:
        draft.flags.add("switch")
