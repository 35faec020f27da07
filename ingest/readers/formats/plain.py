"""Plain or Markdown `Speaker: text`, with optional timestamps and date headings."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import Block, DayClock, blocks, header_date, placeholder
from graphmem.ingest.readers.events import HEADING, MEDIA, NO_SPEAKER, NOTICE
from graphmem.ingest.readers.labels import (
    Label,
    date_heading,
    is_header_field,
    label_of,
    lone_clock,
    without_stamp,
)
from graphmem.ingest.readers.locales import WORDS, folded
from graphmem.ingest.readers.markers import without_reactions
from graphmem.ingest.readers.path_dates import date_in_name
from graphmem.ingest.readers.speakers import MACHINES, ROLE_LABELS
from graphmem.ingest.readers.stamps import Stamp, date_within

_RULE = re.compile(r"[-=*_]{3,}")
_MARKDOWN_HEADING = re.compile(r"#{1,6}\s")
_RECORD_FIELDS = folded(WORDS["speakers"]["record_fields"])
_ZOOM_RECORDING = re.compile(r"\d\d:\d\d:\d\d\t[^\t]{1,80}:\t")
# What sigtop's short format puts in place of a message, and before one.
_SIGTOP_NOTICE = re.compile(r"\[[a-z][a-z\d-]{2,40} message\]")
_SIGTOP_DETAILS = re.compile(
    r"\[(?:(?:reply to .{1,80} on [\d :-]{16}|edited|\d+ attachments?)(?:, )?){1,3}\] ?"
)


@dataclass(frozen=True, slots=True)
class _Heading:
    day: Stamp | None = None
    clock: Stamp | str | None = None


class _Headers:
    """Decides, line by line, what starts a turn. It never looks ahead, so a longer file reads the same."""

    def __init__(self) -> None:
        self._first: Label | None = None
        self._speakers: dict[str, str] = {}
        self._in_code = False
        self._in_section = False
        self._dated = False

    def __call__(self, line: str) -> Label | _Heading | None:
        if line.count("```") % 2 and self._first:
            was_in_code, self._in_code = self._in_code, not self._in_code
            if was_in_code:
                return None
        elif self._in_code and not self._is_known(label_of(line)):
            return None
        else:
            self._in_code = False
        if day := self._day(line):
            self._in_section, self._dated = False, True
            return _Heading(day=day)
        first = self._first.name if self._first else ""
        label = label_of(line, lower_case=first.islower() and first not in ROLE_LABELS)
        if label and self._accepts(label, indented=line[0].isspace()):
            self._in_section = True
            name = self._speakers.setdefault(label.name.casefold(), label.name)
            return Label(name, label.text, label.stamp, label.style)
        if clock := lone_clock(line):
            return _Heading(clock=clock)
        return self._heading(line)

    def _day(self, line: str) -> Stamp | None:
        if self._is_ai_chat() and not self._dated:
            return None
        is_date_field = line.lstrip("*_").casefold().startswith(("date:", "date**", "日期"))
        return (
            date_within(line)
            if is_date_field and (self._dated or not self._in_section)
            else date_heading(line)
        )

    def _heading(self, line: str) -> _Heading | None:
        first = self._first
        if first and first.stamp and without_stamp(line)[0] and (line[0] in "[(" or first.style == "nick"):
            return _Heading()  # a notice, such as "[10:32] Bo joined"
        if not self._first or (is_header_field(line) and not self._in_section):
            is_title = len(line) < 120 and not self._dated and "export" not in line.casefold()
            day = date_within(line) if is_title else None
            self._dated |= bool(day)
            return _Heading(day=day)
        if _RULE.fullmatch(line):
            self._in_section = False
        elif _MARKDOWN_HEADING.match(line) and not self._is_ai_chat():
            self._in_section = False
            return _Heading()
        return None

    def _is_known(self, label: Label | None) -> bool:
        return label is not None and label.name.casefold() in self._speakers

    def _is_ai_chat(self) -> bool:
        """A model's replies are full of headings and labels of their own."""
        return len(self._speakers.keys() & ROLE_LABELS) >= 2

    def _accepts(self, label: Label, *, indented: bool) -> bool:
        if self._first is None:
            self._first = label
        if self._is_known(label):
            return True
        if self._is_ai_chat():
            return label.name.casefold() in ROLE_LABELS or label.name.casefold() in MACHINES
        if label is self._first or label.stamp:
            return True
        alike = label.style == self._first.style or len(self._speakers) < 2
        return alike and not indented and not self._first.stamp


