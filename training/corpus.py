"""The conversations that are labelled, from each source, and which of them are set aside for testing."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

TIMELINES = Path(__file__).parents[1] / "benchmarks" / "data" / "timelines"
_IRC_LINE = re.compile(r"\[\d\d:\d\d\] <([^>]+)> (.*\S)")
_IRC_TURNS = 300

Span = tuple[int, int, int]
"""The index of a turn in its conversation, and a start and an end in that turn's text."""


@dataclass(frozen=True)
class Label:
    """One claim. LABELS.md explains the fields."""

    subject: Span | str
    relation: str
    object: Span | None
    words: tuple[str, ...] = ()
    """Its kind and flags. `my_subject` and `my_object` mark the speaker's unnamed relatives."""
    slots: dict[str, Span] = field(default_factory=dict)


@dataclass
class Turn:
    speaker: str
    text: str
    after_gap: bool = False
    labels: list[Label] = field(default_factory=list)


Conversation = list[Turn]


def _personachat(chat: Path) -> Iterator[Conversation]:
    for dialogue in re.split(r"(?m)^(?=1 )", (chat / "personachat.txt").read_text("utf-8"))[1:]:
        pairs = [line.split(" ", 1)[1].split("\t") for line in dialogue.splitlines() if "\t" in line]
        yield [
            Turn(speaker, text) for pair in pairs for speaker, text in zip(("Ann", "Bo"), pair, strict=False)
        ]


def _dialogues(path: Path) -> Iterator[Conversation]:
    for line in path.read_text("utf-8").splitlines():
        yield [Turn(speaker, text) for speaker, text in json.loads(line)]


def _ubuntu_irc(chat: Path) -> Iterator[Conversation]:
    for path in sorted((chat / "ubuntu_irc").glob("*.txt")):
        lines = filter(None, map(_IRC_LINE.match, path.read_text("utf-8").splitlines()))
        yield [Turn(*line.groups()) for line in lines][:_IRC_TURNS]


def _weibo(chat: Path) -> Iterator[Conversation]:
    for line in (chat / "weibo_replies.txt").read_text("utf-8").splitlines():
        yield [Turn("网友", line)]


def _timelines(language: str) -> Iterator[Conversation]:
    for line in (TIMELINES / f"train-{language}.jsonl").read_text("utf-8").splitlines():
        messages = json.loads(line)["messages"]
        times = [datetime.fromisoformat(message["time"]) for message in messages]
        gaps = [False, *(abs(late - early) > timedelta(hours=12) for early, late in pairwise(times))]
        yield [
            Turn("assistant" if message["role"] == "assistant" else message["speaker"], message["text"], gap)
            for message, gap in zip(messages, gaps, strict=True)
        ]


@dataclass(frozen=True)
class Source:
    language: str
    read: Callable[[Path], Iterator[Conversation]]
    test_every: int | None
    """Each conversation whose number this divides is for testing alone."""

    def is_test(self, number: int) -> bool:
        return self.test_every is not None and number % self.test_every == 0


SOURCES = {
    "ubuntu_irc": Source("en", _ubuntu_irc, 1),  # wholly left out of training
    "topical_chat": Source("en", lambda chat: _dialogues(chat / "topical_chat.jsonl"), 12),
    "personachat": Source("en", _personachat, 25),
    "cped": Source("zh", lambda chat: _dialogues(chat / "cped.jsonl"), 6),
    "weibo": Source("zh", _weibo, 8),
    "timelines_en": Source("en", lambda _: _timelines("en"), None),
    "timelines_zh": Source("zh", lambda _: _timelines("zh"), None),
}
