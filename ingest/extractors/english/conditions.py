"""When a matched wording counts, and what kind of claim its auxiliaries and asides make of it."""

from collections.abc import Sequence

from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import CUES, PROFILES, WORDS
from graphmem.ingest.extractors.english.phrases import Phrase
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
        "progressive" in flags and not (predicate.progressive and predicate.chain and not rest) or "progressive" in flags and any(w.low == "am" for w in predicate.chain) and bool(clause.times) and not _is_lasting(clause),
        "steady" in flags and not (predicate.progressive or _is_lasting(clause)),
        "noun" in flags and any(phrase.body[0].low.endswith("ing") for phrase in objects),
        predicate.verb.low == "loving" and not predicate.chain,
        "like" in predicate.verb.forms and (not predicate.subjects and not predicate.chain or any("be" in w.forms for w in predicate.chain)),
        "enjoy" in predicate.verb.forms and (predicate.imperative and not scene.drafts or predicate.progressive and bool(clause.times)),
        predicate.imperative and clause.link in ("and", "or") and not _follows_statement(scene, clause),
        predicate.progressive and not predicate.subjects and not predicate.chain and _follows_stranger(scene, clause),
        "reflexive" in flags and not any(word.low.endswith("self") for word in clause.said),
        "promotion" in flags and predicate.verb.low != "made",
        "weak" in flags and CUES["trip"].within(scene.sentence(clause)) and not any(w.low in ("since", "years", "still") for w in clause.said),
        "lasting" in flags and not (_is_lasting(clause) or clause.asides & {"instead", "again"}),
        "routine" in flags and (predicate.verb.low not in ("go", "goes") or bool(predicate.chain) or _is_errand(objects)),
        "named" in flags and not all(phrase.name for phrase in objects),
        "listed" in flags and not all(phrase.sorts - {"company"} for phrase in objects),
        "allergy" in flags and not scene.says(PROFILES["allergic_to"].topic),
        "for_good" in flags and not clause.cued("for_good"),
        "pets" in flags and not scene.says(WORDS["animal"]),
        "model" in flags and not all(p.determiner in ("a", "an") and p.name is p.head and not p.sorts for p in objects),
        "ours" in flags and any(word.named for word in words[match.start : match.end]),
        "told" in flags and not predicate.subjects and clause.before not in scene.subjects,
        "alone" in flags and not (predicate.subjects or predicate.chain or clause.times or clause.asides or continues) and predicate.verb.low == "quit",
        "known" in flags and "drop" in predicate.verb.forms and any(word.low in ("off", "at", "by") for word in rest[:1]),
        "ongoing" in flags and not (predicate.progressive or "starts" in predicate.marks or predicate.marks & {"ends", "past"} or clause.times) and not all(p.sorts for p in objects),
        _cuts_phrase(objects, rest),
        "lead" in flags and clause.after is None,
        "birth" in flags and "welcome" in predicate.verb.forms and not predicate.subjects,
        "job" in flags and not all(phrase.name for phrase in objects),
    )
    return not any(unmet)


def _cuts_phrase(objects: Sequence[Phrase], rest: Sequence[Word]) -> bool:
    """Whether the object is only the start of what was said: "I enjoy curling up with a book"."""
    if not objects or not rest or objects[-1].name:
        return False
    last = objects[-1].body[-1]
    verbal = last.low.endswith("ing") and last.is_verb
    return last.end + 1 == rest[0].start and (verbal and not rest[0].low in ("in", "at", "with", "on", "since", "for") or rest[0].low in ("like", "of") or not rest[0].is_function and rest[0].tag.startswith("NN"))


def _follows_statement(scene: Scene, clause: Clause) -> bool:
    """Whether "and love it" goes on from "I live in Rome", and not from "I want to relax"."""
    before = clause.before
    if before is None or before.sentence != clause.sentence or scene.drafts_of(before):
        return True
    return before in scene.subjects and not any(word.low == "to" or word.low in WORDS["auxiliary"] for word in before.words[2:])


def _follows_stranger(scene: Scene, clause: Clause) -> bool:
    """Whether the sentence so far is about someone whom we cannot name."""
    before = clause.before
    if before is None or before.sentence != clause.sentence or before in scene.subjects:
        return False
    return any(word.token.dep_ == "nsubj" and word.low != "i" for word in before.words)


def _tells_story(scene: Scene, clause: Clause) -> bool:
    return bool(scene.drafts) or clause.link == "and"


def _is_gerund_subject(predicate: Predicate, rest: Sequence[Word]) -> bool:
    """ "Living in Rome would be nice" is not "living in Rome these days"."""
    bare = not predicate.subjects and not predicate.chain and predicate.verb.low.endswith("ing")
    state = predicate.verb.low in ("living", "working", "being")
    finite = [word for word in rest if word.low in WORDS["auxiliary"] or word.tag in ("VBZ", "VBD")]
    return bare and bool(finite) and not (state and finite[0].tag == "VBZ" and finite[0].low not in ("sounds", "seems"))


def _is_lasting(clause: Clause) -> bool:
    return clause.cued("lasting") and bool(clause.times or clause.asides or len(clause.said) > len(clause.words))


def _is_errand(objects: Sequence[Phrase]) -> bool:
    return any(not phrase.name or phrase.determiner or phrase.sorts - {"school"} for phrase in objects)


def kind_of(draft: Draft, slot: Slot, predicate: Predicate) -> None:
    asides, marks = draft.clause.asides, predicate.marks
    changes = slot.change in ("starts", "ends") or bool(marks & {"starts", "ends"})
    draft.tense = predicate.tense(changes)
    if "stays" in draft.flags and draft.tense == "future":
        draft.tense = "present"
    dropped_have = not predicate.subjects and predicate.verb.low == "had" and draft.clause.cued("ongoing")
    dropped_be = not predicate.subjects and not predicate.chain and predicate.verb.low in WORDS["participle"]
    draft.tense = "present" if dropped_have or (dropped_be and not changes) else draft.tense
    if slot.inverse:
        draft.flags.add("inverse")
    if ("ends" in marks and slot.change != "starts") or slot.change == "ends":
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
