"""WhatsApp's "Export chat" text, from iOS, Android and the web, in any language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from graphmem.ingest.readers import Broken, Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import blocks
from graphmem.ingest.readers.events import DELETED, EMPTY, HEADING, MEDIA, NOTICE
from graphmem.ingest.readers.locales import MARKS, WORDS, any_of, folded, unmarked
from graphmem.ingest.readers.markers import forwarded
from graphmem.ingest.readers.speakers import could_be_name
from graphmem.ingest.readers.stamps import Stamp, parse_stamp

_WORDS = WORDS["whatsapp"]
_LAYOUTS = {
    "ios": re.compile(r"\[([^\[\]]{8,60})\]\s?(?:-\s)?(.*)"),
    "android": re.compile(r"(.{8,60}?)\s[-–](?:\s|$)(.*)"),
    "old ios": re.compile(r"(\d.{8,40}?):\s(.*)"),
}
_NAMED = re.compile(r"(.{1,100}?)(?:\s?:(?:\s|$)|：)(.*)")
_TIGHTLY_NAMED = re.compile(r"([^:：]{1,60})(?<!\s)(?<!\D\s\d)(?<!\D\s\d\d):(?!//)\s?(.*)")
_MARKDOWN_TITLE = "# WhatsApp Chat Export"
_MARKDOWN_LINE = re.compile(r"\[([^\[\]]{4,20})\] (?:\*\*(.{1,100}?):\*\* ?)?(.*)")
_MARKDOWN_DAY = re.compile(r"## (.{0,30}\d{4}.{0,12})")
_DATE_AND_CLOCK = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\D{1,12}\d\d?[:.]\d\d\S{0,8}(?:\s\S{1,12})?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]")
_MARK = "[\u200e\u200f]"
_EXACT = {
    **dict.fromkeys(folded(_WORDS["deleted"]), DELETED),
    **dict.fromkeys(folded(_WORDS["notices"]), NOTICE),
}
_LIVE, _SHARED = any_of(_WORDS["live_location"]), any_of(_WORDS["shared"])
_NOTICE = re.compile(
    rf"{any_of(_WORDS['notice_starts'])}|{any_of(_WORDS['polls'])}\s?[:：]\s*\n"
    r"|(?:\*\*)?Poll: .{1,300}\n(?:    )?- |\d{1,3} contacts shared$"
    rf"|(?i:(?:{_LIVE}\s?{_SHARED}|{_SHARED}\s?{_LIVE})[.。]?$)"
    rf"|(?:[^\s:：]{{2,20}}|(?i:{_LIVE}|Vị trí)|.{{1,200}}: [-\d., ]{{3,50}} -)\s?[:：]? ?"
    r"https://maps\.google\.com/\?q=\S+$"
)
_OMITTED = rf"{any_of(_WORDS['media'])}\s?{any_of(_WORDS['omitted'])}"
_ATTACHED = rf"[(（<]{any_of(_WORDS['attached'])}[)）>]"
_FILE = r".{1,200}\.\w{2,5}"
# Whatever the language, Android puts a placeholder in angle brackets and names its files alike, and iOS
# follows a document's name with its count of pages.
_ATTACHMENT = re.compile(
    rf"<[^<>=/\d]{{2,50}}>|<[^<>:：]{{2,30}}[:：][^<>]{{1,200}}>|{_OMITTED}|GIF attached"
    r"|(?:[A-Z]{3}-\d{8}-WA\d+\.\w*|.{1,200}\.vcf) ?[(（<].{2,40}[)）>]"
    rf"|{_FILE} ?{_ATTACHED}|{_FILE} (?:• .{{1,30}} )?(?:{_OMITTED}|<[^<>]{{2,200}}>)"
    rf"|{_FILE}\s•\s\D{{0,12}}\d{{1,5}}\D{{1,60}}",
    re.IGNORECASE,
)
_DOCUMENT = re.compile(rf"{_MARK}?({_FILE})\s?(?:[(（][^()（）]{{2,40}}[)）]|{_MARK}\D{{2,60}})")
# WhatsApp Web writes a caption on the placeholder's own line.
_BEFORE_CAPTION = re.compile(
    rf"(?:<[^<>]{{0,30}}{any_of(_WORDS['omitted'])}>|(?:{_FILE}|{any_of(_WORDS['media'])}) {_ATTACHED}"
    rf"|\[{any_of([*_WORDS['media'], *_WORDS['bracketed']])}(?:: [^\[\]]{{1,200}})?\]"
    rf"(?:\(media/.{{1,300}}?\.\w+\))?)"
    r"(?: |$)",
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
    if transcript.head.startswith(_MARKDOWN_TITLE):
        return True
    if not (layout := _layout(transcript)):
        return False
    lines, headers = transcript.head_lines, _first_headers(transcript, layout)
    if not any(_named(header.rest, tight=False) for header in headers) and len(headers) < len(lines):
        return False
    if (clock := headers[0].stamp.clock) and clock.microsecond:  # only programs log fractions of a second
        return False
    if layout != "android" and _ISO.match(headers[0].stamp.written):
        return "\u200e" in transcript.head  # without its marks, this is any log with timestamps
    return any(_header(line, layout) for line in lines[:5]) or len(headers) * 4 >= len(lines)


def _first_headers(transcript: Transcript, layout: str) -> list[_Header]:
    return [header for line in transcript.head_lines if (header := _header(line, layout))]


def _named(rest: str, *, tight: bool) -> tuple[str, str] | None:
    """The speaker and the text. In a `tight` file no space follows the colon, so the first one counts."""
    spaced, unspaced = _NAMED.match(rest), _TIGHTLY_NAMED.match(rest)
    if unspaced and not (could_be_name(unspaced[1]) and unspaced[2].strip(" .")):
        unspaced = None
    found = (unspaced or spaced) if tight else (spaced or unspaced)
    # A notice may quote a group's name, colon and all.
    if not found or sum(map(found[1].count, '"“”„«»')) % 2 or " to '" in found[1]:
        return None
    return found[1], found[2]


def read(transcript: Transcript) -> Iterator[Event]:
    return _markdown(transcript) if transcript.head.startswith(_MARKDOWN_TITLE) else _text(transcript)


def _text(transcript: Transcript) -> Iterator[Event]:
    layout = _layout(transcript) or "android"
    after_colon = [header.rest.partition(":")[2][:1] for header in _first_headers(transcript, layout)]
    tight = after_colon.count(" ") * 2 < len(list(filter(None, after_colon)))
    for block in blocks(transcript.lines(), lambda line: _header_or_fault(line, layout)):
        if not (header := block.header):
            yield Skip(HEADING)
        elif isinstance(header, str):
            yield Broken(block.line, f"{header!r} is not a date and a time")
        elif named := _named(header.rest, tight=tight):
            yield _message(named[0], [named[1], *block.body], header, block.line, ios=layout != "android")
        else:
            yield Skip(NOTICE, header.stamp)


def _markdown_header(line: str) -> re.Match[str] | None:
    found = _MARKDOWN_LINE.match(line)
    return found if found and parse_stamp(found[1]) else _MARKDOWN_DAY.fullmatch(line)


def _markdown(transcript: Transcript) -> Iterator[Event]:
    """WhatsApp Web's second copy of a chat. Its messages get the same ids as those of the text."""
    day: Stamp | None = None
    for block in blocks(transcript.lines(), _markdown_header):
        if not (found := block.header):
            yield Skip(HEADING)
        elif found.re is _MARKDOWN_DAY:
            day = parse_stamp(found[1])
            yield from [] if day else [Broken(block.line, f"{found[1]!r} is not a date; ingest chat.txt")]
        elif day and (clock := parse_stamp(found[1])):
            header = _Header(replace(day, clock=clock.clock), "", marked=False)
            lines = _markdown_body(found[3], block.body)
            yield (
                _message(found[2], lines, header, block.line, ios=False)
                if found[2]
                else Skip(NOTICE, header.stamp)
            )
        else:
            yield Skip("message with no date")


