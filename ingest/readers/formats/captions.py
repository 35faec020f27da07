"""WebVTT and SRT, as Zoom, Teams, Webex and subtitle tools write them."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise

from graphmem.ingest.readers import Broken, Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import header_date
from graphmem.ingest.readers.events import NOTICE
from graphmem.ingest.readers.fields import elapsed
from graphmem.ingest.readers.locales import unmarked
from graphmem.ingest.readers.speakers import UNKNOWN, clean_name, could_be_name, looks_like_name
from graphmem.ingest.readers.stamps import Stamp, date_within

_TIMING = re.compile(r"\s{0,8}([\d:.,]{4,16})\s{0,8}-->\s{0,8}[\d:.,]{4,16}")
_BAD_TIMING = re.compile(r"\S{0,20}\d:\S{1,20} ?-{1,2}>")
_CUE_ID = re.compile(r'\d+|[0-9a-f-]{36}(?:/[\d-]+)?|\d+ "(?P<name>[^"]{1,80})" \(\d+\)')
_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,80})?\s([^<>]{1,200})>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|<[\d:.]{5,16}>|\{\\[^{}]{1,80}\}")
_LABEL = re.compile(
    r"(?:>>|-)?\s?(?:\[(?P<boxed>[^\[\]]{1,60})\](?::|(?=\s\w))|(?P<name>[^:：]{1,80})(?::(?:\s|$)|：))\s*"
)
_SOUND = re.compile(r"\[[^\[\]]{1,60}\]|\([^()]{1,60}\)|[♪♫\s]+")
_TURN_CHARACTERS = 1500  # a longer monologue is split, at the end of a sentence if one comes


@dataclass(slots=True)
class _Cue:
    line: int
    start: timedelta
    speaker: str | None
    lines: list[str]
    named_above: bool
    """Old Teams transcripts, whose times have no leading zeros, put the name on a line of its own."""


def detect(transcript: Transcript) -> bool:
    lines = transcript.head_lines[:12]
    return bool(lines) and (lines[0].startswith("WEBVTT") or any(map(_TIMING.match, lines)))


def read(transcript: Transcript) -> Iterator[Event]:
    day, voices = _header_date(transcript), bool(_VOICE.search(transcript.head))
    firsts = [line for above, line in pairwise(transcript.head_lines) if _TIMING.match(above)]
    labelled = voices or sum(bool(_label(line, loose=True)) for line in firsts) > 0.6 * len(firsts)
    yield from header_date(day)
    yield from _joined(_lines(transcript, day, labelled=labelled, voices=voices), labelled=labelled)


def _lines(transcript: Transcript, day: Stamp | None, *, labelled: bool, voices: bool) -> Iterator[Event]:
    """A turn for each line of each cue. It has no speaker unless the cue names one."""
    rolling = "<c>" in transcript.head  # automatic captions show each line twice
    last_line = None
    for cue in _cues(transcript):
        if isinstance(cue, Broken):
            yield cue
            continue
        for speaker, text in _utterances(cue, labelled=labelled, voices=voices):
            if rolling and text == last_line:
                continue
            last_line = text
            if _SOUND.fullmatch(text):
                yield Skip(NOTICE)
            else:
                name = clean_name(speaker or "")
                yield Turn(text=text, speaker=name, role="user", time=day, offset=cue.start, line=cue.line)


def _joined(events: Iterator[Event], *, labelled: bool) -> Iterator[Event]:
    """Join a speaker's adjacent lines. Unless every cue is labelled, a line with no name continues a turn."""
    held: Turn | None = None
    parts, length = list[str](), 0
    for event in events:
        if not isinstance(event, Turn):
            yield event
            continue
        speaker = event.speaker or (held.speaker if held and not labelled else UNKNOWN)
        # Two unnamed cues may be two people, so only the lines of one cue are joined.
        if held and held.speaker == speaker and (held.line == event.line or _goes_on(held, parts, length)):
            parts.append(_gap(parts[-1], event.text) + event.text)
            length += len(parts[-1])
        else:
            yield from [replace(held, text="".join(parts))] if held else []
            held, parts, length = replace(event, speaker=speaker), [event.text], len(event.text)
    yield from [replace(held, text="".join(parts))] if held else []


