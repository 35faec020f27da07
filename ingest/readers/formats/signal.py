"""Signal Desktop's chats as sigtop writes them: a few `Field: value` lines, a blank line and the text."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import blocks_ahead
from graphmem.ingest.readers.events import EMPTY, MEDIA, NOTICE
from graphmem.ingest.readers.speakers import UNKNOWN

# A phone number, a user name, an account id or "group".
_DETAIL = re.compile(r" \((?:\+\d{5,20}|\w{1,40}\.\d{2,12}|[0-9a-fA-F-]{36}|group)\)$")
_START = re.compile(r"^Type: [\w-]{1,60}\n(?:Sent|Received): ", re.MULTILINE)


def _field(line: str, following: str) -> tuple[str, str] | None:
    """A field that opens a record. A message may have such a line too, but not the next one as well."""
    name, _, value = line.partition(": ")
    opens = {
        "Conversation": bool(_DETAIL.search(value)),
        "From": following in ("Type: incoming", "Type: outgoing"),
        "Type": following.startswith(("Sent: ", "Received: ")),
    }
    return (name, _DETAIL.sub("", value)) if opens.get(name) else None


def detect(transcript: Transcript) -> bool:
    lines = transcript.head_lines[:5]
    return bool(_START.search("\n".join(lines))) and lines[0].startswith(("Conversation:", "From:", "Type:"))


def read(transcript: Transcript) -> Iterator[Event]:
    chat, sender = "", UNKNOWN
    for block in blocks_ahead(transcript.lines(), _field):
        name, value = block.header or ("", "")
        if block.body[-2:-1] == [""] and block.body[-1].startswith("From: "):
            block.body.pop()  # it opens a notice, as a message ends with a blank line
        if name == "Conversation":
            chat = value
        elif name == "From":
            sender = value
        elif name == "Type":
            yield _message(value, sender, block.body, chat, block.line)
            sender = UNKNOWN


def _message(kind: str, sender: str, lines: list[str], chat: str, line: int) -> Event:
    if kind not in ("incoming", "outgoing"):
        return Skip(NOTICE)
    fields, body = _parted(lines)
    if "Edited" in fields:  # every version follows behind a bar, the newest first
        newest = takewhile(lambda text: not text.startswith("| Version: "), body[1:])
        _, body = _parted([text[2:] for text in newest])
    if body and body[0].startswith("> From: "):  # the message that this one answers
        body = list(dropwhile(lambda text: text.startswith(">"), body))
    if not (text := "\n".join(body).strip()):
        return Skip(MEDIA if "Attachment" in fields else EMPTY)
    times = (fields.get("Sent"), fields.get("Received"))
    return Turn(
        text=text,
        speaker="user" if kind == "outgoing" else sender,
        role="user",
        time=next((time for time in times if time and time != "unknown"), None),
        chat=chat,
        line=line,
    )


def _parted(lines: list[str]) -> tuple[dict[str, str], list[str]]:
    """The fields above the first blank line, and the lines below it."""
    above = list(takewhile(bool, lines))
    fields = {name: value for name, _, value in (line.partition(": ") for line in above)}
    return fields, lines[len(above) + 1 :]


READER = Reader(name="signal", detect=detect, read=read, priority=78)
