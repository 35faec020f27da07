"""Find a message's statements. The result depends on its text and role alone, so on no order of arrival."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from graphmem import forks
from graphmem.model.languages import language_of
from graphmem.model.statements import KINDS, Statement
from graphmem.providers.encoder import Encoder, Matrix, load_encoder
from graphmem.providers.statements.clauses import MAX_READ, Run, query_ids, runs

FOLDER = Path(__file__).parent
LASTING, JOINS, CHANGE, FIRST_KIND = range(4)
"""The columns of a clause's logits."""
LEAST_LASTING = 0.08
ASIDE_TOKENS = 16
LONGEST = 300


def find_statements(text: str, role: str) -> list[Statement]:
    encoder = load_encoder(FOLDER / language_of(text[:MAX_READ]))
    with forks.postponed:
        parts = list(runs(encoder.backbone, "user" if role == "user" else "assistant", text))
    return [statement for run in parts for statement in _statements(encoder, run)]


def query_vector(text: str) -> Matrix:
    encoder = load_encoder(FOLDER / language_of(text))
    with forks.postponed:
        ids = query_ids(encoder.backbone, text)
    return _vector(encoder, encoder.states(ids))


def _statements(encoder: Encoder, run: Run) -> Iterator[Statement]:
    states, heads = encoder.states(run.ids), encoder.heads
    clauses = np.einsum("cvt,tw->cvw", run.views(), states).reshape(len(run.clauses), -1)
    logits = np.vecdot(clauses[:, None], heads["clauses.weight"]) + heads["clauses.bias"]
    chances = (1 + np.tanh(logits / 2)) / 2
    for group in _groups(run, chances):
        first, last = run.clauses[group[0]], run.clauses[group[-1]]
        vector = _vector(encoder, states[first.tokens.start : last.tokens.stop])
        weights = chances[group, LASTING] + 1e-3
        yield Statement(
            first.start,
            last.end,
            KINDS[int((weights @ logits[group, FIRST_KIND:]).argmax())],
            round(float(np.average(chances[group, LASTING], weights=weights)), 3),
            round(float(np.average(chances[group, CHANGE], weights=weights)), 3),
            np.rint(vector * 127 / np.abs(vector).max()).astype(np.int8).tobytes(),
        )


def _groups(run: Run, chances: Matrix) -> list[list[int]]:
    """Neighbouring clauses that may last, and that go on with one matter."""
    groups: list[list[int]] = []
    for number in _kept(run, chances[:, LASTING]):
        if groups and _goes_on(run, chances, groups[-1], number):
            groups[-1].append(number)
        else:
            groups.append([number])
    return groups


def _goes_on(run: Run, chances: Matrix, group: list[int], number: int) -> bool:
    """`JOINS` was learned between statements, so it says nothing about what follows small talk."""
    if group[-1] != number - 1 or run.clauses[number].end - run.clauses[group[0]].start > LONGEST:
        return False
    so_far, joins = chances[group, LASTING].max(), chances[number, JOINS] >= 0.5
    if run.clauses[number - 1].ends_sentence or not run.clauses[number - 1].is_punctuated:
        return bool(joins and so_far >= 2 * LEAST_LASTING)
    return bool(joins or min(so_far, chances[number, LASTING]) < 0.5)


def _kept(run: Run, lasting: Matrix) -> Iterator[int]:
    """Half a sentence can mislead, so only a long aside is cut from one."""
    for _, within in groupby(range(len(lasting)), run.sentences().__getitem__):
        sentence = list(within)
        for lasts, stretch in groupby(sentence, lambda one: lasting[one] >= LEAST_LASTING):
            numbers = list(stretch)
            tokens = run.clauses[numbers[-1]].tokens.stop - run.clauses[numbers[0]].tokens.start
            is_tied = run.clauses[numbers[0] - 1 if numbers[0] > sentence[0] else numbers[-1]].is_punctuated
            if lasts or (len(numbers) < len(sentence) and tokens <= ASIDE_TOKENS and is_tied):
                yield from numbers


def _vector(encoder: Encoder, states: Matrix) -> Matrix:
    """Other languages' vectors are turned to lie with the English ones, since a scope may mix them."""
    mean: Matrix = states.mean(axis=0)
    if "rotation" in encoder.heads:
        mean = np.einsum("i,ij->j", mean, encoder.heads["rotation"])
    return mean / np.float32(np.linalg.norm(mean))