def _blocks(lines: Iterable[tuple[int, str]]) -> Iterator[Block[Label | _Heading]]:
    return blocks(lines, _Headers())


def detect(transcript: Transcript) -> bool:
    if transcript.json_keys:
        return False
    found = _blocks(enumerate(transcript.head_lines))
    labels = [block.header for block in found if isinstance(block.header, Label)]
    if _is_data(labels):
        return False
    turns = Counter(label.name.casefold() for label in labels)
    share = turns.total() / max(1, sum(map(_is_prose, transcript.head_lines)))
    if len(turns.keys() & ROLE_LABELS) >= 2 or share > 0.6:
        return True
    if (len(turns) >= 2 and turns.total() > len(turns)) or _is_log(transcript, labels):
        return share >= 0.1
    return share >= (0.3 if len(turns) >= 2 else 0.5) and not date_in_name(transcript.path)


def _is_data(labels: list[Label]) -> bool:
    """Whether the labels name a record's fields, or settings: many, each once, with a bare value."""
    names = {label.name.casefold() for label in labels}
    if len(names & _RECORD_FIELDS) * 2 > len(names) - (len(names) > 2):
        return True
    bare = sum(label.name.islower() and len(label.text.split()) <= 1 and not label.stamp for label in labels)
    return len(names) == len(labels) > 2 and bare * 3 >= len(labels) * 2 and not names & ROLE_LABELS


def _is_prose(line: str) -> bool:
    return not (line[0] == "#" or is_header_field(line) or date_heading(line))


def _is_log(transcript: Transcript, labels: list[Label]) -> bool:
    """Turns that all start "[2024-03-04 09:00] Name:" are a transcript, even with one speaker."""
    dated = [label for label in labels if isinstance(label.stamp, Stamp) and label.stamp.numbers]
    if len(dated) < max(2, len(labels)) or date_in_name(transcript.path):
        return False
    return transcript.head_lines[0].startswith("[")


def read(transcript: Transcript) -> Iterator[Event]:
    events = _events(transcript)
    return without_reactions(events) if _ZOOM_RECORDING.match(transcript.head) else events


def _events(transcript: Transcript) -> Iterator[Event]:
    clock, last = DayClock(), None
    for block in _blocks(transcript.lines()):
        header = block.header
        if isinstance(header, Label):
            last = header.name
            yield _turn(header, block, clock)
        elif header and header.clock and last and block.text:  # the same speaker goes on
            yield _turn(Label(last, "", header.clock, ""), block, clock)
        elif header and header.clock:
            clock.place(header.clock)
        else:
            if header and header.day:
                clock = DayClock(header.day)
                yield from [] if last else header_date(header.day)
            yield Skip(NO_SPEAKER if block.text else HEADING, header.day if header else None)


def _turn(label: Label, block: Block[Label | _Heading], clock: DayClock) -> Event:
    time, offset = clock.place(label.stamp)
    lines = [label.text, *block.body]
    while len(lines) > 1 and (not lines[-1] or _RULE.fullmatch(lines[-1])):
        lines.pop()
    text = "\n".join(lines).strip()
    if label.stamp and _SIGTOP_NOTICE.fullmatch(text):
        return Skip(NOTICE, time, label.name)
    if label.stamp and (details := _SIGTOP_DETAILS.match(text)) and not (text := text[details.end() :]):
        return Skip(MEDIA, time, label.name)
    if reason := MACHINES.get(label.name.casefold()) or placeholder(text):
        return Skip(reason, time, label.name)
    return Turn(text=text, speaker=label.name, time=time, offset=offset, line=block.line)


READER = Reader(
    name="plain",
    detect=detect,
    read=read,
    priority=20,
    suffixes=(".txt", ".text", ".md", ".markdown", ".log", ""),
)
