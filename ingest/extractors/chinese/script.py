"""The characters of a message: what is not the speaker's own prose, and one spelling for the rest."""

import re

from graphmem.ingest.extractors.chinese.lexicon import data

MAX_READ = 20_000
"""Characters of a message that are read for facts. Past this it is a document, not talk."""

_SIMPLIFIED = {ord(old): ord(new) for old, new in data("traditional")["pairs"].split()}
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}
_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_FOLDED = _SIMPLIFIED | {code: _LOWER.get(half, half) for code, half in _HALF_WIDTH.items()} | _LOWER

_NOT_PROSE = re.compile(
    r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|^(?: {4}|\t)[^\n]*|https?://[!-~]+", re.DOTALL | re.MULTILINE
)
_QUOTED = re.compile(r"“[^“”]{0,600}”|「[^「」]{0,600}」|『[^『』]{0,600}』|\"[^\"\n]{0,600}\"")
_SPEECH = re.compile("[我你他她，。！？,!?]")
_LONGEST_QUOTED_NAME = 14


def prepare(text: str) -> str:
    """The text to parse: as long as the message, in simplified characters, with code and quotations blank."""
    prose = _NOT_PROSE.sub(lambda found: "\n" * len(found[0]), text[:MAX_READ])
    return _QUOTED.sub(_blank_speech, prose).translate(_SIMPLIFIED).ljust(len(text))


def _blank_speech(found: re.Match[str]) -> str:
    """Quotation marks also set off names, which stay."""
    quoted = found[0]
    spoken = len(quoted) > _LONGEST_QUOTED_NAME or _SPEECH.search(quoted)
    return "\n" * len(quoted) if spoken else quoted


def fold(text: str) -> str:
    """Simplified, half-width and in lower case, character for character."""
    return text.translate(_FOLDED)


def is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"
