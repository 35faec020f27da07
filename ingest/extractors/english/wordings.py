"""The little language of `data/wordings.toml`, which explains it, and its matcher."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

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
HOLDER, OWNER, ANYTHING = Slot(("@",)), Slot(("@'s",)), Slot(("_",))


@dataclass(frozen=True, slots=True)
class Wording:
    elements: tuple[Element, ...]
    subject: Slot | Terms | None
    """What the clause's subject must be, where it is not simply the fact's subject."""
    implied: tuple[Slot, ...]
    flags: frozenset[str]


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
        for wording in map(_compile, patterns):
            for element in wording.elements:
                for word in element.terms.firsts if isinstance(element, Literal) else [""]:
                    self._by_first.setdefault(word, []).append(wording)
                if not (isinstance(element, Literal) and element.optional):
                    break

    def at(self, words: Sequence[Word], at: int) -> list[Match]:
        """The wordings that begin at this word, best first."""
        keys = [*sorted(words[at].forms), ""]
        candidates = {id(wording): wording for key in keys for wording in self._by_first.get(key, ())}
        found = [
            Match(wording, at, end, fillings, weight + (wording.subject is not None))
            for wording in candidates.values()
            for end, fillings, weight in _match(wording.elements, words, at)
        ]
        return sorted(found, key=lambda match: (-match.weight, -len(match.fillings)))


def patterns(group: str) -> list[str]:
    lines = (line.strip() for block in _DATA[group].values() for line in block.splitlines())
    return [line for line in lines if line]


def _compile(pattern: str) -> Wording:
    parts = pattern.split()
    subject: Slot | Terms | None = None
    if parts[0].startswith("["):
        inner = parts.pop(0)[1:-1]
        subject = _slot(inner[1:-1]) if inner.startswith("{") else _terms(inner)
    implied = tuple(_slot(part[1:-1]) for part in parts if part.startswith("<"))
    flags = frozenset(part[1:] for part in parts if part.startswith("#"))
    return Wording(tuple(_element(part) for part in parts if part[0] not in "<#"), subject, implied, flags)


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


def _match(
    elements: Sequence[Element], words: Sequence[Word], at: int
) -> Iterator[tuple[int, tuple[Filling, ...], int]]:
    if not elements:
        yield at, (), 0
        return
    for end, filling, weight in _steps(elements[0], words, at):
        if weight < 0 and len(elements) == 1:
            continue
        for last, fillings, more in _match(elements[1:], words, end):
            yield last, filling + fillings, weight + more


def _steps(
    element: Element, words: Sequence[Word], at: int
) -> Iterator[tuple[int, tuple[Filling, ...], int]]:
    if isinstance(element, Literal):
        for end in element.terms.ends(words, at):
            yield end, (), end - at
        if element.optional:
            yield at, (), 0
    elif isinstance(element, str):
        yield at, (), 0
        for end in range(at, min(at + _LONGEST_GAP, len(words))):
            if not _is_modifier(words[end]):
                break
            yield end + 1, (), 0
    elif element == OWNER:
        yield from ((end, ((HOLDER, owner),), 1) for end, owner in _owner_at(words, at))
    elif phrase := phrase_at(words, at):
        yield phrase.end, ((element, phrase),), 0
        # "a peanut allergy": the wording may go on inside the phrase.
        for cut in range(1, len(phrase.body)):
            body, end = phrase.body[:-cut], phrase.end - cut
            yield end, ((element, Phrase(body, at, end, phrase.determiner, phrase.owner)),), -1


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
