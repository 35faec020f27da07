"""Cut a message into clauses.

The parse says where subjects begin. Commas and conjunctions cut too, because the parser loses its way
in run-on chat; a piece that is left without a verb continues the clause before it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from graphmem.ingest.extractors.english.lexicon import ASIDES, CUES, WORDS
from graphmem.ingest.extractors.english.words import STOPS, Word

Span = tuple[int, int]

_LONGEST_CLAUSE = 50
_BREAKS = frozenset(",;:()-/=")
_ASIDE_STARTS = frozenset().union(*(terms.firsts for terms in ASIDES.values()))


@dataclass(slots=True, eq=False)
class Clause:
    words: list[Word]
    """Its backbone: without times, and without asides such as "actually"."""
    said: list[Word]
    link: str
    """The conjunction or mark that opened it: empty in a run-on, and "." at the start of a sentence."""
    sentence: int
    times: list[Span] = field(default_factory=list)
    asides: set[str] = field(default_factory=set)
    """The groups of the asides that were taken out."""
    asked: bool = False
    """Its sentence ends in a question mark."""
    question: bool = False
    unreal: bool = False
    before: "Clause | None" = None
    after: "Clause | None" = None

    @property
    def span(self) -> Span:
        return self.said[0].start, self.said[-1].end

    @property
    def asserts(self) -> bool:
        return not (self.question or self.unreal)

    @property
    def has_verb(self) -> bool:
        return any(word.is_verb for word in self.words)

    def cued(self, cue: str) -> bool:
        return CUES[cue].within(self.said)


def split(words: list[Word], times: Sequence[Span]) -> list[Clause]:
    timed = _timed(words, times)
    clauses: list[Clause] = []
    for number, (sentence, asked) in enumerate(_sentences(words, timed)):
        pieces = _pieces(_join_appositions(sentence), timed)
        found = _absorb([_clause(said, link, number, timed) for link, said in pieces])
        for clause in found:
            clause.asked = asked
        clauses += found
    for before, after in pairwise(clauses):
        before.after, after.before = after, before
    return clauses


def _timed(words: list[Word], times: Sequence[Span]) -> dict[Word, Span]:
    covered = {offset: span for span in times for offset in range(*span)}
    inside = (word for word in words if word.start in covered and word.end - 1 in covered)
    return {word: covered[word.start] for word in inside}


def _sentences(words: list[Word], timed: dict[Word, Span]) -> Iterator[tuple[list[Word], bool]]:
    sentence: list[Word] = []
    for word in words:
        if word.low not in STOPS or word in timed:
            if word.low not in ('"', "`", "*", "'"):
                sentence.append(word)
        elif sentence:
            yield sentence, word.low == "?"
            sentence = []
    if sentence:
        yield sentence, False


def _join_appositions(words: list[Word]) -> list[Word]:
    """Write "my sister, Ana," and "a cat called Miso" as "my sister Ana" and "a cat Miso"."""
    dropped: set[int] = set()
    animals = {end for _, end in WORDS["animal"].spans(words)}
    for at, word in enumerate(words[:-2]):
        if at + 1 in animals and words[at + 1].low in ("named", "called"):  # "a Shiba called Momo"
            word.named = False
        if (
            word.text.istitle()
            and not word.is_function
            and words[at + 1].low == "the"
            and at + 3 in animals
            and not word.is_verb
        ):
            word.named, word.sorts = True, frozenset(["animal"])  # "Tofu the corgi"
            dropped |= {at + 1, at + 2}
        if word.low in WORDS["somebody"] and words[at + 1].low in ("named", "called"):
            words[at + 2].named |= not words[at + 2].is_function
            words[at + 2].sorts |= {"first_name"}
            lead = [n for n in range(max(0, at - 3), at) if words[n].low in ("a", "an", "this", "some")]
            dropped |= set(range(lead[-1] if lead else at, at + 2))
            continue
        if word.named or not (
            at + 1 in animals
            or WORDS["tie"].has(word)
            or WORDS["project"].has(word)
            or (at > 0 and words[at - 1].low in WORDS["possessive"] and word.low in WORDS["job"])
            or word.low in ("company", "startup", "firm", "employer")
        ):
            continue
        link = at + 1 + (words[at + 1].low == "," and words[at + 2].low in ("named", "called"))
        if link + 1 >= len(words):
            continue
        name, after = words[link + 1], words[link + 2 : link + 4]
        if words[link].low in ("named", "called", "codenamed") and not name.is_function:
            name.named = True
        elif not (name.named and words[link].low in (",", "(", ":", "-")) or (after and after[0].is_verb):
            continue
        dropped |= set(range(at + 1, link + 1))
        opening = not any(other.is_verb for other in takewhile(lambda w: not w.is_mark, words[at::-1]))
        if (
            opening
            and len(after) == 2
            and after[0].low in (",", ")")
            and after[1].tag in ("VBZ", "VBD", "RB", "MD")
        ):
            dropped.add(link + 2)
    return [word for at, word in enumerate(words) if at not in dropped]


def _pieces(words: list[Word], timed: dict[Word, Span]) -> Iterator[tuple[str, list[Word]]]:
    subjects = {word.token.left_edge.idx for word in words if _is_subject(word)}
    link, piece = ".", list[Word]()
    for at, word in enumerate(words):
        if word in timed:
            piece.append(word)
        elif word.low in (":", "=") and _is_label([other for other in piece if other not in timed]):
            piece.append(word.saying("is", "VBZ"))
        elif _is_link(words, at, piece, timed):
            if piece:
                yield link, piece
            if piece or (not word.is_mark and link not in WORDS["condition"]):
                link = word.low
            piece = []
        elif piece and (_opens_clause(words, at, piece, subjects) or len(piece) >= _LONGEST_CLAUSE):
            yield link, piece
            link, piece = "", [word]
        else:
            piece.append(word)
    if piece:
        yield link, piece


def _is_subject(word: Word) -> bool:
    """Of a finite verb, so not the "me" of "they made me manager"."""
    verb = word.token.head
    finite = verb.tag_ in ("VBZ", "VBD", "VBP") or any(child.dep_[:3] == "aux" for child in verb.children)
    return word.token.dep_.startswith("nsubj") and finite and word.low not in ("me", "him", "us", "them")


def _is_label(piece: list[Word]) -> bool:
    """ "New manager: Ritu" reads as "new manager is Ritu"."""
    if len(piece) > 2 and piece[-1].named and piece[-2].low in ("at", "for", "of"):
        piece = piece[:-2]
    return (
        0 < len(piece) < 4
        and WORDS["label"].has(piece[-1])
        and not any(w.is_function and w.low not in WORDS["possessive"] for w in piece)
    )


def _is_link(words: list[Word], at: int, piece: list[Word], timed: dict[Word, Span]) -> bool:
    word, after = words[at], words[at + 1 : at + 5]
    if word.named or not after:
        return word.is_mark
    if word.low == "and":
        return not _joins_subjects([w for w in piece if w not in timed], after)
    if word.low in WORDS["link_before_subject"]:
        if word.low == "that" and words[at - 1].low in ("make", "scratch", "strike"):
            return False
        if word.low == "that" and after[0] in timed:
            return any(other.low in WORDS["nominative"] for other in words[at + 2 : at + 7])
        if "that" in (word.low, after[0].low) and {word.low, after[0].low, words[at - 1].low} & {
            "before",
            "after",
        }:
            return False
        return after[0].low in WORDS["subject"] or after[0].token.dep_ in ("nsubj", "poss", "nsubjpass")
    if word.low == "so":
        if [other.low for other in after[:2]] in (["that", "is"], ["that", "was"], ["that", "means"]):
            return True
        return not piece or not (
            after[0].tag == "JJ" or after[0].low in ("much", "many", "far", "long", "that")
        )
    if (
        word.low == "then"
        and piece
        and piece[-1].low in ("until", "since", "back", "by", "till", "from", "before", "to")
    ):
        return False
    return word.low in _BREAKS or word.low in WORDS["link"] or word.low in WORDS["condition"]


def _joins_subjects(piece: list[Word], after: list[Word]) -> bool:
    """Whether this "and" is the one in "Ines and I broke up"."""
    if len(piece) > 1 and piece[-1].low == "you" and piece[-2].low in WORDS["auxiliary"]:
        return after[0].named
    if not piece or any(word.is_verb or word.low in WORDS["preposition"] for word in piece):
        return False
    piece[-1].named |= (
        len(piece) == 1
        and piece[0].text.istitle()
        and after[0].low == "i"
        and not piece[0].is_function
        and not WORDS["tie"].has(piece[0])
    )
    one = piece[-1].named or piece[-1].low in ("me", "i", "he", "she") or WORDS["tie"].has(piece[-1])
    other = after[0].named or after[0].low in ("i", "me", "my", "his", "her")
    return one and other and any(word.is_verb for word in takewhile(lambda word: not word.is_mark, after[1:]))


def _opens_clause(words: list[Word], at: int, piece: list[Word], subjects: set[int]) -> bool:
    word, before = words[at], piece[-1]
    if before.low == "and" or (before.low in WORDS["auxiliary"] and _opens_question(piece)):
        return False
    if word.low in WORDS["nominative"] or word.low in ("who", "which"):
        return not word.named
    if before.is_verb and (word.low == "it" or any(other.low == "and" for other in words[at + 1 : at + 2])):
        return CUES["supposing"].has(before) or before.low in WORDS["saying"]
    return word.start in subjects and not before.is_function and any(w.is_verb for w in piece[1:])


def _opens_question(words: Sequence[Word]) -> bool:
    return bool(words) and (words[0].low in WORDS["wh"] or words[0].low in WORDS["auxiliary"])


def _clause(said: list[Word], link: str, sentence: int, timed: dict[Word, Span]) -> Clause:
    clause = Clause([], said, link, sentence)
    clause.times = list(dict.fromkeys(timed[word] for word in said if word in timed))
    at = 0
    while at < len(said):
        word = said[at]
        end, groups = _aside(said, at, not clause.words)
        clause.asides |= groups
        if word not in timed and not groups:
            clause.words.append(word)
        at = end
    if (
        "again" in clause.asides
        and [word.tag for word in clause.words[1:2]] == ["VBG"]
        and clause.words[0].low == "to"
    ):
        del clause.words[0]
    if clause.times and len(clause.words) > 2 and clause.words[0].low == "of" and said[0] in timed:
        del clause.words[0]  # "ten months of learning guitar"
    _uninvert_why(clause.words)
    _hoist_negation(clause.words)
    while clause.times and clause.words and clause.words[-1].low in WORDS["time_preposition"]:
        clause.words.pop()
    return clause


def _uninvert_why(words: list[Word]) -> None:
    """ "Why do I live in Fresno" grants that I do. "Why don't I move" grants nothing."""
    lows = [word.low for word in words[:4]]
    if lows[:3] in (["why", "do", "i"], ["why", "did", "i"]) and lows[3:] and lows[3] in WORDS["rued"]:
        words[:3] = [words[2], words[1]]


def _hoist_negation(words: list[Word]) -> None:
    """Write "is not vegan" as "not is vegan", so that wordings with "be" match and the denial is seen."""
    for at in range(1, len(words) - 2):
        if "be" in words[at].forms and words[at + 1].low in ("not", "never"):
            words[at], words[at + 1] = words[at + 1], words[at]


def _aside(words: list[Word], at: int, opening: bool) -> tuple[int, set[str]]:
    word = words[at]
    if not word.named and not _ASIDE_STARTS.isdisjoint(word.forms):
        ends = {group: found[0] for group, terms in ASIDES.items() if (found := terms.ends(words, at))}
        if not opening:
            ends.pop("opening", None)
        if word.low == "instead" and at + 1 < len(words) and words[at + 1].low == "of":
            ends = {}
        if any(end > min(ends.values(), default=end) for end in WORDS["quantity"].ends(words, at)):
            ends = {}  # "a lot of shots" is no aside
        if ends:
            end = max(ends.values())
            return end, {group for group in ends if ends[group] == end}
    return at + 1, {"filler"} if word.tag == "RB" and word.low.endswith("ly") else set()


def _absorb(clauses: list[Clause]) -> list[Clause]:
    """Give a piece that is only a time or an aside to its neighbour."""
    kept: list[Clause] = []
    waiting: list[Clause] = []
    for clause, following in zip(clauses, [*clauses[1:], None], strict=False):
        leads = clause.link in ("and", "but", "then", "so", "that") or (
            following is not None and following.link == ""
        )
        if not clause.words and (not kept or waiting or leads):
            waiting.append(clause)
        elif not clause.words:
            _merge(kept[-1], clause, kept[-1].said + clause.said)
        else:
            for lead in reversed(waiting):
                _merge(clause, lead, lead.said + clause.said)
                clause.link = clause.link if clause.link in WORDS["condition"] else lead.link
            waiting = []
            kept.append(clause)
    return kept + waiting


def _merge(clause: Clause, other: Clause, said: list[Word]) -> None:
    clause.said = said
    clause.times = sorted(clause.times + other.times)
    clause.asides |= other.asides
