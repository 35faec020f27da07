"""Train a language's model to find statements, and to place them near their tasks and their changes."""

import random
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphmem.model.statements import KINDS, WIDTH
from graphmem.providers.encoder import Backbone, Encoder
from graphmem.providers.statements.clauses import VIEWS, Clause, query_ids, runs
from graphmem.providers.statements.finder import CHANGE, FIRST_KIND, FOLDER, JOINS, LASTING
from training.recall.corpus import histories, thread
from training.recall.histories import History
from training.recall.lora import Tuned, fit, passes

SHARPNESS = 14
CHATTER = 0.7
"""The share of unmarked turns that one pass reads."""
QUESTIONS = 6
DOUBT = 0.02


def train_statements(language: str, recipe: dict, work: Path) -> None:
    backbone, chance = Backbone(FOLDER / language), random.Random(0)
    model = Tuned(backbone, clauses=nn.Linear(VIEWS * WIDTH, FIRST_KIND + len(KINDS)))
    model.hidden_share = recipe["hidden"]
    chosen = [
        one for code, count in recipe["passes"].items() for one in passes(histories(code), count, chance)
    ]
    chance.shuffle(chosen)
    fit(
        model,
        chosen,
        lambda one: _losses(model, one, chance),
        recipe["rate"],
        work / f"statements-{language}.pt",
    )
    model.save(FOLDER / language, **({} if language == "en" else {"rotation": _rotation(model)}))


def _losses(model: Tuned, history: History, chance: random.Random) -> dict[str, Tensor]:
    marked = {mark.turn for mark in history.marks.values()}
    read = [
        (index, run)
        for index, turn in enumerate(history.turns)
        if index in marked or chance.random() < CHATTER
        for run in runs(model.backbone, "assistant" if turn.speaker == "assistant" else "user", turn.text)
    ]
    answered = [one for one in history.questions if one.needs and one.needs[0].new.number in history.marks]
    queries = history.tasks + chance.sample(answered, min(QUESTIONS, len(answered)))
    states = model([run.ids for _, run in read] + [query_ids(model.backbone, one.text) for one in queries])
    clauses = [own[one.tokens] for (_, run), own in zip(read, states, strict=False) for one in run.clauses]
    owners = [_owner(history, index, one) for index, run in read for one in run.clauses]
    turns = [index for index, run in read for _ in run.clauses]
    views = [torch.from_numpy(run.views()) @ own for (_, run), own in zip(read, states, strict=False)]
    logits = model.heads["clauses"](functional.dropout(torch.cat(views).flatten(1), 0.15))
    kept = [row for row, owner in enumerate(owners) if owner]
    marks = [history.marks[owners[row]] for row in kept]
    pairs = [b for a, b in pairwise(range(len(owners))) if turns[a] == turns[b] and owners[a] and owners[b]]
    losses = {
        "lasting": 5 * _binary(logits[:, LASTING], [bool(owner) for owner in owners]),
        "joins": _binary(logits[pairs, JOINS], [owners[row] == owners[row - 1] for row in pairs]),
        "change": 2 * _binary(logits[kept, CHANGE], [bool(mark.changes) for mark in marks]),
        "kind": functional.cross_entropy(
            logits[kept, FIRST_KIND:], torch.tensor([KINDS.index(m.kind) for m in marks])
        )
        / 2,
    }

    numbers = list(dict.fromkeys(filter(None, owners)))
    spans = [
        torch.cat([one for one, owner in zip(clauses, owners, strict=True) if owner == n]) for n in numbers
    ]
    vectors, asked = _vectors(spans), _vectors(states[len(read) :])
    needed = [
        _ranking(
            vectors @ vector,
            numbers,
            need.new.number,
            {n for one in query.needs for n in thread(history, one.new.number)},
        )
        for query, vector in zip(queries, asked, strict=True)
        for need in query.needs
        if need.new.number in numbers
    ]
    linked = [
        _ranking(vectors @ vector, numbers, old, thread(history, new))
        for new, vector in zip(numbers, vectors, strict=True)
        for old in history.marks[new].changes
        if old in numbers
    ]
    return losses | {
        name: torch.stack(some).mean() * share
        for name, some, share in (("needed", needed, 1), ("linked", linked, 0.6))
        if some
    }


def _owner(history: History, turn: int, clause: Clause) -> int:
    """The number of the statement that has much of a clause, or 0."""
    shared = {
        number: min(mark.end, clause.end) - max(mark.start, clause.start)
        for number, mark in history.marks.items()
        if mark.turn == turn
    }
    best = max(shared, key=shared.__getitem__, default=0)
    enough = (
        best and min(clause.end - clause.start, history.marks[best].end - history.marks[best].start) * 0.4
    )
    return best if best and shared[best] > enough else 0


def _binary(logits: Tensor, right: list[bool]) -> Tensor:
    targets = torch.tensor(right).float().clamp(DOUBT, 1 - DOUBT)
    total = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
    return total / max(len(right), 1)


def _vectors(spans: list[Tensor]) -> Tensor:
    return functional.normalize(torch.stack([span.mean(0) for span in spans]))


def _ranking(cosines: Tensor, numbers: list[int], right: int, also_right: set[int]) -> Tensor:
    rivals = [row for row, number in enumerate(numbers) if number == right or number not in also_right]
    return (SHARPNESS * cosines[rivals]).logsumexp(0) - SHARPNESS * cosines[numbers.index(right)]


@torch.no_grad()
def _rotation(model: Tuned) -> Tensor:
    """The turn that brings this model's vectors of English statements nearest to the English model's."""
    english = Encoder(FOLDER / "en")
    texts = [one.turns[m.turn].text[m.start : m.end] for one in histories("en") for m in one.marks.values()][
        ::2
    ]
    own = torch.cat(
        [
            _vectors(model([query_ids(model.backbone, text) for text in texts[n : n + 32]]))
            for n in range(0, len(texts), 32)
        ]
    )
    theirs = _vectors([torch.from_numpy(english.states(query_ids(english.backbone, text))) for text in texts])
    left, _, right = torch.linalg.svd(own.T @ theirs)
    return left @ right
