"""Zoom's saved chat: `09:12:00 From Noor to Everyone:`, with the text beside it or indented below."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import DayClock, blocks, header_date, placeholder
from graphmem.ingest.readers.events import HEADING
from graphmem.ingest.readers.locales import WORDS
from graphmem.ingest.readers.markers import without_reactions
from graphmem.ingest.readers.stamps import Stamp, date_within, parse_stamp

_TIME = re.compile(r"(?:[\d./-]{8,10} )?\d\d?:\d\d:\d\d(?: [AP]M)?")
_TEXT = r"\s?[:：](?:\s|$)(?P<text>.*)"
_ADDRESSED = [
    *(
        re.compile(rf"\s{{1,3}}{sender}\s{{0,2}}(?P<name>[^:：]{{1,80}})\s{to}\s[^:：]{{1,100}}{_TEXT}", re.I)
        for sender, to in WORDS["zoom"]["from_and_to"]
    ),
    re.compile(rf"\s{{1,3}}From\s{{1,2}}(?P<name>.{{1,80}}?){_TEXT}"),
]


@dataclass(frozen=True, slots=True)
class _Header:
    stamp: Stamp
    name: str
    text: str


def _header(line: str) -> _Header | None:
    if not (time := _TIME.match(line)) or not (stamp := parse_stamp(time[0])):
        return None
    found = next(filter(None, (pattern.match(line, time.end()) for pattern in _ADDRESSED)), None)
    return _Header(stamp, found["name"].strip(), found["text"]) if found else None


def detect(transcript: Transcript) -> bool:
    timed = list(filter(_TIME.match, transcript.head_lines[:15]))
    return sum(bool(_header(line)) for line in timed) * 2 >= max(1, len(timed))


def read(transcript: Transcript) -> Iterator[Event]:
    return without_reactions(_messages(transcript))


def _messages(transcript: Transcript) -> Iterator[Event]:
    clock = DayClock()
    for block in blocks(transcript.lines(), _header):
        if not (header := block.header):
            day = next(filter(None, map(date_within, block.body)), None)
            clock = DayClock(day)
            yield from header_date(day)
            yield Skip(HEADING)
            continue
        time, offset = clock.place(header.stamp)
        text = "\n".join(line.strip() for line in (header.text, *block.body)).strip()
        if reason := placeholder(text):
            yield Skip(reason)
        else:
            yield Turn(text=text, speaker=header.name, time=time, offset=offset, line=block.line)


READER = Reader(name="zoom", detect=detect, read=read, priority=48)
