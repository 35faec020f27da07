"""A language is a folder of data: its backbone, its words, and the weights that were trained for it."""

import re
import tomllib
from functools import cache
from pathlib import Path

import msgspec

from graphmem.providers.vocabulary import Pretrained

_HERE = Path(__file__).parent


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


class Language(Pretrained, frozen=True):
    """See en/language.toml."""

    code: str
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
