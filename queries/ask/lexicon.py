"""Which words can stand for one another and which cannot, read from a language's file in `vocabulary/`."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from graphmem.queries.ask.language import Language
from graphmem.queries.search.terms import IRREGULAR, terms

LONGEST_ENTRY = 4

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+[+#]*|[,;:.!?()\[\]–—，。；！？]|\s-\s")


class Word(NamedTuple):
    """A word, a listed phrase or a mark. Its forms share a `key`."""

    text: str
    key: str
    past: bool
    grammar: bool
    """Whether search ignores it, as it does "the" and a comma."""


class Lexicon:
    def __init__(self, data: dict[str, Any]) -> None:
        self._forms = dict(pair.split(":") for pair in _listed(data["forms"]))
        self._entries: set[str] = set()
        self._alike: dict[str, set[str]] = defaultdict(set)
        self._unlike: dict[str, set[str]] = defaultdict(set)
        for group in map(self._keys, data["alike"]):
            for key in group:
                self._alike[key] |= group
        for members in data["sorts"]:
            sort = self._widened(self._keys(members))
            for key in self._keys(members):
                for same in self.alike(key):
                    self._unlike[same] |= sort - self.alike(key) - self.alike(same)
        self.empty, self.leading, self.vague = (self._keys(data[n]) for n in ("empty", "leading", "vague"))
        self.loose = self.empty | self._keys(data["loose"])
        self.everyday = self._widened(self._keys(data["everyday"]) | self._keys(data["loose"]))
        self.outcomes = (
            self._widened(self._keys(data["outcomes"])) - self.loose | self._unlike.keys() - self.everyday
        )
        self.adverbs = self._keys(data["adverbs"])
        self.prepositions, self.asides = self._keys(data["prepositions"]), self._keys(data["asides"])
        broader = {
            self._keys(word).pop(): self._widened(self._keys(n)) for word, n in data["broader"].items()
        }
        for key, narrower in broader.items():
            self._alike[key] |= narrower

    def alike(self, key: str) -> set[str]:
        """The words that say what this one does, itself included."""
        return {key, *self._alike.get(key, ())}

    def unlike(self, key: str) -> set[str]:
        return self._unlike.get(key, set()) - self.alike(key)

    def words(self, text: str) -> list[Word]:
        """The longest listed phrase counts as one word."""
        spans = [token.span() for token in _TOKEN.finditer(text)]
        singles = [self._word(text[start:end]) for start, end in spans]
        found, place = [], 0
        while place < len(singles):
            keys = [word.key for word in singles[place : place + LONGEST_ENTRY]]
            length = next((n for n in range(len(keys), 1, -1) if " ".join(keys[:n]) in self._entries), 1)
            whole = text[spans[place][0] : spans[place + length - 1][1]]
            phrase = Word(whole, " ".join(keys[:length]), singles[place].past, False)
            found.append(phrase if length > 1 else singles[place])
            place += length
        return found

    def _word(self, text: str) -> Word:
        lower = text.lower()
        base = self._forms.get(lower, lower)
        past = lower in self._forms or (lower in IRREGULAR and IRREGULAR[lower] not in ("child", "person"))
        past = past or (len(lower) > 3 and lower.endswith("ed") and not lower.endswith("eed"))
        stems = terms(base)
        return Word(text, max(stems, key=len, default=base), past, not stems)

    def _keys(self, listed: str) -> set[str]:
        keys = {" ".join(self._word(one).key for one in _TOKEN.findall(entry)) for entry in _listed(listed)}
        self._entries |= keys
        return keys

    def _widened(self, keys: Iterable[str]) -> set[str]:
        return {same for key in keys for same in self.alike(key)}


def _listed(text: str) -> list[str]:
    return [entry for part in text.split(",") if (entry := part.strip())]


@cache
def lexicon_of(language: Language) -> Lexicon:
    file = Path(__file__).parent / "vocabulary" / f"{language.code}.toml"
    return Lexicon(tomllib.loads(file.read_text(encoding="utf-8")))
