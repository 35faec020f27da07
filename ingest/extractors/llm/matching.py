"""Finds a model's words in a message, forgiving only case, spacing and the style of quotation marks."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

Span = tuple[int, int]

# These scripts put no spaces between words, or join particles to them.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = f"[^\\W_{_UNSPACED}]"
_WORD = re.compile(f"[{_UNSPACED}]|{_LETTER}+")
_IS_LETTER = re.compile(_LETTER).fullmatch
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_LONGEST_NAME = 4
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
        pattern = f"(?<!{_LETTER})" + pattern
    if last.isdigit():
        pattern += r"(?![.,]?\d)"
    elif _IS_LETTER(last):
        pattern += ("(?:e?s)?" if len(words) > 3 else "") + f"(?!{_LETTER}|\\+\\+|#)"
    match = re.search(pattern, text.translate(_QUOTES), re.IGNORECASE)
    return match.span() if match else None


def retells(phrase: str, text: str) -> bool:
    """Whether every number and long word of the phrase is in the text, in some inflection."""
    stems = {word if word.isdigit() else word[:_STEM] for word in _WORD.findall(text.casefold())}
    words = _WORD.findall(phrase.casefold())
    absent = [word for word in words if (word if word.isdigit() else word[:_STEM]) not in stems]
    telling = [word for word in absent if word.isdigit() or len(word) > _STEM]
    return bool(words) and not telling and len(absent) <= len(words) // 3


def possible_names(text: str) -> Iterator[str]:
    """Every run of up to four words, or of Chinese characters."""
    spans = [match.span() for match in _WORD.finditer(text)]
    for index, (start, _) in enumerate(spans):
        for _, end in spans[index : index + _LONGEST_NAME]:
            yield text[start:end]


def has_wording(group: str, text: str) -> bool:
    return any(locate(words, text) for words in _wordings()[group])


@cache
def _wordings() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))
