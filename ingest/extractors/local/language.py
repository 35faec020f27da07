"""A language is a folder of data: its backbone, its words, and the weights that were trained for it."""

import re
import tomllib
from functools import cache
from pathlib import Path

import msgspec

_HERE = Path(__file__).parent
_HAN = re.compile(r"[\u3400-\u9fff]")
_LATIN_WORD = re.compile(r"[A-Za-z']+")
_CODE = re.compile(r"`[^`]*`")
_ENGLISH_GRAMMAR = {"i", "i'm", "my", "we", "is", "the", "to", "in", "at", "and"}
_A_CHINESE_SENTENCE = 12


class Words(msgspec.Struct, frozen=True):
    parser: bool
    possessive: str
    company: str
    reason: str
    plurals: dict[str, str]
    numbers: dict[str, int]
    attributes: dict[str, str]
    roles: dict[str, list[str]]

    def singular(self, noun: str) -> str:
        endings = (re.subn(ending, singular, noun) for ending, singular in self.plurals.items())
        return next((changed for changed, count in endings if count), noun)

    def role(self, noun: str) -> tuple[str, str | None]:
        """The stored word for a relative, and what tells them from a namesake."""
        groups = ((group.split(), qualifier) for qualifier, some in self.roles.items() for group in some)
        return next(((same[0], one) for same, one in groups if noun.lower() in same), (noun.lower(), None))


class Language(msgspec.Struct, frozen=True):
    """See en/language.toml."""

    code: str
    backbone: str
    revision: str
    embeddings: str
    opening_token: str
    pieces: str
    sentence: str
    relative: str
    something: str
    unnamed: dict[str, str]
    phrases: dict[str, str]
    words: Words

    @property
    def folder(self) -> Path:
        return _HERE / self.code


@cache
def load_language(code: str) -> Language:
    fields = tomllib.loads((_HERE / code / "language.toml").read_text(encoding="utf-8"))
    return msgspec.convert({**fields, "code": code}, Language)


def language_of(text: str, previous: str = "") -> str:
    """Chinese chat is full of Latin names and commands; English chat has at most a few Chinese names."""
    han = len(_HAN.findall(text))
    if han >= _A_CHINESE_SENTENCE:
        return "zh"
    words = _LATIN_WORD.findall(_CODE.sub("", text))
    english = sum(3 if word.lower() in _ENGLISH_GRAMMAR else word.islower() for word in words)
    if not han and previous and english < 3 and len(words) <= 3:  # a Latin name may answer a Chinese question
        return language_of(previous)
    return "zh" if han * 1.5 > english else "en"
