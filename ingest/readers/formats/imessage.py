"""iMessage, as imessage-exporter writes it in text: a time, the sender and the message, a line each."""

import re
from collections.abc import Iterator

from graphmem.ingest.readers import Broken, Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import Block, blocks_ahead
from graphmem.ingest.readers.events import DELETED, MEDIA, NOTICE

_TIME = re.compile(r"([A-Z][a-z]{2} \d\d?, \d{4}\s{1,2}\d\d?:\d\d:\d\d\s[AP]M)(?: |$)")
_HEADER = re.compile(rf"{_TIME.pattern}(?:\(.{{1,200}}\))?")
_EDIT = re.compile(r"Edited [\w ,]{1,80} later: ")
_TAPBACK = re.compile(r"\s|.{1,40} by \S|Sticker from ")
_EXPORTERS_OWN = re.compile(
    r"This message responded to an earlier message\.|Attachment missing!|Unable to format .*"
    r"|Sent with (?:Confetti|Echo|Fireworks|Balloons|Heart|Lasers|Shooting Start?|Sparkles|Spotlight"
    r"|Slam|Loud|Gentle|Invisible Ink)|(?:Started|Stopped) sharing location!|(?:\w{1,12} )?Sticker from .*"
    r"|.{1,80} (?:unsent this message part.{0,80}!|deleted a message\.)"
    r"|(?:~?/|[A-Z]:\\|[Aa]ttachments[/\\]).{1,500}\.\w{2,30}|[\w-]{1,80}\.(?i:heic|jpe?g|png|gif|mov|mp4|caf)"
)
_APP = re.compile(
    r"[A-Z][\w .-]{0,40} message:|(?:SharePlay|Digital Touch|Handwritten) Message|Apple (?:Pay|Cash) "
)
_LINK = re.compile(r"https?://\S+")
_DELETED = "This message was deleted from the conversation!"


def _header(line: str, following: str) -> str | None:
    found = _HEADER.fullmatch(line)
    return found[1] if found and following else None


def detect(transcript: Transcript) -> bool:
    lines = transcript.head_lines
    return bool(lines and _TIME.match(lines[0])) and any(map(_header, lines, lines[1:]))


def read(transcript: Transcript) -> Iterator[Event]:
    for block in blocks_ahead(transcript.lines(), _header):
        # A notice is one line, time and all. So is the first version of an edit, but no blank is above that.
        notices = {
            n for n, line in enumerate(block.body) if _TIME.match(line) and not (n and block.body[n - 1])
        }
        if block.header:
            yield _message(block, block.body[1 : min(notices, default=None)])
        elif any(line and n not in notices for n, line in enumerate(block.body)):
            yield Broken(block.line, "this text has no time and sender above it")
        yield from [Skip(NOTICE)] * len(notices)


def _message(block: Block[str], body: list[str]) -> Event:
    sender = block.body[0]
    if _DELETED in body:
        return Skip(DELETED, block.header, sender)
    lines = [line for line in _last_version(_own_lines(body)) if not _EXPORTERS_OWN.fullmatch(line)]
    if lines and _LINK.fullmatch(lines[0]):  # the page's title and summary follow
        del lines[1:]
    text = "\n".join(line.removeprefix("Transcription: ") for line in lines).replace("\ufffc", "").strip()
    if not text or _APP.match(text):
        return Skip(MEDIA, block.header, sender)
    return Turn(text=text, speaker=sender, role="user", time=block.header, line=block.line)


def _own_lines(body: list[str]) -> Iterator[str]:
    """Without tapbacks, and without the indented replies, which come again in their own place."""
    inside = None
    for line in body:
        if line in ("Tapbacks:", "Reactions:"):
            inside = "tapbacks"
        elif line.startswith("    ") and _HEADER.fullmatch(line.lstrip()):
            inside = "reply"
        elif not inside or not (line[:1] in " " or (inside == "tapbacks" and _TAPBACK.match(line))):
            inside = None
            yield line


def _last_version(lines: Iterator[str]) -> list[str]:
    kept: list[str] = []
    start = None
    for line in lines:
        if found := _TIME.match(line):
            start = len(kept)
        elif start is not None and (found := _EDIT.match(line)):
            del kept[start:]
        kept.append(line[found.end() :] if found else line)
    return kept


READER = Reader(name="imessage", detect=detect, read=read, priority=76)
