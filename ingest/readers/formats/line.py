"""LINE's chat history from a phone: a line for each day, and below it a time, a name and a text in tabs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from graphmem.ingest.readers import Broken, Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import blocks_ahead
from graphmem.ingest.readers.events import DELETED, MEDIA, NOTICE
from graphmem.ingest.readers.locales import WORDS, any_of, unmarked
from graphmem.ingest.readers.stamps import Stamp, date_within, parse_stamp

_ROW = re.compile(r"([^\t\d:]{0,8}\d\d?[:.]\d\d[^\t\d:]{0,8})\t(?:([^\t]{0,100})\t)?(.*)")
# The weekday stands before or after the date, in any language.
_DAY = re.compile(
    r"(?:[^\d\s]{1,14}[,.]\s?)?\d{1,4}\D{1,2}\d\d?\D{1,2}\d{1,4}[日일.]?(?: BE)?"
    r"\s?(?:[(（]\D{1,14}[)）]|[^\W\d]{1,14})?"
)
# LINE's own emoji are in round brackets, so square ones hold a placeholder in any language.
_MEDIA = re.compile(rf"\[[^\[\]\d]{{1,30}}\]|\[{any_of(WORDS['line']['described'])}\][\s\S]*", re.IGNORECASE)
_UNSENT = re.compile(rf".{{0,60}}{any_of(WORDS['line']['unsent'])}[.。]?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Row:
    clock: str
    name: str
    text: str


def _header(line: str, following: str) -> _Row | Stamp | None:
    if row := _ROW.fullmatch(line):
        return _Row(row[1], row[2] or "", row[3])
    return date_within(line) if _DAY.fullmatch(line) and _ROW.match(following) else None


def detect(transcript: Transcript) -> bool:
    lines = transcript.head_lines[:40]
    dated = any(isinstance(_header(*pair), Stamp) for pair in pairwise(lines[:4]))
    named = any(row and row[2] for row in map(_ROW.fullmatch, lines))
    return (dated and named) or (
        bool(lines) and lines[0].startswith("[LINE]") and any(map(_ROW.match, lines))
    )


def read(transcript: Transcript) -> Iterator[Event]:
    day, chat = Stamp(written=""), ""
    for block in blocks_ahead(transcript.lines(), _header):
        row = block.header
        if row is None:
            chat = block.text.partition("\n")[0]
        elif isinstance(row, Stamp):
            day = row
        elif clock := parse_stamp(row.clock):
            time = replace(day, written=f"{day.written} {row.clock}".strip(), clock=clock.clock)
            text = _unquoted("\n".join([row.text, *block.body]).strip())
            if reason := _placeholder(unmarked(text)) if row.name else NOTICE:
                yield Skip(reason, time, row.name or None)
            else:
                yield Turn(text=text, speaker=row.name, role="user", time=time, chat=chat, line=block.line)
        else:
            yield Broken(block.line, f"{row.clock!r} is not a time")


def _unquoted(text: str) -> str:
    """A message of several lines is quoted, as in CSV."""
    return text[1:-1].replace('""', '"') if "\n" in text and text[0] == text[-1] == '"' else text


def _placeholder(text: str) -> str | None:
    if text.startswith("☎ "):  # a call; the emoji that people type has a variation selector
        return NOTICE
    return MEDIA if _MEDIA.fullmatch(text) else DELETED if _UNSENT.fullmatch(text) else None


READER = Reader(name="line", detect=detect, read=read, priority=77)
