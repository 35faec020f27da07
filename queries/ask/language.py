"""A language's wordings, read from its file in `wordings/`."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

Patterns = dict[str, re.Pattern[str]]

_CUE_TABLES = ("verbs", "inverse_verbs", "nouns", "inverse_nouns")


class Wording(NamedTuple):
    """Words that name relations. If `inverse`, their subject or owner is the object of the fact."""

    pattern: re.Pattern[str]
    relations: tuple[str, ...]
    noun: bool
    inverse: bool


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    spaced: bool
    sign: re.Pattern[str]
    variants: dict[int, int]
    wordings: list[Wording]
    kinds: Patterns
    pronouns: Patterns
    placeholders: Patterns
    types: Patterns
    synonyms: dict[re.Pattern[str], str]
    markers: Patterns
    before_name: Patterns
    after_name: Patterns
    messages: Patterns
    past_phrases: dict[str, str]
    own_words: dict[re.Pattern[str], str]
    """For retelling what someone said of themselves."""
    names: dict[str, str]
    """For names and attributes that the graph holds in English."""
    replies: dict[str, str]

    def plain(self, text: str) -> str:
        """The text as the patterns expect it. Every character keeps its place."""
        return text.translate(self.variants)


def language_of(text: str) -> Language:
    return next(language for language in _languages() if language.sign.search(text))


@cache
def _languages() -> list[Language]:
    files = sorted((Path(__file__).parent / "wordings").glob("*.toml"))
    return [_language(file.stem, tomllib.loads(file.read_text(encoding="utf-8"))) for file in files]


def _language(code: str, data: dict[str, Any]) -> Language:
    left, right = (r"(?<![^\W_])", r"(?![^\W_])") if data["spaced"] else ("", "")

    def compiled(pattern: str, end: str = "") -> re.Pattern[str]:
        return re.compile(f"{left}(?:{pattern}){right}{end}", re.IGNORECASE)

    def table(name: str, end: str = "") -> Patterns:
        return {key: compiled(pattern, end) for key, pattern in data[name].items()}

    variants, usual = data.get("variants", ("", ""))
    return Language(
        code=code,
        spaced=data["spaced"],
        sign=re.compile(data["sign"], re.IGNORECASE),
        variants=str.maketrans(variants + "’", usual + "'"),
        wordings=[
            Wording(compiled(pattern), tuple(relations), "nouns" in name, "inverse" in name)
            for name in _CUE_TABLES
            for pattern, relations in data[name].items()
        ],
        kinds=table("kinds"),
        pronouns=table("pronouns"),
        placeholders=table("placeholders"),
        types=table("types"),
        synonyms={compiled(pattern): word for pattern, word in data["synonyms"].items()},
        markers=table("markers"),
        before_name=table("before_name", r"\s*$"),
        after_name={key: re.compile(pattern) for key, pattern in data["after_name"].items()},
        messages=table("messages"),
        past_phrases=data["past_phrases"],
        own_words={compiled(pattern): word for pattern, word in data["own_words"].items()},
        names=data["names"],
        replies=data["replies"],
    )
