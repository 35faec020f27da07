"""Find a message's statements. The result depends on its text and role alone, so on no order of arrival."""

from collections.abc import Iterator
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
LEAST_LASTING = 0.12
LONGEST = 400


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
    clauses = (run.views() @ states).reshape(len(run.clauses), -1)
    logits = clauses @ heads["clauses.weight"].T + heads["clauses.bias"]
    chances = (1 + np.tanh(logits / 2)) / 2
    for group in _groups(run, chances):
        first, last = run.clauses[group[0]], run.clauses[group[-1]]
        vector = _vector(encoder, states[first.tokens.start : last.tokens.stop])
        lengths = [run.clauses[one].end - run.clauses[one].start + 1 for one in group]
        yield Statement(
            first.start,
            last.end,
            KINDS[int(logits[group, FIRST_KIND:].sum(axis=0).argmax())],
            round(float(np.average(chances[group, LASTING], weights=lengths)), 3),
            round(float(chances[group, CHANGE].mean()), 3),
            np.rint(vector * 127 / np.abs(vector).max()).astype(np.int8).tobytes(),
        )


def _groups(run: Run, chances: Matrix) -> list[list[int]]:
    """Neighbouring clauses that may last, and that go on with one matter."""
    groups: list[list[int]] = []
    for number in np.flatnonzero(chances[:, LASTING] >= LEAST_LASTING).tolist():
        follows = groups and groups[-1][-1] == number - 1 and chances[number, JOINS] >= 0.5
        if follows and run.clauses[number].end - run.clauses[groups[-1][0]].start <= LONGEST:
            groups[-1].append(number)
        else:
            groups.append([number])
    return groups


def _vector(encoder: Encoder, states: Matrix) -> Matrix:
    """Other languages' vectors are turned to lie with the English ones, since a scope may mix them."""
    mean: Matrix = states.mean(axis=0)
    if "rotation" in encoder.heads:
        mean = mean @ encoder.heads["rotation"]
    return mean / np.float32(np.linalg.norm(mean))
