"""The little language of `data/wordings.toml`, which explains it, and its matcher."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from graphmem.ingest.extractors.english.lexicon import WORDS, Terms, read_data
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at
from graphmem.ingest.extractors.english.words import Word

_DATA = read_data("wordings")
_SIGNS = {"+": "starts", "-": "ends", "~": "past"}
_LONGEST_GAP = 4


@dataclass(frozen=True, slots=True)
class Slot:
    relations: tuple[str, ...]
    """The candidates, among which the object decides. `@` is the fact's subject, and `_` any phrase."""
    change: str = "holds"
    strict: bool = False
    inverse: bool = False


@dataclass(frozen=True, slots=True)
class Literal:
    terms: Terms
    optional: bool = False


Element = Slot | Literal | str
Filling = tuple[Slot, Phrase | None]
Step = tuple[int, tuple[Filling, ...], int]
"""Where a match has got to, what its slots hold, and its weight."""
HOLDER, OWNER, ANYTHING = Slot(("@",)), Slot(("@'s",)), Slot(("_",))


@dataclass(frozen=True, slots=True)
class Wording:
    elements: tuple[Element, ...]
    subject: Slot | Terms | None
    """What the clause's subject must be, where it is not simply the fact's subject."""
    implied: tuple[Slot, ...]
    flags: frozenset[str]
    needs: tuple[frozenset[str], ...] = ()
    """A clause must have a word from each of these. Most wordings are ruled out by that alone."""


@dataclass(frozen=True, slots=True)
class Match:
    wording: Wording
    start: int
    end: int
    fillings: tuple[Filling, ...]
    weight: int
    """How many of its words were spelled out. The wording that explains most is tried first."""


class Wordings:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._by_first: dict[str, list[Wording]] = {}
        self._beginning_with = lru_cache(maxsize=4096)(self._gather)
        for wording in (_compile(variant) for pattern in patterns for variant in _variants(pattern)):
            for element in wording.elements:
                for word in element.terms.firsts if isinstance(element, Literal) else [""]:
                    self._by_first.setdefault(word, []).append(wording)
                if not (isinstance(element, Literal) and element.optional):
                    break

    def at(self, words: Sequence[Word], at: int) -> list[Match]:
        """The wordings that begin at this word, best first."""
        candidates = self._beginning_with(words[at].forms)
        if not candidates:
            return []
        ahead = frozenset[str]().union(*[word.forms for word in words[at:]])
        matcher = _Matcher(words)
        found = [
            Match(wording, at, end, fillings, weight + (wording.subject is not None))
            for wording in candidates
            if not any(map(ahead.isdisjoint, wording.needs))
            for end, fillings, weight in matcher.match(wording.elements, at)
        ]
        return sorted(found, key=lambda match: (-match.weight, -len(match.fillings)))

    def may_begin(self, word: Word) -> bool:
        return bool(self._beginning_with(word.forms))

    def spells_out(self, word: Word) -> bool:
        """Whether some wording begins with this very word, and not with a slot."""
        return not self._by_first.keys().isdisjoint(word.forms)

    def _gather(self, forms: frozenset[str]) -> list[Wording]:
        keys = [*sorted(forms), ""]
        return list(
            {id(wording): wording for key in keys for wording in self._by_first.get(key, ())}.values()
        )


def patterns(group: str) -> list[str]:
    lines = (line.strip() for block in _DATA[group].values() for line in block.splitlines())
    return [line for line in lines if line]


def _variants(pattern: str) -> list[str]:
    """With and without its optional phrase."""
    return list(dict.fromkeys(pattern.replace("{_}?", part) for part in ("{_}", "")))


