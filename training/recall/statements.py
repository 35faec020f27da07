"""Train a language's model to find statements, and to place them near their tasks and their changes."""

import random
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphmem.model.statements import KINDS, WIDTH
from graphmem.providers.encoder import Backbone, Encoder
from graphmem.providers.statements.clauses import VIEWS, Clause, query_ids, runs
from graphmem.providers.statements.finder import CHANGE, FIRST_KIND, FOLDER, JOINS, LASTING
from training.recall.corpus import histories, thread
from training.recall.histories import History, Query
from training.recall.lora import Tuned, fit, passes
from training.recall.variation import Message, varied

SHARPNESS = 14
CHATTER = 0.6
"""The share of unmarked turns that one pass reads."""
QUESTIONS = 5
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
    messages = [one for one in varied(history, chance) if one.spans() or chance.random() < CHATTER]
    read = [(one, run) for one in messages for run in runs(model.backbone, one.role, one.text)]
    answered = [one for one in history.questions if one.needs and one.needs[0].new.number in history.marks]
    queries = history.tasks + chance.sample(answered, min(QUESTIONS, len(answered)))
    states = model([run.ids for _, run in read] + [query_ids(model.backbone, one.text) for one in queries])
    owners = [[_owner(message, one) for one in run.clauses] for message, run in read]
    views = [torch.from_numpy(run.views()) @ own for (_, run), own in zip(read, states, strict=False)]
    logits = model.heads["clauses"](functional.dropout(torch.cat(views).flatten(1), 0.15))

    spans, chatter = defaultdict(list), []
    for (_, run), own, numbers in zip(read, states, owners, strict=False):
        for clause, number in zip(run.clauses, numbers, strict=True):
            spans[number].append(own[clause.tokens])
        chatter += [] if any(numbers) else [own[run.clauses[0].tokens.start : -1]]
    spans.pop(0, None)
    vectors = _vectors([*map(torch.cat, spans.values()), *chatter])
    numbers = [*spans, *[0] * len(chatter)]
    asked = zip(queries, _vectors(states[len(read) :]), strict=True)
    return _clause_losses(history, logits, owners) | _vector_losses(history, vectors, numbers, asked)


def _clause_losses(history: History, logits: Tensor, by_run: list[list[int]]) -> dict[str, Tensor]:
    owners = [owner for some in by_run for owner in some]
    before = [owner for some in by_run for owner in (0, *some[:-1])]
    kept = [row for row, owner in enumerate(owners) if owner]
    following = [row for row in kept if before[row]]
    marks = [history.marks[owners[row]] for row in kept]
    kinds = torch.tensor([KINDS.index(mark.kind) for mark in marks])
    return {
        "lasting": 5 * _binary(logits[:, LASTING], [bool(owner) for owner in owners]),
        "joins": _binary(logits[following, JOINS], [owners[row] == before[row] for row in following]),
        "change": 2 * _binary(logits[kept, CHANGE], [bool(mark.changes) for mark in marks]),
        "kind": functional.cross_entropy(logits[kept, FIRST_KIND:], kinds, label_smoothing=0.05) / 2,
    }


def _vector_losses(
    history: History, vectors: Tensor, numbers: list[int], asked: Iterable[tuple[Query, Tensor]]
) -> dict[str, Tensor]:
    needed, linked = [], []
    for query, vector in asked:
        right = [need.new.number for need in query.needs if need.new.number in numbers]
        threads = {one for number in right for one in thread(history, number)}
        needed += [_ranking(vectors @ vector, numbers, number, threads) for number in right]
    for new, vector in zip(numbers, vectors, strict=True):
        olds = [old for old in history.marks[new].changes if old in numbers] if new else []
        linked += [0.6 * _ranking(vectors @ vector, numbers, old, thread(history, new)) for old in olds]
    return {name: torch.stack(some).mean() for name, some in (("needed", needed), ("linked", linked)) if some}


def _owner(message: Message, clause: Clause) -> int:
    """The number of the statement that has much of a clause, or 0."""
    for number, (start, end) in message.spans().items():
        if min(end, clause.end) - max(start, clause.start) > 0.4 * min(
            clause.end - clause.start, end - start
        ):
            return number
    return 0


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
