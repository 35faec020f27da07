"""The phrases of a text that could be a known entity's name."""

import re
from collections.abc import Iterator

# These scripts put no spaces between words, or join particles to them.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
LETTER = f"[^\\W_{_UNSPACED}]"
WORD = re.compile(f"[{_UNSPACED}]|{LETTER}+")
_LONGEST_NAME = 4


def possible_names(text: str) -> Iterator[str]:
    """Every run of up to four words, or of Chinese characters."""
    spans = [match.span() for match in WORD.finditer(text)]
    for index, (start, _) in enumerate(spans):
        for _, end in spans[index : index + _LONGEST_NAME]:
            yield text[start:end]
