"""The word lists in locales.toml."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files

from graphmem.model.names import normalized

WORDS = tomllib.loads(files("graphmem.ingest.readers").joinpath("locales.toml").read_text(encoding="utf-8"))

# Direction marks and stray byte-order marks, which phones put around names and dates.
MARKS = "\u200e\u200f\u061c\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufeff"
_MARK = re.compile(f"[{MARKS}]")


def unmarked(text: str) -> str:
    return _MARK.sub("", text)


def keyword(value: object) -> str:
    """A role or a type, whatever its case, width and padding. None is ""."""
    return normalized("NFKC", str(value or "")).casefold().strip(" .")


def folded(words: Iterable[str]) -> frozenset[str]:
    return frozenset(word.casefold() for word in words)


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of these words."""
    return f"(?:{'|'.join(re.escape(word) for word in sorted(words, key=len, reverse=True))})"
