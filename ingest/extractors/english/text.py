"""Make a message fit to parse, without moving any of its characters."""

import re

from graphmem.ingest.extractors.english.lexicon import WORDS

MAX_CHARACTERS = 20_000
"""What follows is pasted matter, as a rule. It stays searchable, but is not read for facts."""

_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "\t": " ", "\r": " ", "\xa0": " "})
_FENCE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_LINE = re.compile(r"[^\n]+")
_QUOTATION = re.compile(r""""[^"]{1,2000}"|(?<![\w'])'(?=\w)(?:[^'\n]|'(?=\w)){1,400}'(?!\w)""")
_CAPTION = re.compile(r"\[[^\[\]\n]{12,400}\]")
_LOWER_I = re.compile(r"(?<![\w./`-])i(?=[ ']|m\b|ve\b)")
_CODE_START = re.compile(r" {4}(?! {0,8}[-*] )|\s{0,8}(?:>|\$ |//|#include|def |import |Traceback|File \")")
_TRAILING_DASH = re.compile(r"(?<=\w)-(?= )")
_BACKTICK_APOSTROPHE = re.compile(r"(?<=[A-Za-z])`(?=(?:s|m|t|d|ll|ve|re)\b)")
_CODE_MARKS = frozenset("{}[]=<>\\|;")
_TITLE_WORDS = 4


def prepare(text: str) -> str:
    """Blank out code and other people's words, and repair what misleads the parser."""
    head = text[:MAX_CHARACTERS].translate(_PLAIN)
    head = _BACKTICK_APOSTROPHE.sub("'", _TRAILING_DASH.sub(",", head))
    head = _FENCE.sub(_blank, head)
    head = _LINE.sub(_prose_line, head)
    head = _QUOTATION.sub(_quotation, head)
    head = _CAPTION.sub(_blank, head)
    return _LOWER_I.sub("I", head).ljust(len(text))


def _blank(match: re.Match[str]) -> str:
    return "\n".ljust(len(match[0]))


def _prose_line(match: re.Match[str]) -> str:
    line = match[0]
    marks = sum(character in _CODE_MARKS for character in line)
    dense = marks >= 3 and marks * 12 > len(line) and "`" not in line
    unbroken = len(line) > 200 and line.count(" ") * 30 < len(line)
    return _blank(match) if dense or unbroken or _CODE_START.match(line) else line


def _quotation(match: re.Match[str]) -> str:
    """Keep a title or a nickname; blank out speech."""
    words = match[0][1:-1].lower().split()
    spoken = len(words) > _TITLE_WORDS or any(word.split("'")[0] in WORDS["subject"] for word in words)
    return _blank(match) if spoken else match[0]
