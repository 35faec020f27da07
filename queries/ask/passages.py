"""Sentences of messages, as evidence."""

import re
from datetime import datetime, timedelta

from graphmem.model.records import MessageRow
from graphmem.model.times import Window
from graphmem.model.values import Evidence
from graphmem.model.zones import midnight, zone_of

LONGEST_SENTENCE = 600
_BREAK = re.compile(r"(?<=[.!?])(?<!\b[A-Z][a-z]\.)\s+(?![a-z\d])|(?<=[。！？；])|\n+|\s(?=\[)")


def sentences(text: str) -> list[str]:
    return [sentence for part in _BREAK.split(text) if (sentence := part.strip()[:LONGEST_SENTENCE])]


def sentence_with(text: str, words: str) -> str:
    place = max(text.find(words), 0)
    near = sentences(text[max(place - LONGEST_SENTENCE // 2, 0) : place + LONGEST_SENTENCE])
    return next((sentence for sentence in near if words in sentence), text[:LONGEST_SENTENCE])


def told(message: MessageRow, quote: str) -> Evidence:
    return Evidence(
        claim_id="",
        kind="holds",
        quote=quote,
        message_id=message.id,
        speaker=message.speaker,
        said_at=message.time,
        origin="stated",
    )


def day_of(moment: datetime, days_before: int = 0) -> Window:
    """The speaker's own day."""
    day, zone = moment.date(), zone_of(moment)
    return Window(midnight(day - timedelta(days_before), zone), midnight(day + timedelta(1), zone), "day")
