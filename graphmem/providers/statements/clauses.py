"""Cut a message into the clauses that the model judges, and into runs of tokens that it can read."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from graphmem.providers.encoder import Backbone, Matrix

MAX_READ = 8000
"""Characters of a message. The rest is left to search."""
RUN_TOKENS = 160
CLAUSE_TOKENS = 60
VIEWS = 4

_BREAK = re.compile(
    r"[,;.!?…]+[\"')”]?\s+|[，。！？；]+[”）]?\s*|\s*\n\s*|(?<=[\u3400-\u9fff]) +(?=[\u3400-\u9fff])"
)
_SENTENCE_END = re.compile("[.!?。！？\\n]")


class Clause(NamedTuple):
    start: int
    end: int
    tokens: slice
    """Within its run."""
    ends_sentence: bool
    is_punctuated: bool
    """Chinese chat often parts even its sentences by a space alone."""


class Run(NamedTuple):
    ids: list[int]
    clauses: list[Clause]

    def sentences(self) -> list[int]:
        """The number of each clause's sentence."""
        return list(accumulate((one.ends_sentence for one in self.clauses[:-1]), initial=0))

    def views(self) -> Matrix:
        """[clause, view, token]: weights that average its tokens, its first, its sentence and the run."""
        views = np.zeros((len(self.clauses), VIEWS, len(self.ids)), np.float32)
        sentence = np.array(self.sentences())
        for own, clause, number in zip(views, self.clauses, sentence, strict=True):
            own[0, clause.tokens] = own[1, clause.tokens.start] = own[3] = 1
            views[sentence == number, 2, clause.tokens] = 1
        views /= views.sum(axis=2, keepdims=True)
        return views


def runs(backbone: Backbone, role: str, text: str) -> Iterator[Run]:
    """Each opens with the role: an assistant's report of its work settles less than a user's words."""
    text = text[:MAX_READ]
    ids, offsets = backbone.vocabulary.encode(text)
    opening = [backbone.opening, *backbone.vocabulary.encode(f"{role}:")[0]]
    starts = [start for start, _ in offsets]
    cuts = sorted({0, len(ids), *(bisect_left(starts, found.end()) for found in _BREAK.finditer(text))})
    cuts = [cut for low, high in pairwise(cuts) for cut in range(low, high, CLAUSE_TOKENS)] + [len(ids)]
    run = Run(list(opening), [])
    for low, high in pairwise(cuts):
        if len(run.ids) + high - low > RUN_TOKENS:
            yield Run([*run.ids, backbone.closing], run.clauses)
            run = Run(list(opening), [])
        tokens = slice(len(run.ids), len(run.ids) + high - low)
        start, end = offsets[low][0], offsets[high - 1][1]
        ends_sentence = bool(_SENTENCE_END.search(text, end - 2, end + 1))
        run.clauses.append(Clause(start, end, tokens, ends_sentence, not text[end - 1 : end].isalnum()))
        run.ids.extend(ids[low:high])
    if run.clauses:
        yield Run([*run.ids, backbone.closing], run.clauses)


def query_ids(backbone: Backbone, text: str) -> list[int]:
    """Of a long query, both ends: the request may come before what is pasted, or after it."""
    ids, half = backbone.vocabulary.encode(text)[0], RUN_TOKENS // 2
    return [
        backbone.opening,
        *(ids if len(ids) <= RUN_TOKENS else ids[:half] + ids[-half:]),
        backbone.closing,
    ]