def _compile(pattern: str) -> Wording:
    parts = pattern.split()
    subject: Slot | Terms | None = None
    if parts[0].startswith("["):
        inner = parts.pop(0)[1:-1]
        subject = _slot(inner[1:-1]) if inner.startswith("{") else _terms(inner)
    implied = tuple(_slot(part[1:-1]) for part in parts if part.startswith("<"))
    flags = frozenset(part[1:] for part in parts if part.startswith("#"))
    elements = tuple(_element(part) for part in parts if part[0] not in "<#")
    needs = tuple(e.terms.firsts for e in reversed(elements) if isinstance(e, Literal) and not e.optional)
    return Wording(elements, subject, implied, flags, needs)


def _element(part: str) -> Element:
    if part.startswith("{"):
        return _slot(part[1:-1])
    return part if part == "*" else Literal(_terms(part.removesuffix("?")), part.endswith("?"))


def _terms(part: str) -> Terms:
    choices = (WORDS[choice[1:]].entries if choice[0] == "$" else [choice] for choice in part.split("|"))
    return Terms(entry for entries in choices for entry in entries)


def _slot(text: str) -> Slot:
    names = text.lstrip("+-~").rstrip("!^").split("|")
    relations = tuple(relation for name in names for relation in _DATA["groups"].get(name, name).split())
    return Slot(relations, _SIGNS.get(text[0], "holds"), "!" in text, "^" in text)


class _Matcher:
    """Matches wordings against one row of words. They share its phrases, which are costly to find."""

    def __init__(self, words: Sequence[Word]) -> None:
        self._words = words
        self._phrases: dict[int, list[tuple[Phrase, int]]] = {}

    def match(self, elements: Sequence[Element], at: int) -> list[Step]:
        paths: list[Step] = [(at, (), 0)]
        for element in elements:
            paths = [
                (end, fillings + filling, weight + more)
                for start, fillings, weight in paths
                for end, filling, more in self._steps(element, start)
                if more >= 0 or element is not elements[-1]
            ]
            if not paths:
                break
        return paths

    def _steps(self, element: Element, at: int) -> list[Step]:
        words = self._words
        if isinstance(element, Literal):
            steps: list[Step] = [(end, (), end - at) for end in element.terms.ends(words, at)]
            return [*steps, (at, (), 0)] if element.optional else steps
        if isinstance(element, str):
            gap = len(list(takewhile(_is_modifier, words[at : at + _LONGEST_GAP])))
            return [(end, (), 0) for end in range(at, at + gap + 1)]
        if element.relations == OWNER.relations:
            return [(end, ((HOLDER, owner),), 1) for end, owner in _owner_at(words, at)]
        if at not in self._phrases:
            self._phrases[at] = _phrase_and_its_starts(words, at)
        return [(phrase.end, ((element, phrase),), weight) for phrase, weight in self._phrases[at]]


def _phrase_and_its_starts(words: Sequence[Word], at: int) -> list[tuple[Phrase, int]]:
    """ "A peanut allergy": the wording may go on inside the phrase, at a price."""
    whole = phrase_at(words, at)
    if whole is None:
        return []
    cuts = range(1, len(whole.body))
    starts = (Phrase(whole.body[:-cut], at, whole.end - cut, whole.determiner, whole.owner) for cut in cuts)
    owners = [whole.owner] if whole.owner and whole.owner.name else []
    return [(whole, 0), *((start, -1) for start in (*starts, *owners))]


def _is_modifier(word: Word) -> bool:
    if word.is_function:
        return (
            word.low in WORDS["determiner"]
            or word.low in WORDS["possessive"]
            or word.low in ("'s", "all")
            or word.text == "IT"
        )
    return not word.is_verb or word.tag in ("VBG", "VBN")


def _owner_at(words: Sequence[Word], at: int) -> Iterator[tuple[int, Phrase]]:
    if at < len(words) and words[at].low in WORDS["possessive"]:
        yield at + 1, Phrase((words[at],), at, at + 1)
    elif at + 1 < len(words) and words[at].named and words[at + 1].low == "'s":
        yield at + 2, Phrase((words[at],), at, at + 1)


TAILS = {
    relation: Wordings(line.strip() for line in block.splitlines() if line.strip())
    for relations, block in _DATA["tails"].items()
    for relation in relations.split()
}
