"""Dated notes with no speakers: 2024-03-04.md, or a journal with date headings. They are the user's words."""

import re
from collections.abc import Iterator

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.events import HEADING
from graphmem.ingest.readers.identity import time_key
from graphmem.ingest.readers.labels import date_heading
from graphmem.ingest.readers.path_dates import date_in_name
from graphmem.ingest.readers.stamps import Stamp, date_within, leading_stamp

_ITEM = re.compile(r"\s{0,12}(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[xX]\]\s+)?")
_NOT_PROSE = re.compile(r"#{1,6}\s.*|[-=*_]{3,}")
_DATE_FIELD = re.compile(r"(?:date|created|日期)\s?[:：]", re.IGNORECASE)
_TIMED = re.compile(
    r"(?![-*+•#])(?P<before>(?:\S{1,30}\s){0,3}?)[\[(]?\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?[\])]?(?P<after>.{0,60})"
)
_SET_OFF = re.compile(r"\t.*\t|\|.*\||^\s?(?:<[^<>]+>|\[[^\[\]]{2,}\])\s")
_WORD = re.compile(r"[^\W\d]+")


def detect(transcript: Transcript) -> bool:
    is_prose = transcript.path.suffix.lower() in ("", ".md", ".markdown", ".txt", ".text")
    if not is_prose or transcript.head.lstrip().startswith(("{", "<", "[{")) or transcript.json_keys:
        return False
    dated = date_in_name(transcript.path) or any(map(_date_of, transcript.head_lines[:6]))
    return bool(dated) and not _has_speakers(transcript.head_lines)


def _has_speakers(lines: list[str]) -> bool:
    """Whether this is some chat that no reader knows, whose words must not all become the user's.

    A diary may have times too, but it does not set off a name beside them, or go on with the same few words.
    """
    timed = [found for line in lines if (found := _TIMED.match(line))]
    if len(timed) * 4 < len(lines):
        return False
    names = [name[0] for found in timed if (name := _WORD.search(found["before"] + found["after"]))]
    set_off = sum(bool(_SET_OFF.search(found["before"] + found["after"])) for found in timed)
    return set_off * 2 > len(timed) or (len(names) >= 4 and 2 <= len(set(names)) <= len(names) / 2)


def _date_of(line: str) -> Stamp | None:
    if _DATE_FIELD.match(line):
        return date_within(line)
    return date_heading(line) or (found[0] if (found := _dated_entry(line)) else None)


def _dated_entry(text: str) -> tuple[Stamp, str] | None:
    """Split "2024-03-04: Moved house"."""
    found = leading_stamp(text)
    if found and found[0].numbers and re.match(r"[:：]|\s[-–]\s", found[1]):
        return found[0], found[1].lstrip(" :：-–")
    return None


def read(transcript: Transcript) -> Iterator[Event]:
    day = date_in_name(transcript.path)
    for number, text in _paragraphs(transcript):
        if _DATE_FIELD.match(text) or _NOT_PROSE.fullmatch(text) or date_heading(text):
            day = _date_of(text) or day
            yield Skip(HEADING, day)
        elif text.startswith("```"):
            yield Skip("code")
        else:
            day, text = _dated_entry(text) or (day, text)
            known = day.some_day if day else None
            session = (str(known) if day.settled else time_key(day, known)) if day and known else None
            yield Turn(text=text, role="user", time=day, session=session, line=number)


def _paragraphs(transcript: Transcript) -> Iterator[tuple[int, str]]:
    """Paragraphs, list items, headings, and the opening line of each code block."""
    start, held = 0, list[str]()
    for number, line in _outside_blocks(transcript):
        item, alone = _ITEM.match(line), _stands_alone(line, in_paragraph=bool(held))
        if held and (item or alone or not line or _dated_entry(line)):
            yield start, "\n".join(held)
            held = []
        if alone:
            yield number, line.strip()
        elif line:
            start = start if held else number
            held.append(line[item.end() :] if item else line.strip())
    if held:
        yield start, "\n".join(held)


def _outside_blocks(transcript: Transcript) -> Iterator[tuple[int, str]]:
    """The lines, without the contents of code blocks. Of the front matter, only the date is kept."""
    closer = None
    for number, line in transcript.lines():
        if closer is None:
            yield number, line
            if _is_fence(line) or (number == 1 and line == "---"):
                closer = line.strip()[:3]
        elif line.strip() == closer:
            closer = None
        elif closer == "---" and _DATE_FIELD.match(line):
            yield number, line


def _is_fence(line: str) -> bool:
    return line.lstrip().startswith("```") and line.count("```") == 1


def _stands_alone(line: str, *, in_paragraph: bool) -> bool:
    is_date_field = _DATE_FIELD.match(line) and not in_paragraph
    return bool(_is_fence(line) or _NOT_PROSE.fullmatch(line) or date_heading(line) or is_date_field)


READER = Reader(name="notes", detect=detect, read=read, priority=10)
