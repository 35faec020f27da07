"""Finds a model's words in a message, forgiving only case, spacing and the style of quotation marks."""

import re
import tomllib
from functools import cache
from pathlib import Path

from graphmem.ingest.extractors.phrases import LETTER, WORD

Span = tuple[int, int]

_IS_LETTER = re.compile(LETTER).fullmatch
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_STEM = 4


def locate(words: str, text: str) -> Span | None:
    """Where the words stand whole: "Al" is not in "also", nor "1.7" in "1.78", nor "C" in "C++"."""
    parts = words.translate(_QUOTES).split()
    if not parts:
        return None
    first, last = parts[0][0], parts[-1][-1]
    pattern = r"\s+".join(map(re.escape, parts))
    if first.isdigit():
        pattern = r"(?<!\d)(?<!\d[.,])" + pattern
    elif _IS_LETTER(first):
        pattern = f"(?<!{LETTER})" + pattern
    if last.isdigit():
        pattern += r"(?![.,]?\d)"
    elif _IS_LETTER(last):
        pattern += ("(?:e?s)?" if len(words) > 3 else "") + f"(?!{LETTER}|\\+\\+|#)"
    match = re.search(pattern, text.translate(_QUOTES), re.IGNORECASE)
    return match.span() if match else None


def retells(phrase: str, text: str) -> bool:
    """Whether every number and long word of the phrase is in the text, in some inflection."""
    stems = {word if word.isdigit() else word[:_STEM] for word in WORD.findall(text.casefold())}
    words = WORD.findall(phrase.casefold())
    absent = [word for word in words if (word if word.isdigit() else word[:_STEM]) not in stems]
    telling = [word for word in absent if word.isdigit() or len(word) > _STEM]
    return bool(words) and not telling and len(absent) <= len(words) // 3


def has_wording(group: str, text: str) -> bool:
    return any(locate(words, text) for words in _wordings()[group])


@cache
def _wordings() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))