def _markdown_body(first: str, below: list[str]) -> list[str]:
    """Without the quote that opens a reply, the rule that ends a day, and the italics of a placeholder."""
    text = "\n".join([first, *below]).strip().removesuffix("\n---").strip()
    if not first and text.startswith("> _"):
        text = text.partition("_\n")[2].strip()
    if text.startswith("_") and _skip_reason(text.strip("_")):
        text = text.strip("_")
    return text.split("\n")


def _message(speaker: str, lines: list[str], header: _Header, line: int, *, ios: bool) -> Turn | Skip:
    speaker, first = forwarded(lines[0]) or (speaker, lines[0])
    text = _words(first, lines[1:], ios=ios, marked=header.marked)
    if isinstance(text, Skip):
        return Skip(text.reason, header.stamp, speaker)
    return Turn(text=text, speaker=speaker, role="user", time=header.stamp, line=line)


def _skip_reason(text: str) -> str | None:
    exact = _EXACT.get(" ".join(text.rstrip(".。").split()).casefold())
    return exact or (NOTICE if _NOTICE.match(text) else None)


def _is_attachment(first: str, below: str, *, marked: bool) -> bool:
    """In an unknown language, a document is known by a direction mark, or by its name coming twice."""
    document = _DOCUMENT.fullmatch(first)
    if document and (marked or first[0] in MARKS or below == document[1]):
        return True
    return bool(_ATTACHMENT.fullmatch(unmarked(first).strip()))


def _words(first: str, below: list[str], *, ios: bool, marked: bool) -> str | Skip:
    text, caption = "\n".join([first, *below]).strip(), "\n".join(below).strip()
    if reason := _skip_reason(unmarked(text).strip()):
        return Skip(reason)
    if _is_attachment(first, caption, marked=marked):
        return Skip(MEDIA) if not caption or unmarked(first).startswith(caption) else _unedited(caption)
    if placeholder := _BEFORE_CAPTION.match(first):
        return _unedited(text[placeholder.end() :]) or Skip(MEDIA)
    if ios and first.startswith("\u200e"):
        return Skip(MEDIA if marked else NOTICE)
    if ios and marked and "\u200e" in text:  # a caption, then a placeholder in some language
        text = text.rpartition("\u200e")[0]
    return _unedited(text) or Skip(EMPTY)


def _unedited(text: str) -> str:
    suffix = _SUFFIX.search(text, max(0, len(text) - 250))
    return unmarked(text[: suffix.start()] if suffix else text).strip()


READER = Reader(name="whatsapp", detect=detect, read=read, priority=40, suffixes=(".txt",))
