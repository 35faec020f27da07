"""What stands before a wording in its clause: the subject, and the auxiliaries that give tense and mood."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import LEAD_INS, WORDS, stems
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at
from graphmem.ingest.extractors.english.scene import Tense
from graphmem.ingest.extractors.english.words import Word

_LONGEST_LEAD = 4
_LEAD_STARTS = frozenset().union(*(terms.firsts for terms in LEAD_INS.values()))


@dataclass(frozen=True, slots=True)
class Predicate:
    verb: Word
    chain: tuple[Word, ...]
    """The words between the subject and the verb."""
    marks: frozenset[str]
    """The groups of `lead_ins` that are among them."""
    subjects: tuple[Phrase, ...]
    """Empty where the speaker dropped the subject."""

    @property
    def progressive(self) -> bool:
        return self.verb.low.endswith("ing") and "starts" not in self.marks and "ends" not in self.marks

    @property
    def perfect(self) -> bool:
        first = (*self.chain, self.verb)[0]
        return first.low == "been" or (bool(self.chain) and first.low in ("have", "has"))

    @property
    def imperative(self) -> bool:
        """Whether a bare verb opens the clause, as in an order."""
        first = next(word for word in (*self.chain, self.verb) if word.low not in ("not", "never"))
        plain = first.low in stems(first.low, "verb") and not is_past(first) and first.low != "am"
        return not self.subjects and plain and first.end > first.start

    def tense(self, changes: bool) -> Tense:
        first = next(word for word in (*self.chain, self.verb) if word.low not in ("not", "never"))
        if "future" in self.marks or ("decided" in self.marks and changes):
            return "future"
        if self.perfect:
            return "past" if changes else "present"
        if "past" in self.marks or (is_past(first) and not (first.low == "got" and not changes)):
            return "past"
        passive = bool(self.chain) and is_past(self.verb)
        return "future" if changes and not (passive or "be" in self.verb.forms) else "present"


def is_past(word: Word) -> bool:
    if word.low in WORDS["same_in_past"]:
        return True
    inflected = any(stem != word.low for stem in stems(word.low, "verb")) or word.low.endswith("ed")
    return (
        inflected and word.low not in ("am", "are", "been", "feed") and not word.low.endswith(("ing", "s"))
    ) or (word.low == "was")


def tense_around(clause: Clause, otherwise: Tense) -> Tense:
    """ "My last day was Friday" and "my last day is set for Friday" mean different Fridays."""
    verbs = [word for word in clause.words if word.is_verb]
    if any(word.low in ("will", "going") for word in verbs):
        return "future"
    arranged = bool(verbs) and verbs[0].low in ("is", "are") and clause.cued("scheduling")
    return "future" if arranged else "past" if any(map(is_past, verbs)) else otherwise


def predicate_at(words: Sequence[Word], at: int) -> Predicate | None:
    """None if something else governs the verb, as "want to" does."""
    start, marks = at, set[str]()
    while found := _lead_in(words, start):
        start = found[0]
        marks.add(found[1])
    if "future" in marks and any(word.low in ("was", "were") for word in words[start:at]):
        return None  # "was going to"
    if "feeling" in marks and not words[at].low.endswith("ing"):
        return None
    subjects = _subjects(words, start, words[at])
    if subjects is None:
        return None
    return Predicate(words[at], tuple(words[start:at]), frozenset(marks), subjects)


def _lead_in(words: Sequence[Word], end: int) -> tuple[int, str] | None:
    for start in range(max(0, end - _LONGEST_LEAD), end):
        if words[start].named or _LEAD_STARTS.isdisjoint(words[start].forms):
            continue
        for mark, terms in LEAD_INS.items():
            if end in terms.ends(words, start):
                return start, mark
    return None


def _subjects(words: Sequence[Word], end: int, verb: Word) -> tuple[Phrase, ...] | None:
    if end == 0:
        return ()
    head = words[:end]
    for start in range(end):
        found = _subjects_from(head, start)
        if found and (start == 0 or _may_precede_subject(head[:start], found[0], verb)):
            return found
    return None


def _subjects_from(words: Sequence[Word], at: int) -> tuple[Phrase, ...] | None:
    """One phrase, or two joined by "and", and any prepositional phrase that describes it."""
    first = phrase_at(words, at)
    if first is None:
        return None
    rest = words[first.end :]
    if not rest or (len(rest) == 1 and rest[0].low in ("here", "there", "who", "that")):
        return (first,)
    second = phrase_at(words, first.end + 1)
    if second is None or second.end < len(words):
        return None
    if rest[0].low == "and":
        return first, second
    return (first,) if rest[0].low in ("from", "at", "in", "of", "on", "for") and not first.pronoun else None


def _may_precede_subject(before: Sequence[Word], subject: Phrase, verb: Word) -> bool:
    if before[-1].low in WORDS["preposition"] or before[-1].low in WORDS["modal"]:
        return False
    if (subject.pronoun or "") in WORDS["nominative"]:
        return before[-1].low not in WORDS["auxiliary"]
    parsed = any(word.token.dep_.startswith("nsubj") for word in subject.body)
    return not any(word.is_verb for word in before) and (parsed or subject.name is not None)
