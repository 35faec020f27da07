"""Take a query apart: its terms, its identifiers, the speakers and the times that it names."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from graphmem.dates import TimePhrase, find_times
from graphmem.queries.search.terms import STOP_WORDS, identifiers, normal, terms

DATE_WORD_EMPHASIS = 0.3
CHARACTER_EMPHASIS = 0.5
_ASKS_WHEN = re.compile(
    r"^\W*(?:since |until )?when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date)\b"
    r"|什么时候|何时|哪一?[年天]|几月|多久",
    re.IGNORECASE,
)
_NAME = re.compile(r"([^\W\d_]+)(?:['’]s\b)?")


@dataclass(frozen=True, slots=True)
class Query:
    topic: str
    """The text without the speakers' names, which would pull its vector towards greetings."""
    terms: dict[str, float]
    identifiers: set[str]
    speakers: tuple[str, ...]
    periods: list[tuple[float, float]]
    """As timestamps; an open end is infinite."""
    asks_when: bool


def parse(text: str, now: datetime, speakers: Collection[str] = ()) -> Query:
    named, topic = _split_speakers(text, speakers)
    phrases = [phrase for phrase in find_times(topic, now=now) if phrase.role != "duration"]
    undated = topic
    for phrase in reversed(phrases):
        undated = f"{undated[: phrase.span[0]]} {undated[phrase.span[1] :]}"
    emphasis = dict.fromkeys(terms(topic), DATE_WORD_EMPHASIS)
    for term in terms(undated):
        emphasis[term] = CHARACTER_EMPHASIS if len(term) == 1 and not term.isascii() else 1
    periods = [_period(phrase) for phrase in phrases]
    return Query(topic, emphasis, identifiers(undated), named, periods, bool(_ASKS_WHEN.search(text)))


def _period(phrase: TimePhrase) -> tuple[float, float]:
    start = phrase.start.start.timestamp() if phrase.start else float("-inf")
    if phrase.end is None:
        return start, float("inf")
    return start, (phrase.end.start if phrase.role == "before" else phrase.end.end).timestamp()


def _split_speakers(text: str, speakers: Collection[str]) -> tuple[tuple[str, ...], str]:
    """The speakers named, by a whole or a first name, and the rest of the text."""
    words = {normal(word) for word in _NAME.findall(text)}
    named, names = [], set()
    for speaker in speakers:
        parts = normal(speaker).split()
        if not parts or parts[0] in ("user", "assistant", "system", "tool", "用户") or parts[0] in STOP_WORDS:
            continue
        if parts[0] in words:
            named.append(speaker)
            names.update(parts)
        elif len(speaker) > 1 and not speaker.isascii() and speaker in text:
            named.append(speaker)
            names.add(speaker)
    topic = _NAME.sub(lambda word: "" if normal(word[1]) in names else word[0], text)
    for name in names:
        topic = topic if name.isascii() else topic.replace(name, " ")
    # A query that is only a name looks for the name.
    return tuple(named), topic if terms(topic) else text
