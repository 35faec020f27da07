"""Meeting transcripts with a name and a clock above each turn: Otter, Teams and Zoom's captions."""

import re
from collections.abc import Iterator

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import DayClock, blocks, header_date, placeholder
from graphmem.ingest.readers.events import HEADING, NOTICE
from graphmem.ingest.readers.formats import zoom
from graphmem.ingest.readers.labels import date_heading
from graphmem.ingest.readers.speakers import could_be_name, looks_like_name
from graphmem.ingest.readers.stamps import Stamp, date_within, parse_stamp

_CLOCK = r"(?P<clock>\d{1,3}:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?)"
_SURE = (re.compile(rf"\[(?P<name>[^\[\]]{{1,60}})\]\s{_CLOCK}$"),)
_LIKELY = (
    re.compile(rf"(?P<name>[^:：\s][^:：]{{0,59}}?)(?:\s{{1,4}}(?:[-|]\s)?[(\[（]?|[(（]){_CLOCK}[)\]）]?$"),
    re.compile(rf"\[?{_CLOCK}\]?\s{{1,4}}(?:[-|]\s)?(?P<name>[^:：]{{1,60}})$"),
)
_NOTICE = re.compile(
    r'Reacted to ["“].*|.{1,60} (?:started|stopped) transcription|Transcribed by https://\S+'
)


def _header(line: str, pattern: re.Pattern[str]) -> re.Match[str] | None:
    found = pattern.match(line)
    if not found or date_heading(line):  # "March 1, 2025, 4:00PM" is no name and clock
        return None
    return found if (could_be_name if pattern in _SURE else looks_like_name)(found["name"]) else None


def _layout(transcript: Transcript) -> tuple[re.Pattern[str], list[int]]:
    """The commonest kind of header, and where it occurs."""
    lines = list(enumerate(transcript.head_lines))
    found = ((pattern, [n for n, line in lines if _header(line, pattern)]) for pattern in _SURE + _LIKELY)
    return max(found, key=lambda layout: len(layout[1]))


def detect(transcript: Transcript) -> bool:
    pattern, found = _layout(transcript)
    if pattern in _SURE:
        return bool(found) and found[0] < 15
    with_body = set(found) - {n - 1 for n in found}
    fewest = 1 if any(map(_NOTICE.fullmatch, transcript.head_lines[:6])) else 2
    return len(with_body) >= max(fewest, len(transcript.head_lines) // 12, len(found) * 0.7) and found[0] < 15


def read(transcript: Transcript) -> Iterator[Event]:
    return zoom.read(transcript) if zoom.detect(transcript) else _turns(transcript)


def _turns(transcript: Transcript) -> Iterator[Event]:
    pattern, _ = _layout(transcript)
    clock, begun = DayClock(), False
    for block in blocks(transcript.lines(), lambda line: _header(line, pattern) or date_heading(line)):
        header = block.header
        if header is None or isinstance(header, Stamp):
            day = header or next(filter(None, map(date_within, block.body)), None)
            clock = DayClock(day)
            yield from [] if begun else header_date(day)
            yield Skip(HEADING)
            continue
        begun = True
        written: Stamp | str = parse_stamp(header["clock"]) or header["clock"]
        time, offset = clock.place(written)
        lines = [line.strip() for line in block.body]
        text = "\n".join(line for line in lines if not _NOTICE.fullmatch(line)).strip()
        if reason := NOTICE if any(lines) and not text else placeholder(text):
            yield Skip(reason)
        else:
            yield Turn(text=text, speaker=header["name"], time=time, offset=offset, line=block.line)


READER = Reader(name="meeting", detect=detect, read=read, priority=25)
