"""The word lists in `data/`, and the dictionary that comes with the spaCy pipeline."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Protocol

from graphmem.ingest.extractors.pipelines import load_pipeline


class Inflected(Protocol):
    @property
    def forms(self) -> frozenset[str]: ...


class Terms:
    """Words and phrases, found in any inflection. In the data, `_` joins the words of a phrase."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = frozenset(entries)
        self._rests: dict[str, list[list[str]]] = {}
        for entry in sorted(self.entries, key=lambda entry: (-entry.count("_"), entry)):
            first, *rest = entry.split("_")
            self._rests.setdefault(first, []).append(rest)
        self.firsts = frozenset(self._rests)

    def __contains__(self, word: str) -> bool:
        return word in self.entries

    def has(self, word: Inflected) -> bool:
        return not self.entries.isdisjoint(word.forms)

    def ends(self, words: Sequence[Inflected], at: int) -> list[int]:
        """Where the terms that begin at this word end, the longest first."""
        if at >= len(words) or self.firsts.isdisjoint(words[at].forms):
            return []
        found: list[int] = []
        for form in words[at].forms & self.firsts:
            for rest in self._rests[form]:
                end = at + 1
                for part in rest:
                    if end == len(words) or part not in words[end].forms:
                        break
                    end += 1
                else:
                    found.append(end)
        return found if len(found) < 2 else sorted(set(found), reverse=True)

    def spans(self, words: Sequence[Inflected]) -> Iterator[tuple[int, int]]:
        for at, word in enumerate(words):
            if not self.firsts.isdisjoint(word.forms) and (ends := self.ends(words, at)):
                yield at, ends[0]

    def within(self, words: Sequence[Inflected]) -> bool:
        for at, word in enumerate(words):
            if not self.firsts.isdisjoint(word.forms) and self.ends(words, at):
                return True
        return False


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def _lists(table: dict[str, str]) -> dict[str, Terms]:
    return {name: Terms(entries.split()) for name, entries in table.items()}


_words, _things = read_data("words"), read_data("things")
SPELLINGS: dict[str, str] = _words["spellings"]
ASIDES = _lists(_words["asides"])
CUES = _lists(read_data("cues"))
LEAD_INS = _lists(_words["lead_ins"])
NOUNS = _lists(_things["nouns"])
NAMES = _lists(_things["names"])
NAME_PARTS = _lists(_things["name_parts"])
WORDS = _lists(_words["classes"]) | NOUNS
FUNCTION_WORDS = WORDS["function"].entries
ANY_NOUN = Terms(entry for nouns in NOUNS.values() for entry in nouns.entries)
ANY_NAME = frozenset(entry for names in NAMES.values() for entry in names.entries)


@dataclass(frozen=True, slots=True)
class Tie:
    """What a noun such as "sister" says about the person whom it describes."""

    relation: str | None = None
    inverse: bool = False
    qualifier: str | None = None


TIES = {
    noun: Tie(tie.get("relation"), tie.get("inverse", False), tie.get("qualifier"))
    for tie in _things["ties"]
    for noun in tie["nouns"].split()
}
WORDS["tie"] = Terms(TIES)


@dataclass(frozen=True, slots=True)
class Profile:
    """What the objects of a relation look like, and the words that come with it. See relations.toml."""

    sorts: frozenset[str]
    tolerates: frozenset[str]
    common: str
    topic: Terms
    endings: Terms
    beginnings: Terms
    asked: Terms
    stand_ins: Terms
    histories: Terms


def _profile(table: dict[str, str]) -> Profile:
    sorts, tolerates, *terms = (
        frozenset(table.get(key, "").split())
        for key in ("sorts", "tolerates", "topic", "endings", "beginnings", "asked", "stand_ins", "histories")
    )
    return Profile(sorts, tolerates, table.get("common", "none"), *map(Terms, terms))


PROFILES = {relation: _profile(table) for relation, table in read_data("relations").items()}
OPEN_PROFILE = _profile({"common": "any", "tolerates": "any"})
"""For the relations that users add."""


@cache
def _dictionary() -> tuple[dict[str, frozenset[str]], dict[str, Any], dict[str, Any]]:
    lookups = load_pipeline("en").get_pipe("lemmatizer").lookups  # type: ignore[attr-defined]
    index, irregular, rules = (lookups.get_table(f"lemma_{name}") for name in ("index", "exc", "rules"))
    parts = ("verb", "noun", "adj", "adv")
    return (
        {part: frozenset(index[part]) for part in parts},
        {part: irregular.get(part, {}) for part in parts},
        {part: rules.get(part, []) for part in parts},
    )


@lru_cache(maxsize=50_000)
def stems(word: str, part: str) -> frozenset[str]:
    """The dictionary's entries for a word as that part of speech, whatever the tagger took it for."""
    index, irregular, rules = _dictionary()
    guesses = {word} | {word.removesuffix(old) + new for old, new in rules[part] if word.endswith(old)}
    return frozenset(guesses & index[part]) | frozenset(irregular[part].get(word, ()))


@lru_cache(maxsize=50_000)
def is_ordinary(word: str) -> bool:
    """Whether it is an everyday word, as opposed to a name."""
    if "-" in word.strip("-"):
        return all(is_ordinary(part) or len(part) < 3 for part in word.split("-"))
    listed = any(word in terms.firsts for terms in (*WORDS.values(), *ASIDES.values(), *CUES.values()))
    return listed or any(stems(word, part) for part in ("noun", "verb", "adj", "adv"))
