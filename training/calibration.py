"""Fit confidence to how often claims are right, on conversations that the network was not trained on.

It runs the exported graphs, so that it takes in what quantising changed.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch

from graphmem.ingest.extractors.local.judge import Verdict, evidence, hypothesis
from graphmem.ingest.extractors.local.language import Language
from graphmem.ingest.extractors.local.network import Network
from graphmem.ingest.extractors.local.tagger import Tagger
from graphmem.model.ontology import load_ontology
from graphmem.model.records import SURE
from training import data
from training.examples import Example, examples
from training.losses import matching

_PRIOR = (0.0, 0.5, 0.5, 0.0, 0.0, 0.0)
_OVER = {"ends", "past"}


class _Ruling(NamedTuple):
    evidence: list[float]
    right: bool


def calibrate(language: Language, chat: Path, folder: Path) -> None:
    path = folder / "calibration.json"
    path.write_text(json.dumps(_PRIOR))
    network, rulings, labels = Network(language, folder), [], 0
    for _, turns in data.conversations(language.code, chat, calibration=True):
        for example in examples(turns, network.vocabulary, None):
            rulings += _rulings(network, example)
            labels += sum(len(answers) for answers in example.answers.values())
    features, right = torch.tensor([r.evidence for r in rulings]), torch.tensor([r.right for r in rulings])
    weights = _regress(features, right.float())
    path.write_text(json.dumps([round(weight, 4) for weight in weights.tolist()]) + "\n")
    sure = (features @ weights).sigmoid() >= SURE
    print(f"{labels} labels, {right.sum()} proposed; {(right & sure).sum()} of {sure.sum()} sure ones right")


def _rulings(network: Network, example: Example) -> Iterator[_Ruling]:
    ((index, answers),) = example.answers.items()
    language, study = network.language, network.study(example.window)
    candidates = [
        one for one in Tagger(example.window, index, study.tags).candidates() if one.relation != "other"
    ]
    phrases = [load_ontology().phrase(one.relation, language.code) for one in candidates]
    sentences = [
        hypothesis(*pair, language, network.vocabulary) for pair in zip(candidates, phrases, strict=True)
    ]
    for candidate, logits in zip(
        candidates, candidates and network.judge(study, candidates, sentences), strict=True
    ):
        answer, kind = matching(candidate, answers), Verdict.read(candidate, logits, network.calibration).kind
        right = answer is not None and _upshot({kind}) == _upshot(set(answer.words))
        yield _Ruling(evidence(candidate, logits), right)


def _upshot(words: set[str]) -> tuple[bool, ...]:
    return bool(words & _OVER), "never" in words, "cancels" in words


def _regress(features: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """Logistic regression, drawn a little towards the prior."""
    prior = torch.tensor(_PRIOR)
    weights = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        misfit = torch.nn.functional.binary_cross_entropy_with_logits(
            features @ weights, right, reduction="sum"
        )
        total = misfit + 2 * (weights - prior).square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return weights.detach()
