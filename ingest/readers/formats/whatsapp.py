"""WhatsApp's "Export chat" text, from iOS and Android in any language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from graphmem.ingest.readers import Broken, Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import blocks
from graphmem.ingest.readers.events import DELETED, EMPTY, HEADING, MEDIA, NOTICE
from graphmem.ingest.readers.locales import MARKS, WORDS, any_of, folded, unmarked
from graphmem.ingest.readers.stamps import Stamp, parse_stamp

_WORDS = WORDS["whatsapp"]
_LAYOUTS = {
    "ios": re.compile(r"\[([^\[\]]{8,60})\]\s?(?:-\s)?(.*)"),
    "android": re.compile(r"(.{8,60}?)\s[-–](?:\s|$)(.*)"),
    "old ios": re.compile(r"(\d.{8,40}?):\s(.*)"),
}
_NAMED = re.compile(r"(.{1,100}?)(?:\s?:(?:\s|$)|：)(.*)")
_DATE_AND_CLOCK = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\D{1,12}\d\d?[:.]\d\d\S{0,8}(?:\s\S{1,12})?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]")
_MARK = "[\u200e\u200f]"
_EXACT = {
    **dict.fromkeys(folded(_WORDS["deleted"]), DELETED),
    **dict.fromkeys(folded(_WORDS["notices"]), NOTICE),
}
_NOTICE = re.compile(
    rf"{any_of(_WORDS['notice_starts'])}|{any_of(_WORDS['polls'])}\s?[:：]\s*\n"
    r"|\w{2,20}\s?[:：] ?https://maps\.google\.com/\?q=\S+$"
)
_OMITTED = rf"{any_of(_WORDS['media'])}\s?{any_of(_WORDS['omitted'])}"
# Whatever the language, Android puts a placeholder in angle brackets and names its files alike.
_ATTACHMENT = re.compile(
    rf"<[^<>=/\d]{{2,50}}>|<[^<>:：]{{2,30}}[:：][^<>]{{1,200}}>|{_OMITTED}"
    r"|[A-Z]{3}-\d{8}-WA\d+\.\w* ?[(（<].{2,40}[)）>]"
    rf"|.{{1,200}}\.\w{{2,5}} ?[(（<]{any_of(_WORDS['attached'])}[)）>]"
    rf"|.{{1,200}}\.\w{{2,5}} (?:• .{{1,30}} )?(?:{_OMITTED}|<[^<>]{{2,200}}>)",
    re.IGNORECASE,
)
# "<This message was edited>", or what iOS puts after a caption.
_SUFFIX = re.compile(
    rf"\s(?:{_MARK}<[^<>]{{2,200}}>"
    rf"|<(?-i:(?![a-z]))[^<>=/\d\s]{{2,20}}(?: [^<>=/\d\s]{{1,20}}){{1,5}}>|{_MARK}{_OMITTED})$"
    r"|<[^<>]{0,12}(?:编辑|編輯|編集)[^<>]{0,8}>$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Header:
    stamp: Stamp
    rest: str
    marked: bool


def _header(line: str, layout: str) -> _Header | None:
    found = _LAYOUTS[layout].match(line.lstrip(MARKS))
    stamp = parse_stamp(found[1]) if found else None
    if not (found and stamp and stamp.numbers and stamp.clock):
        return None
    return _Header(stamp, found[2], marked=line[0] in MARKS)


def _header_or_fault(line: str, layout: str) -> _Header | str | None:
    """A header whose time cannot be read must not pass for more of the message above it."""
    found = _LAYOUTS[layout].match(line.lstrip(MARKS))
    is_meant = found and _DATE_AND_CLOCK.fullmatch(found[1]) and _NAMED.match(found[2])
    return _header(line, layout) or (found[1] if found and is_meant else None)


def _layout(transcript: Transcript) -> str | None:
    """That of the first header. Lines in another were pasted into a message."""
    lines = transcript.head_lines[:30]
    return next((layout for line in lines for layout in _LAYOUTS if _header(line, layout)), None)


def detect(transcript: Transcript) -> bool:
    if not (layout := _layout(transcript)):
        return False
    lines = transcript.head_lines
    headers = [header for line in lines if (header := _header(line, layout))]
    if not any(_NAMED.match(header.rest) for header in headers) and len(headers) < len(lines):
        return False
    if layout != "android" and _ISO.match(headers[0].stamp.written):
        return "\u200e" in transcript.head  # without its marks, this is any log with timestamps
    return any(_header(line, layout) for line in lines[:5]) or len(headers) * 4 >= len(lines)


def read(transcript: Transcript) -> Iterator[Event]:
    layout = _layout(transcript) or "android"
    for block in blocks(transcript.lines(), lambda line: _header_or_fault(line, layout)):
        if not (header := block.header):
            yield Skip(HEADING)
            continue
        if isinstance(header, str):
            yield Broken(block.line, f"{header!r} is not a date and a time")
            continue
        named = _NAMED.match(header.rest)
        # A notice may quote a group's name, colon and all.
        if not named or sum(map(named[1].count, '"“”„«»')) % 2:
            yield Skip(NOTICE, header.stamp)
            continue
        speaker = named[1]
        text = _words(named[2], block.body, ios=layout != "android", marked=header.marked)
        if isinstance(text, Skip):
            yield Skip(text.reason, header.stamp, speaker)
        else:
            yield Turn(text=text, speaker=speaker, role="user", time=header.stamp, line=block.line)


def _words(first: str, below: list[str], *, ios: bool, marked: bool) -> str | Skip:
    text = "\n".join([first, *below]).strip()
    bare = unmarked(text).strip()
    if reason := _EXACT.get(" ".join(bare.rstrip(".。").split()).casefold()):
        return Skip(reason)
    if _NOTICE.match(bare):
        return Skip(NOTICE)
    if _ATTACHMENT.fullmatch(unmarked(first).strip()):
        caption = "\n".join(below).strip()
        return Skip(MEDIA) if not caption or unmarked(first).startswith(caption) else _unedited(caption)
    if ios and first.startswith("\u200e"):
        return Skip(MEDIA if marked else NOTICE)
    if ios and marked and "\u200e" in text:  # a caption, then a placeholder in some language
        text = text.rpartition("\u200e")[0]
    return _unedited(text) or Skip(EMPTY)


def _unedited(text: str) -> str:
    suffix = _SUFFIX.search(text, max(0, len(text) - 250))
    return unmarked(text[: suffix.start()] if suffix else text).strip()


READER = Reader(name="whatsapp", detect=detect, read=read, priority=40, suffixes=(".txt",))
