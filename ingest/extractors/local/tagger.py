"""The proposer: turn the network's tags and pointers into candidates. It favours recall."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphmem.ingest.extractors.local import heads
from graphmem.ingest.extractors.local.passages import Tokens, TokenWindow

FLOOR = 0.03
"""A candidate that the tagger finds less likely than this is not worth the judge's time."""
MOST_CANDIDATES = 24
_RIVAL = 0.15  # a pointer's second choice is proposed too, if it is this likely

Scores = NDArray[np.float32]


class Tags(NamedTuple):
    """The network's logits for a window."""

    spans: Scores
    """[token, tag]"""
    relations: Scores
    """[token, relation]. On an opening token: the passage says it, but does not name the object."""
    pointers: Scores
    """[pointer, token, unnamed subject or token]"""


class Span(NamedTuple):
    tokens: Tokens
    text: str
    relative: bool = False


@dataclass(frozen=True)
class Candidate:
    subject: Span | str
    relation: str
    object: Span | None
    anchor: Tokens
    """Where the passage says it: the object, or the opening token if the object is not there."""
    key: Span | None = None
    likelihood: float = 1.0


def sigmoid(logits: Scores) -> Scores:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), dtype=np.float32)


def softmax(logits: Scores) -> Scores:
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum(), dtype=np.float32)


class Tagger:
    """Reads the tags of one passage in a window."""

    def __init__(self, window: TokenWindow, index: int, tags: Tags) -> None:
        self.window, self._tags = window, tags
        self._opening, self._end = window.bounds[index]

    def candidates(self) -> list[Candidate]:
        """The likeliest first."""
        found = [
            Candidate(subject, relation, target, anchor, self._key(relation, anchor), whole)
            for relation, target, anchor, likelihood in (*self._named_here(), *self._named_elsewhere())
            for subject, share in self.subjects(anchor, relation)
            if (whole := likelihood * share) >= FLOOR and subject != target
        ]
        return sorted(found, key=lambda candidate: -candidate.likelihood)[:MOST_CANDIDATES]

    def subjects(self, anchor: Tokens, relation: str) -> list[tuple[Span | str, float]]:
        return self._choices("named" if relation == "called" else "subject", anchor)

    def pointed(self, pointer: str, anchor: Tokens) -> Scores:
        """The share of each unnamed subject, and then of each token up to the passage's end."""
        rows = self._tags.pointers[heads.POINTERS.index(pointer), slice(*anchor)]
        return softmax(rows[:, : len(heads.UNNAMED) + self._end].mean(axis=0))

    def spans(self, begins: int = heads.NAME_BEGINS) -> list[tuple[Span, float]]:
        """Where they overlap, the likeliest, which takes the others' likelihood."""
        shares = sigmoid(self._tags.spans[self._opening + 1 : self._end, begins])
        chosen: dict[Span, float] = {}
        for offset in np.argsort(-shares, kind="stable")[: int((shares >= FLOOR).sum())]:
            span = self._span(self._opening + 1 + int(offset), begins + 1)
            same = next((other for other in chosen if overlap(other.tokens, span.tokens)), span)
            chosen[same] = min(1.0, chosen.get(same, 0.0) + float(shares[offset]))
        return [(span, share) for span, share in chosen.items() if any(map(str.isalnum, span.text))]

    def span_at(self, characters: tuple[int, int]) -> Span | None:
        tokens = [
            t for t in range(self._opening + 1, self._end) if overlap(self.window.offsets[t], characters)
        ]
        return (
            Span((tokens[0], tokens[-1] + 1), self.window.text((tokens[0], tokens[-1] + 1)))
            if tokens
            else None
        )

    def word_at(self, token: int) -> str:
        return self._span(token, None).text

    def _named_here(self) -> Iterator[tuple[str, Span, Tokens, float]]:
        for begins in (heads.NAME_BEGINS, heads.CLAUSE_BEGINS):
            for span, share in self.spans(begins):
                for relation, likelihood in self._relations(span.tokens):
                    if (relation in heads.CLAUSE_RELATIONS) == (begins == heads.CLAUSE_BEGINS):
                        yield relation, span, span.tokens, share * likelihood

    def _named_elsewhere(self) -> Iterator[tuple[str, Span | None, Tokens, float]]:
        anchor = self._opening, self._opening + 1
        for relation, likelihood in self._relations(anchor):
            continues = heads.CLAUSE_CONTINUES if relation in heads.CLAUSE_RELATIONS else heads.NAME_CONTINUES
            for target, share in self._choices("object", anchor, continues):
                yield relation, None if isinstance(target, str) else target, anchor, likelihood * share

    def _relations(self, tokens: Tokens) -> list[tuple[str, float]]:
        shares = sigmoid(self._tags.relations[slice(*tokens)].mean(axis=0))
        return [
            (heads.RELATIONS[column], float(shares[column])) for column in np.flatnonzero(shares >= FLOOR)
        ]

    def _key(self, relation: str, anchor: Tokens) -> Span | None:
        key = self._choices("key", anchor)[0][0] if relation in heads.KEYED_RELATIONS else None
        return key if isinstance(key, Span) else None

    def _choices(
        self, pointer: str, anchor: Tokens, continues: int = heads.NAME_CONTINUES
    ) -> list[tuple[Span | str, float]]:
        shares = self.pointed(pointer, anchor)
        chosen: dict[str, tuple[Span | str, float]] = {}
        for column in np.argsort(-shares, kind="stable")[:4]:
            token = int(column) - len(heads.UNNAMED)
            one = heads.UNNAMED[column] if token < 0 else self._span(token, continues)
            if words := one if isinstance(one, str) else one.text.casefold():
                first, share = chosen.get(words, (one, 0.0))
                chosen[words] = first, share + float(shares[column])
        best, *others = sorted(chosen.values(), key=lambda pair: -pair[1]) or [(heads.UNNAMED[0], 0.0)]
        return [best, *(other for other in others if other[1] >= _RIVAL)]

    def _span(self, token: int, continues: int | None) -> Span:
        window, tags = self.window, self._tags.spans
        low, high, end = token, token + 1, window.bounds[window.owners[token]][1]
        while window.inside_word(low):
            low -= 1
        while high < end and (window.inside_word(high) or (continues and tags[high, continues] > 0)):
            high += 1
        relative = continues == heads.NAME_CONTINUES and bool(tags[low:high, heads.RELATIVE].mean() > 0)
        return Span((low, high), window.text((low, high)), relative)


def overlap(one: Tokens, other: Tokens) -> bool:
    return one[0] < other[1] and other[0] < one[1]
