"""The word lists in `data/`, ready for look-up."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from graphmem.ingest.extractors.pipelines import load_pipeline


@cache
def data(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def dictionary() -> Set[str]:
    """The everyday words on which the segmenter was trained. What is not among them may be a name."""
    tokenizer: Any = load_pipeline("zh").tokenizer
    words: Set[str] = tokenizer.pkuseg_seg.feature_extractor.unigram
    return words


def any_of(words: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(words, key=len, reverse=True))))


@dataclass(frozen=True, slots=True)
class Tie:
    """What a word such as 姐姐 says about a person."""

    word: str
    relation: str | None = None
    reversed: bool = False
    past: bool = False
    title: str | None = None
    sex: str | None = None


def _kinds() -> dict[str, frozenset[str]]:
    grammar, nouns = data("grammar"), data("nouns")
    kinds: dict[str, set[str]] = defaultdict(set)
    for table in (*grammar.values(), nouns["names"], nouns["common"]):
        for kind, words in table.items():
            for word in words.split():
                kinds[word].add(kind)
    for kind, words in (("tie", TIES), ("purpose", PURPOSES), ("tool", TOOLS), ("ending", _LONG_ENDINGS)):
        for word in words:
            kinds[word].add(kind)
    return {word: frozenset(found) for word, found in kinds.items()}


def _listed(words: str) -> list[str]:
    return [word.replace("_", " ") for word in words.split()]


def _cues() -> dict[str, list[str]]:
    cues = data("cues")
    lists = {name: words.split() for name, words in cues["cues"].items()}
    for table in ("endings", "endings_alone", "changes", "staying", "asks", "topical", "topics"):
        lists |= {f"{table}.{name}": _listed(words) for name, words in cues[table].items()}
    return lists | {"animal": data("nouns")["names"]["animal"].split(), "purpose": list(PURPOSES)}


def _inverted(table: dict[str, str]) -> dict[str, str]:
    return {word: name for name, words in table.items() for word in words.split()}


TIES = {
    word: Tie(word, **{key: value for key, value in tie.items() if key != "words"})
    for tie in data("people")["ties"]
    for word in tie["words"].split()
}
PURPOSES = _inverted(data("nouns")["purposes"])
ATTRIBUTES = _inverted(data("cues")["attributes"])
FULL_NAMES: dict[str, str] = data("nouns")["short"]
ENDINGS = {
    sort: tuple(sorted(words.split(), key=len, reverse=True))
    for sort, words in data("nouns")["endings"].items()
}
TOOLS = _inverted(data("nouns")["tools"])
TOOL_ENDINGS = _inverted(data("nouns")["tool_endings"])
_LONG_ENDINGS = [
    ending for endings in (*ENDINGS.values(), TOOL_ENDINGS) for ending in endings if len(ending) > 1
]
KINDS = _kinds()
LISTS = _cues()
CUES = {name: any_of(words) for name, words in LISTS.items()}
SKIPPED = frozenset(data("grammar")["skipped"]) | {"time"}
STOPS = frozenset(data("grammar")["stops"]) | SKIPPED | {"count", "mark"}
NAMED = frozenset(data("nouns")["names"]) | {"tool"}
