"""When a matched wording counts, and what kind of claim its auxiliaries and asides make of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import CUES, PROFILES, WORDS
from graphmem.ingest.extractors.english.phrases import Phrase, phrases
from graphmem.ingest.extractors.english.predicates import Predicate
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.wordings import ANYTHING, HOLDER, Match, Slot
from graphmem.ingest.extractors.english.words import Word

_OWN = ("i", "we", "me", "my", "our")


@dataclass(frozen=True, slots=True)
class Use:
    """A wording, matched in a clause."""

    scene: Scene
    clause: Clause
    words: Sequence[Word]
    match: Match
    predicate: Predicate

    @property
    def flags(self) -> frozenset[str]:
        return self.match.wording.flags

    @property
    def rest(self) -> Sequence[Word]:
        return self.words[self.match.end :]

    @property
    def objects(self) -> list[Phrase]:
        return [phrase for slot, phrase in self.match.fillings if phrase and slot not in (HOLDER, ANYTHING)]

    @property
    def continues(self) -> bool:
        """Whether it goes on about the subject of the clause before it."""
        return self.clause.before in self.scene.subjects and self.clause.link != "."

    @property
    def lasting(self) -> bool:
        return self.clause.cued("lasting") and len(self.clause.said) > len(self.clause.words)

    def is_allowed(self) -> bool:
        flagged = all(_CONDITIONS[flag](self) for flag in self.flags if flag in _CONDITIONS)
        return flagged and not any(misreading(self) for misreading in _MISREADINGS)


def _is_alone(use: Use) -> bool:
    """No object follows, and a bare "quit!" is advice."""
    told = use.predicate.subjects or use.predicate.chain or use.clause.times or use.clause.asides
    advice = use.predicate.verb.low == "quit" and not (told or use.continues)
    return not advice and all(word.low in WORDS["after_intransitive"] for word in use.rest[:1])


def _is_no_trip(use: Use) -> bool:
    long = any(word.low in ("since", "years", "still") for word in use.clause.said)
    return long or not CUES["trip"].within(use.scene.sentence(use.clause))


def _is_routine(use: Use) -> bool:
    """ "Goes to Clemson", but not "is going to the shop"."""
    schools = all(p.name and not p.determiner and not p.sorts - {"school"} for p in use.objects)
    return schools and use.predicate.verb.low in ("go", "goes") and not use.predicate.chain


def _is_progressive(use: Use) -> bool:
    """ "Is seeing Tom", but not "is seeing Tom on Friday"."""
    appointment = use.clause.times and not use.lasting
    return use.predicate.progressive and bool(use.predicate.chain) and not (use.rest or appointment)


def _is_ongoing(use: Use) -> bool:
    phased = use.predicate.progressive or use.predicate.marks & {"starts", "ends", "past"}
    return bool(phased or use.clause.times) or all(phrase.sorts for phrase in use.objects)


def _is_taken_by_another(use: Use) -> bool:
    """ "A lad came and bought the kayak"."""
    subjects, before = use.predicate.subjects, use.clause.before
    if not subjects and before and use.clause.link == "and":
        subjects = tuple(phrase for phrase in phrases(before.words) if phrase.start == 0 and before.has_verb)
    definite = all(p.determiner == "the" or (p.owner and p.owner.pronoun in _OWN) for p in use.objects)
    return definite and bool(subjects) and not any(phrase.pronoun in _OWN for phrase in subjects)


def _has_verdict(use: Use, verdict: str) -> bool:
    """ "Tried golf and hated it"."""
    after = use.clause.after
    judged = after is not None and after.cued(verdict) and not any(word.low == "not" for word in after.words)
    return judged and all(phrase.sorts for phrase in use.objects)


def _is_return(use: Use) -> bool:
    """ "Went back to the shop" is an errand."""
    errand = any(p.determiner == "the" and not p.name and "company" in p.sorts for p in use.objects)
    return "again" in use.clause.asides and (not errand or use.clause.cued("for_good"))


def _is_complete(use: Use) -> bool:
    return all(word.is_function and word.low not in WORDS["possessive"] for word in use.rest[:1])


_CONDITIONS: dict[str, Callable[[Use], bool]] = {
    "accepted": lambda use: use.scene.cued("accepted") and not use.scene.cued("declined"),
    "again": _is_return,
    "allergy": lambda use: use.scene.says(PROFILES["allergic_to"].topic),
    "among_tools": lambda use: any(
        draft.relation == "uses" for draft in use.scene.drafts_of(use.clause.before)
    ),
    "alone": _is_alone,
    "career": lambda use: (
        any(draft.relation == "works_at" for draft in use.scene.drafts)
        and not any("place" in phrase.sorts for phrase in use.objects)
    ),
    "bare": lambda use: not use.rest,
    "definite": lambda use: all(phrase.determiner == "the" for phrase in use.objects),
    "wheels": lambda use: any(draft.relation == "owns" for draft in use.scene.drafts),
    "dated": lambda use: bool(use.clause.times),
    "for_good": lambda use: use.clause.cued("for_good"),
    "indefinite": lambda use: all(phrase.determiner in ("a", "an") for phrase in use.objects),
    "lasting": lambda use: use.lasting or bool(use.clause.asides & {"instead", "again"}),
    "lead": lambda use: use.clause.after is not None,
    "listed": lambda use: all(phrase.sorts - {"company"} for phrase in use.objects),
    "model": lambda use: all(p.determiner in ("a", "an") and not p.sorts for p in use.objects),
    "mutual": _is_complete,
    "named": lambda use: all(phrase.name for phrase in use.objects),
    "nameless": lambda use: not any(word.named for word in use.words[use.match.start :]),
    "negative": lambda use: "negation" in use.predicate.marks,
    "no_names": lambda use: not any(word.named for word in use.scene.words),
    "no_place": lambda use: all(
        phrase.sorts <= {"company", "organization"} and not (phrase.name and phrase.name.guess == "place")
        for phrase in use.objects
    ),
    "noun": lambda use: not any(phrase.body[0].low.endswith("ing") for phrase in use.objects),
    "ongoing": _is_ongoing,
    "ours": lambda use: not any(word.named for word in use.words[use.match.start : use.match.end]),
    "pets": lambda use: use.scene.says(WORDS["animal"]) or use.scene.just_heard(WORDS["animal"]),
    "progressive": _is_progressive,
    "reflexive": lambda use: any(word.low.endswith("self") for word in use.clause.said),
    "replacing": lambda use: any(word.low == "out" for word in use.scene.sentence(use.clause)),
    "routine": _is_routine,
    "state": _is_complete,
    "steady": lambda use: use.predicate.progressive or use.lasting,
    "studying": lambda use: any("learn" in word.forms for word in use.scene.sentence(use.clause)),
    "successor": lambda use: all(phrase.pronoun or phrase.name for phrase in use.predicate.subjects),
    "taken": _is_taken_by_another,
    "then_hated": lambda use: _has_verdict(use, "hated_it"),
    "then_loved": lambda use: _has_verdict(use, "loved_it"),
    "there": lambda use: all(phrase.pronoun in ("there", "here") for phrase in use.objects),
    "told": lambda use: bool(use.predicate.subjects) or use.clause.before in use.scene.subjects,
    "weak": _is_no_trip,
}


def _is_order(use: Use) -> bool:
    """ "Move to the next file", and the second half of "I want to relax and enjoy nature"."""
    scene, before = use.scene, use.clause.before
    if not use.predicate.imperative:
        return False
    if use.clause.link in ("and", "or") and before and before.sentence == use.clause.sentence:
        governed = any(word.low == "to" or word.low in WORDS["auxiliary"] for word in before.words[2:])
        return not scene.drafts_of(before) and (governed or not use.continues)
    if use.predicate.verb.low in ("use", "like", "enjoy"):
        return not (use.continues and scene.drafts)
    return "habit" not in use.flags and not (use.continues and scene.drafts)


def _is_noun_clause(use: Use) -> bool:
    """ "Living in Rome would be nice" is no fact, though "living in Rome is dear" gives one away."""
    predicate = use.predicate
    bare = not predicate.subjects and not predicate.chain and predicate.verb.low.endswith("ing")
    finite = [word for word in use.rest if word.low in WORDS["auxiliary"] or word.tag in ("VBZ", "VBD")]
    if not bare or not finite:
        return False
    state = predicate.verb.low in ("living", "working", "being")
    return not (state and finite[0].tag == "VBZ" and finite[0].low not in ("sounds", "seems"))


def _is_about_a_stranger(use: Use) -> bool:
    """ "The little one is doing great, learning commands"."""
    before, predicate = use.clause.before, use.predicate
    if predicate.subjects or predicate.chain or not predicate.progressive or use.continues:
        return False
    nouns = before.words if before and before.sentence == use.clause.sentence else []
    return any(word.token.dep_ == "nsubj" and word.low != "i" for word in nouns)


def _is_other_sense(use: Use) -> bool:
    """ "A loving home", "they're like family", "enjoying dinner tonight", "dropped the dog off"."""
    verb, chain = use.predicate.verb, use.predicate.chain
    return (
        (verb.low == "loving" and not chain)
        or ("feeling" in use.predicate.marks and not WORDS["state_verb"].has(verb))
        or (
            verb.low in ("love", "like")
            and not use.predicate.subjects
            and not use.continues
            and use.clause.link == "and"
        )
        or (verb.low == "like" and any("be" in word.forms for word in chain))
        or (verb.low == "enjoying" and (not chain or bool(use.clause.times)))
        or ("drop" in verb.forms and any(word.low in ("off", "at", "by") for word in use.rest[:1]))
    )


def _cuts_phrase(use: Use) -> bool:
    """Whether the object is only the start of what was said: "I enjoy curling up with a book"."""
    if not use.objects or use.objects[-1].end < use.match.end or not use.rest or use.objects[-1].name:
        return False
    last, following = use.objects[-1].body[-1], use.rest[0]
    verbal = last.is_verb and last.low.endswith("ing")
    complement = verbal and following.low not in (
        "more",
        "most",
        "best",
        "in",
        "at",
        "with",
        "on",
        "since",
        "for",
    )
    complement |= verbal and following.low in ("with", "on", "for") and not use.objects[-1].sorts
    compound = not following.is_function and following.tag.startswith(
        ("NN", "VBN", "VBD" if following.low in WORDS["same_in_past"] else "NN")
    )
    compound |= following.tag == "VBZ" and not following.is_function and not use.objects[-1].sorts
    return last.end + 1 == following.start and (complement or compound or following.low in ("like", "of"))


_MISREADINGS = (_is_order, _is_noun_clause, _is_about_a_stranger, _is_other_sense, _cuts_phrase)


def _is_arranged(clause: Clause) -> bool:
    """ "It's agreed that we cut over in June": the verb alone could be in the past."""
    return any(other is not None and other.cued("scheduling") for other in (clause, clause.before))


def kind_of(draft: Draft, slot: Slot, predicate: Predicate) -> None:
    asides, marks = draft.clause.asides, predicate.marks
    marks |= {"starts"} if "become" in predicate.verb.forms else set()
    changes = slot.change in ("starts", "ends") or bool(marks & {"starts", "ends"})
    draft.tense = predicate.tense(changes)
    if predicate.verb.low in ("cut", "shut", "set") and not predicate.chain and _is_arranged(draft.clause):
        draft.tense = "future"
    if "stays" in draft.flags and draft.tense == "future":
        draft.tense = "present"
    dropped_have = not predicate.subjects and not changes and draft.clause.cued("ongoing")
    dropped_be = not predicate.subjects and not predicate.chain and predicate.verb.low in WORDS["participle"]
    draft.tense = "present" if dropped_have or (dropped_be and not changes) else draft.tense
    if draft.flags & {"then_hated", "then_loved"}:
        draft.tense = "present"
        draft.flags.add("undated")
    if "again" in asides and draft.kind == "holds" and draft.tense == "present" and draft.clause.times:
        draft.flags.add("returns")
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
    if ("negation" in marks and "feeling" not in marks) or "no_longer" in asides:
        draft.flags.add("negated")
    if any(word.low == "never" for word in predicate.chain):
        draft.flags.add("never")
    if "instead" in asides:
        draft.flags.add("switch")
