"""Lay a question and its evidence out as the tokens that the reader sees."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from graphmem.dates import find_times
from graphmem.providers.encoder import Backbone

QUESTION_TOKENS = 64
PAGE_TOKENS = 500
FACT = "fact"
"""The speaker of a fact that was given through the API."""


class Excerpt(NamedTuple):
    speaker: str
    text: str
    time: datetime


class Place(NamedTuple):
    excerpt: int
    start: int
    end: int


class Page(NamedTuple):
    ids: list[int]
    places: dict[int, Place]
    """Of each token that an answer may hold."""


def lay_out(
    backbone: Backbone, asker: str, question: str, now: datetime, excerpts: Sequence[Excerpt]
) -> Page:
    """The excerpts come best first, and as many as fit are shown, oldest first.

    A small model cannot compare dates, so it sees only "later" on what was said after the time asked about.
    """
    encode, asked_until = backbone.vocabulary.encode, _asked_until(question, now)
    asked = encode(f"{_first_name(asker)}: {question}")[0][:QUESTION_TOKENS]
    page = Page([backbone.opening, *asked, backbone.closing, backbone.closing], {})
    room, shown = PAGE_TOKENS - len(page.ids), []
    for number, (speaker, text, time) in enumerate(excerpts):
        label = encode(f"{_first_name(speaker)}{', later' * (time > asked_until)}:")[0]
        ids, offsets = encode(f" {text}")
        if len(label) + len(ids) < room:
            room -= len(label) + len(ids) + 1
            shown.append((time, number, label, ids, offsets))
    for _, number, label, ids, offsets in sorted(shown):
        page.ids.extend(label)
        for token, (start, end) in enumerate(offsets, len(page.ids)):
            if start < end:
                page.places[token] = Place(number, max(start - 1, 0), end - 1)
        page.ids.extend([*ids, backbone.closing])
    return page


def _asked_until(question: str, now: datetime) -> datetime:
    phrases = [one for one in find_times(question, now=now, tense="past") if one.role != "duration"]
    ends = [(one.end.start if one.role == "before" else one.end.end) if one.end else now for one in phrases]
    return max(ends, default=now)


def _first_name(speaker: str) -> str:
    return speaker.partition(" ")[0][:20]
