"""WeChat text: a line with a time and a name, in either order, and the message below it."""

import re
from collections.abc import Iterable, Iterator

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import blocks, placeholder
from graphmem.ingest.readers.events import HEADING, NOTICE
from graphmem.ingest.readers.locales import unmarked
from graphmem.ingest.readers.speakers import HEADER_LABELS, MACHINES, UNKNOWN, could_be_name
from graphmem.ingest.readers.stamps import Stamp, leading_stamp, parse_stamp, trailing_stamp

_Header = tuple[Stamp, str]
_SENTENCE = re.compile(r"[:：].|[，。？！]$|^#|^\(.*\s.*\s.*\)$")


def _has_seconds(text: str) -> bool:
    return bool(re.search(r"\d:\d\d:\d\d", text))


def _checked(stamp: Stamp, name: str) -> _Header | None:
    name = name.strip().removesuffix(":").removesuffix("：").strip("'")
    if not (stamp.numbers and stamp.clock) or len(name) > 60 or _SENTENCE.search(name):
        return None
    return None if name.casefold() in HEADER_LABELS else (stamp, name)


def _time_first(line: str) -> _Header | None:
    found = leading_stamp(unmarked(line).removeprefix("["))
    return _checked(found[0], found[1].removeprefix("]")) if found and found[1][:1] in "] \t\u3000" else None


def _name_first(line: str) -> _Header | None:
    found = trailing_stamp(unmarked(line).rstrip(":：)）]")) if len(line) < 130 else None
    name = found[0].rstrip(" \t([（,—") if found else ""
    return _checked(found[1], name) if found and name else None


def _joined(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Newer desktop versions copy the name and the time on a line each."""
    held: tuple[int, str] | None = None
    for number, line in lines:
        stamp = parse_stamp(line) if held and could_be_name(held[1]) else None
        if held and stamp and stamp.numbers and stamp.clock:
            held = held[0], f"{held[1]} {line}"
        else:
            yield from [held] if held else []
            held = number, line
    yield from [held] if held else []


def _headers(transcript: Transcript, time_first: bool) -> list[int]:
    header_of, lines = _time_first if time_first else _name_first, enumerate(transcript.head_lines)
    lines_seen = (line for _, line in (lines if time_first else _joined(lines)))
    return [n for n, line in enumerate(lines_seen) if (found := header_of(line)) and found[1]]


def detect(transcript: Transcript) -> bool:
    found = max(_headers(transcript, True), _headers(transcript, False), key=len)
    with_body = set(found) - {n - 1 for n in found} - {len(transcript.head_lines) - 1}
    if len(found) == 1:  # a title with a time in it looks the same
        return (
            bool(with_body)
            and found == [0]
            and (len(transcript.head_lines) <= 2 or _has_seconds(transcript.head_lines[0]))
        )
    return bool(found) and found[0] < 15 and len(with_body) * 2 >= len(found)


def read(transcript: Transcript) -> Iterator[Event]:
    time_first = len(_headers(transcript, True)) >= len(_headers(transcript, False))
    lines = transcript.lines() if time_first else _joined(transcript.lines())
    seconds: bool | None = None

    def header_of(line: str) -> _Header | None:
        """Where the export writes seconds, a time without them was typed by someone."""
        nonlocal seconds
        found = _time_first(line) if time_first else _name_first(line)
        if found and seconds is None:
            seconds = _has_seconds(line)
        return None if found and seconds and not _has_seconds(line) else found

    for block in blocks(lines, header_of):
        if not block.header:
            yield Skip(HEADING)
            continue
        stamp, name = block.header
        if reason := NOTICE if name.casefold() in MACHINES else placeholder(block.text):
            yield Skip(reason, stamp, name)
        else:
            yield Turn(text=block.text, speaker=name or UNKNOWN, time=stamp, line=block.line)


READER = Reader(name="wechat", detect=detect, read=read, priority=30)
