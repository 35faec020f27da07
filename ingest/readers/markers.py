"""What apps write into a message's text: that it was forwarded, that it answers or reacts to another."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

from graphmem.ingest.readers.events import REACTION, Event, Skip, Turn
from graphmem.ingest.readers.locales import MARKS, WORDS, any_of
from graphmem.ingest.readers.speakers import UNKNOWN

_FORWARDED = re.compile(
    rf"[{MARKS}]?\[(?:Forwarded from (?P<author>[^\[\]\n]{{1,80}})|{any_of(WORDS['forwarded'])})\]\s*",
    re.IGNORECASE,
)
_QUOTING = re.compile(
    r'(?P<before>[^"“„«「]{0,40})["“„«「]\s?(?P<quote>.{1,60}?)\s?["”“»」](?P<after>[^"]{0,30})'
)
_REACTS = re.compile(r'Reacted to ["“]|Removed an? .{1,20} reaction from ["“]')
_REPLIES = re.compile(r'Replying to ["“][\s\S]{0,200}?["”]:?(?:\n|$)')
_QUOTED_LETTERS = 12


def forwarded(text: str) -> tuple[str, str] | None:
    """The author and the words, if the text is marked as someone else's."""
    found = _FORWARDED.match(text)
    return (found["author"] or UNKNOWN, text[found.end() :]) if found else None


def without_reactions(events: Iterable[Event]) -> Iterator[Event]:
    """Zoom saves a reaction as a message, and opens a reply with a line of its own.

    In every language both quote how an earlier message began, which tells them from speech.
    """
    openings: set[str] = set()
    for event in events:
        if not isinstance(event, Turn):
            yield event
            continue
        first, _, rest = event.text.partition("\n")
        found = _QUOTING.fullmatch(first)
        frame = found["before"] + found["after"] if found and _opening(found["quote"]) in openings else ""
        if _REACTS.match(first) or (not rest and any(unicodedata.category(c) == "So" for c in frame)):
            yield Skip(REACTION)
            continue
        reply = _REPLIES.match(event.text)
        text = (event.text[reply.end() :] if reply else rest if frame and rest else event.text).strip()
        openings.add(_opening(text))
        yield replace(event, text=text)


def _opening(text: str) -> str:
    return text[:_QUOTED_LETTERS].rstrip(".… ")