def _gap(first: str, second: str) -> str:
    """Chinese and Japanese take no space between lines."""
    return "" if first[-1] >= "\u3000" and "\u3000" <= second[0] < "\uac00" else " "


def _goes_on(turn: Turn, parts: list[str], length: int) -> bool:
    room = _TURN_CHARACTERS * (1 if parts[-1][-1] in ".!?。！？" else 2)
    return turn.speaker != UNKNOWN and length <= room


def _header_date(transcript: Transcript) -> Stamp | None:
    for line in transcript.head_lines:
        if _TIMING.match(line):
            break
        if not _CUE_ID.fullmatch(line) and (stamp := date_within(line)):
            return stamp
    return None


def _cues(transcript: Transcript) -> Iterator[_Cue | Broken]:
    cue: _Cue | None = None
    above, loose = "", list[str]()  # `loose` follows a blank line: an id, a note or more of the cue
    for number, line in transcript.lines():
        timing = _TIMING.match(line)
        if timing or _BAD_TIMING.match(line):
            if cue:
                yield _closed(cue, loose, above)
            cue, loose = _open_cue(number, timing, above), []
            if cue is None:
                yield Broken(number, f"{line[:60]!r} is not a cue's timing")
        elif cue and (line or cue.lines):
            (loose if loose or not line else cue.lines).append(line)
        above = line
    if cue:
        cue.lines += _strays(loose)
        yield cue


def _closed(cue: _Cue, loose: list[str], above: str) -> _Cue:
    """The cue with its stray text, and without the line `above` the next timing if that is an id."""
    cue.lines += _strays(loose[:-1] if above else loose)
    if cue.lines and not loose and _CUE_ID.fullmatch(above):
        cue.lines.pop()
    return cue


def _strays(lines: list[str]) -> list[str]:
    """Text that a blank line parted from its cue."""
    paragraphs = (paragraph.strip() for paragraph in "\n".join(lines).split("\n\n"))
    kept = (text for text in paragraphs if not text.startswith(("NOTE", "STYLE", "REGION", "WEBVTT")))
    return [line for text in kept for line in text.split("\n") if line and not _CUE_ID.fullmatch(line)]


def _open_cue(number: int, timing: re.Match[str] | None, above: str) -> _Cue | None:
    start = elapsed(timing[1]) if timing else None
    if timing is None or start is None:
        return None
    cue_id = _CUE_ID.fullmatch(above)
    return _Cue(
        number, start, cue_id["name"] if cue_id else None, [], bool(re.match(r"\d:\d+:\d+\.", timing[1]))
    )


def _label(line: str, *, loose: bool) -> tuple[str, str] | None:
    found = _LABEL.match(line)
    name = (found["boxed"] or found["name"]).strip() if found else ""
    if found and found["boxed"] and "]:" not in found[0] and not (loose and name[:1].isupper()):
        return None  # a sound, as in "[laughs] no"
    return (
        (name, line[found.end() :])
        if found and (could_be_name(re.sub('["“”#*]', "", name)) if loose else looks_like_name(name))
        else None
    )


def _utterances(cue: _Cue, *, labelled: bool, voices: bool) -> Iterator[tuple[str | None, str]]:
    speaker, lines = cue.speaker, cue.lines
    if cue.named_above and len(lines) > 1 and ":" not in lines[0] and looks_like_name(lines[0]):
        speaker, *lines = lines
    for index, line in enumerate(lines):
        parts = _VOICE.split(line)
        for voice, marked_up in zip([None, *parts[1::2]], parts[::2], strict=True):
            text = unmarked(html.unescape(_TAG.sub("", marked_up))).strip()
            if voice:
                speaker = html.unescape(voice)
            elif not (voices or cue.speaker) and (label := _label(text, loose=labelled and index == 0)):
                speaker, text = label
            elif text.startswith(">>"):  # someone else, unnamed
                speaker, text = UNKNOWN, text[2:].strip()
            if text:
                yield speaker, text


READER = Reader(name="captions", detect=detect, read=read, priority=55, suffixes=(".vtt", ".srt"))
