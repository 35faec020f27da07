"""Fit the weights that turn signals into chances, on histories that the models were not trained on.

python -m training.recall.weights en zh
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from graphmem import Memory
from graphmem.queries.ask.asker import understand
from graphmem.queries.ask.reading import propose
from graphmem.queries.statements import odds
from graphmem.queries.statements.index import Quote
from graphmem.queries.statements.recall import HITS, recall
from graphmem.queries.statements.relevance import Needs, Purpose
from training.recall.corpus import histories, thread
from training.recall.histories import History, Query, messages_of

Sample = tuple[dict[str, np.ndarray], np.ndarray]
_PENALTY = 2.0
"""On weights of signals scaled to a spread of 1."""


def fit_weights(language: str) -> None:
    """In order, since each chance is among the signals of the next."""
    weights, kept = odds.weights(), histories(language, kept_back=True)
    for name in ("link", "task", "question", "task thread", "question thread", "answer"):
        weights[f"{language} {name}"] = defaultdict(float)
    with Memory("memory://") as store:
        scopes = [(history, store.in_scope(history.name)) for history in kept]
        for history, memory in scopes:
            memory.add(messages_of(history))
            for subject, relation, value, time in history.facts.values():
                memory.add_fact(subject, relation, value=value, said_at=time)

        def fit(name: str, samples: Iterator[Sample]) -> None:
            weights[f"{language} {name}"] = _logistic(list(samples))
            print(language, name, weights[f"{language} {name}"])

        fit("link", (_links(history, memory) for history, memory in scopes))
        for name in ("task", "question", "task thread", "question thread"):
            fit(name, (sample for one in scopes for sample in _needs(*one, name)))
        fit("answer", (sample for one in scopes for sample in _answers(*one)))
    odds.WEIGHTS_FILE.write_text(json.dumps(weights, indent=1, sort_keys=True) + "\n", "utf-8")


def _recalled(memory: Memory, text: str, purpose: Purpose) -> Needs:
    searcher = memory._searcher()
    needs = recall(searcher, text, purpose, searcher.rank(text, ("message",), HITS, None, None).messages)
    assert needs is not None
    return needs


def _marked(history: History, needs: Needs) -> list[set[int]]:
    """For each place in the pool, the numbers of the marks that it overlaps."""

    def overlapped(quote: Quote) -> Iterator[int]:
        for number, mark in history.marks.items():
            shared = min(mark.end, quote.end) - max(mark.start, quote.start)
            if str(mark.turn) == quote.message.id and shared > 0.3 * min(
                len(quote.text), mark.end - mark.start
            ):
                yield number

    pairs = zip(needs.pool.quotes, needs.pool.replies, strict=True)
    return [{number for quote in pair if quote for number in overlapped(quote)} for pair in pairs]


def _links(history: History, memory: Memory) -> Sample:
    needs = _recalled(memory, history.tasks[0].text, "task")
    marked, changed = _marked(history, needs), {}
    for number, mark in history.marks.items():
        changed[number] = {older for old in mark.changes for older in (old, *changed[old])}
    right = np.array([[any(changed[one] & old for one in new) for old in marked] for new in marked])
    pairs = np.tri(len(right), k=-1, dtype=bool)
    return {
        name: np.broadcast_to(one, right.shape)[pairs] for name, one in needs.signals["link"].items()
    }, right[pairs]


def _needs(history: History, memory: Memory, name: str) -> Iterator[Sample]:
    """By its own words a whole thread is needed. Given the thread, a task needs only the latest word."""
    purpose: Purpose = "task" if name.startswith("task") else "question"
    for query in history.tasks if purpose == "task" else history.questions:
        wanted = {need.new.number for need in query.needs}
        if name != "task thread":
            wanted = {
                one for need in query.needs for one in (*thread(history, need.new.number), *need.support)
            }
        if wanted & history.marks.keys():
            needs = _recalled(memory, query.text, purpose)
            right = np.array([bool(wanted & marks) for marks in _marked(history, needs)])
            yield {key: np.asarray(one) for key, one in needs.signals[name].items()}, right


def _answers(history: History, memory: Memory) -> Iterator[Sample]:
    searcher = memory._searcher()
    for query in history.questions:
        question, say, _ = understand(searcher, query.text, history.turns[-1].time, history.me)
        if found := propose(question, searcher, say, history.me):
            yield (
                {key: np.array([one]) for key, one in found.signals.items()},
                np.array([_fits(query, found.words)]),
            )


def _fits(query: Query, words: str) -> bool:
    right = query.needs[0].new.text if query.needs else None
    return bool(right) and (right in words or (words in right and 2 * len(words) > len(right)))


def _logistic(samples: list[Sample]) -> dict[str, float]:
    names = list(samples[0][0])
    signals = np.concatenate([np.column_stack([own[name] for name in names]) for own, _ in samples]).astype(
        float
    )
    right = np.concatenate([labels for _, labels in samples])
    middle, spread = signals.mean(axis=0), signals.std(axis=0) + 0.05
    rows = np.column_stack([(signals - middle) / spread, np.ones(len(right))])
    fitted, penalty = np.zeros(len(names) + 1), np.diag([_PENALTY] * len(names) + [1e-6])
    for _ in range(25):  # Newton's method
        chance = 1 / (1 + np.exp(-rows @ fitted))
        curvature = rows.T * (chance * (1 - chance)) @ rows + penalty
        fitted += np.linalg.solve(curvature, rows.T @ (right - chance) - penalty @ fitted)
    slopes = fitted[:-1] / spread
    return {
        name: round(float(one), 3)
        for name, one in zip([*names, "bias"], [*slopes, fitted[-1] - slopes @ middle], strict=True)
    }


if __name__ == "__main__":
    for code in sys.argv[1:]:
        fit_weights(code)
