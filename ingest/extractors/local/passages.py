"""Cut messages into passages that the network can read, and put each after the turns before it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from graphmem.providers.vocabulary import Vocabulary

MAX_READ = 20_000
"""Claims are taken from this many characters of a message. The rest is stored and searchable."""
PASSAGE_TOKENS = 96
CONTEXT_TOKENS = 72
SITTING_TOKENS = 40  # in the midst of a conversation less will do, and most of the time goes on context
QUESTION_TOKENS = 24
_SHORTEST_TAIL = 16

# How a token stands to one that it may attend to. The network learns a bias for each.
HIDDEN, OWN, JUDGED, PREVIOUS, EARLIER, LONG_AGO = 0, 1, 2, 3, 5, 7
OTHER_SPEAKER = 1  # added to the last three
LINKS = 9

_PASTED = re.compile(r"```.*?(?:```|\Z)|<([a-z]+[-_][a-z_-]+)>.*?</\1>|^>[^\n]*", re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?]+[\"”’)]*\s+|[。！？\n]+\s*")

Tokens = tuple[int, int]
"""A range of a window's tokens."""


@dataclass(frozen=True)
class Passage:
    """A message, or as many of its sentences as fit, after an opening token that has no text."""

    text: str
    """The whole message's."""
    ids: tuple[int, ...]
    offsets: tuple[tuple[int, int], ...]
    speaker: str = ""
    sitting: int = 0
    """Passages with the same number were said without a long pause between them."""
    whole: tuple[int, ...] = ()
    """The ids of the passage of which this is the tail, if it is one."""

    def tail(self, length: int) -> "Passage":
        cut = max(1, len(self.ids) - length + 1)
        ids, offsets = self.ids[:1] + self.ids[cut:], self.offsets[:1] + self.offsets[cut:]
        return replace(self, ids=ids, offsets=offsets, whole=self.whole or self.ids)


def sentences(text: str) -> list[tuple[int, int]]:
    cuts = sorted({0, len(text), *(end.end() for end in _SENTENCE_END.finditer(text))})
    return list(pairwise(cuts))


def passages(text: str, vocabulary: Vocabulary, speaker: str = "", sitting: int = 0) -> Iterator[Passage]:
    """Fenced code, a host's tagged notices and quoted lines are not the speaker's words, and are skipped."""
    text = _PASTED.sub(lambda match: " " * len(match[0]), text[:MAX_READ])
    ids, offsets = vocabulary.encode(text)
    breaks = np.searchsorted([end for _, end in offsets], [end for _, end in sentences(text)], side="right")
    low = 0
    while low < len(ids):
        fitting = breaks[(breaks > low) & (breaks <= low + PASSAGE_TOKENS)]
        high = int(fitting[-1]) if len(fitting) else low + PASSAGE_TOKENS
        opening = (offsets[low][0],) * 2
        yield Passage(
            text, (vocabulary.opening, *ids[low:high]), (opening, *offsets[low:high]), speaker, sitting
        )
        low = high


def last_question(text: str) -> str:
    """Of an assistant's turn only this is context: the rest is long, and a reply seldom leans on it."""
    text = text[-MAX_READ:]
    asked = [text[low:high] for low, high in sentences(text) if re.search("[?？]", text[low:high])]
    return asked[-1] if asked else ""


def context_of(earlier: Iterator[Passage], sitting: int = 0, budget: int = CONTEXT_TOKENS) -> list[Passage]:
    """Given the passages before one, nearest first, return as many as fit, in the order said."""
    chosen, used = [], 0
    for passage in earlier:
        room = (min(budget, SITTING_TOKENS) if passage.sitting == sitting else budget) - used
        if room < min(len(passage.ids), _SHORTEST_TAIL):
            break
        chosen.append(passage.tail(room))
        used += len(chosen[-1].ids)
    return chosen[::-1]


class TokenWindow:
    """Passages side by side. Each sees itself and those before it."""

    def __init__(self, parts: Sequence[Passage]) -> None:
        self.parts = parts
        self.bounds = list(pairwise(accumulate((len(part.ids) for part in parts), initial=0)))
        self.owners = np.repeat(np.arange(len(parts)), [len(part.ids) for part in parts])
        self.offsets = [offset for part in parts for offset in part.offsets]

    def __len__(self) -> int:
        return len(self.owners)

    def characters(self, tokens: Tokens) -> tuple[int, int]:
        return self.offsets[tokens[0]][0], self.offsets[tokens[1] - 1][1]

    def text(self, tokens: Tokens) -> str:
        return self.parts[int(self.owners[tokens[0]])].text[slice(*self.characters(tokens))].strip()

    def inside_word(self, token: int) -> bool:
        """Whether the token goes on with the word before it. Chinese has no such thing as a word's edge."""
        start = self.offsets[token][0]
        joint = self.parts[self.owners[token]].text[max(0, start - 1) : start + 1]
        first = token - self.bounds[self.owners[token]][0] <= 1
        return not first and len(joint) == 2 and joint.isalnum() and max(joint) < "\u2e80"

    @cached_property
    def links(self) -> NDArray[np.int64]:
        count = len(self.parts)
        between = np.array([[self._link(a, b) for b in range(count)] for a in range(count)], dtype=np.int64)
        return between[np.ix_(self.owners, self.owners)]

    @cached_property
    def distances(self) -> NDArray[np.int64]:
        positions = np.arange(len(self), dtype=np.int64)
        return positions[:, None] - positions

    def layout_for(
        self, hypotheses: Sequence[Passage], judged: Sequence[int]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Links and distances for hypotheses, each of which is read as if it came right after its passage."""
        lengths = [len(hypothesis.ids) for hypothesis in hypotheses]
        firsts, ends = np.repeat([self.bounds[index] for index in judged], lengths, axis=0).T
        owners = np.repeat(np.arange(len(lengths)), lengths)
        positions = ends + np.concatenate([np.arange(length) for length in lengths])
        to_window = np.where(self.links[firsts] == OWN, JUDGED, self.links[firsts])
        links = np.hstack([to_window, np.where(owners[:, None] == owners, OWN, HIDDEN)])
        distances = positions[:, None] - np.concatenate([np.arange(len(self)), positions])
        return links.astype(np.int64), distances.astype(np.int64)

    def _link(self, reader: int, read: int) -> int:
        if read >= reader:
            return OWN if read == reader else HIDDEN
        one, other = self.parts[reader], self.parts[read]
        age = LONG_AGO if one.sitting != other.sitting else PREVIOUS if reader - read == 1 else EARLIER
        return age + OTHER_SPEAKER * (one.speaker != other.speaker)
