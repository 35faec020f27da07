"""The part of a long text that bears on a query."""

import re
from collections.abc import Set
from itertools import pairwise

from graphmem.queries.search.terms import terms

EXCERPT = 360
_READ = 20_000
_SENTENCE_START = re.compile(r"(?<=[.!?]\s)|(?<=[。！？\n])")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    starts = {0, *(found.start() for found in _SENTENCE_START.finditer(text, 0, _READ))}
    return list(pairwise(sorted({*starts, min(len(text), max(starts) + EXCERPT)})))


def best_sentence(text: str, wanted: Set[str]) -> tuple[int, int]:
    """The first that has most of the wanted terms."""
    return max(sentence_spans(text), key=lambda span: len(wanted & terms(text[slice(*span)])), default=(0, 0))


def sentences_around(text: str, start: int, end: int) -> str:
    spans = [span for span in sentence_spans(text) if span[0] < end and start < span[1]]
    return text[spans[0][0] : max(spans[-1][1], end)].strip() if spans else text[start:end]


def excerpt(text: str, start: int = 0, end: int = EXCERPT) -> str:
    end = min(end, start + EXCERPT)
    return "…" * (start > 0) + text[start:end].strip() + "…" * bool(text[end:].strip())
