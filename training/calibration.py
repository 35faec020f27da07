"""Fit confidence to how often claims are right, on conversations that the network was not trained on.

It runs the exported graphs, so that it takes in what quantising changed.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import torch

from graphmem.ingest.extractors.local.findings import promise
from graphmem.ingest.extractors.local.judge import Verdict, evidence, hypothesis
from graphmem.ingest.extractors.local.language import Language
from graphmem.ingest.extractors.local.network import Calibration, Network
from graphmem.ingest.extractors.local.tagger import Tagger
from graphmem.model.ontology import load_ontology
from graphmem.model.records import SURE
from training import data
from training.examples import Example, examples
from training.losses import matching

_PRIOR = (0.0, 0.5, 0.5, 0.0, 0.0, 0.0)
_LOST_TO_SPEED = 0.01  # the share of true claims whose passages are passed over
_MARGIN = 4  # curt messages promise least, and few of them are among those that calibrate
_OVER = {"ends", "past"}


class _Ruling(NamedTuple):
    evidence: list[float]
    right: bool
    promise: float


def calibrate(language: Language, chat: Path, folder: Path) -> None:
    path = folder / "calibration.json"
    path.write_bytes(msgspec.json.encode(Calibration(_PRIOR, 0)))
    network, rulings, labels = Network(language, folder), [], 0
    for _, turns in data.conversations(language.code, chat, calibration=True):
        for example in examples(turns, network.vocabulary, None):
            rulings += _rulings(network, example)
            labels += sum(len(answers) for answers in example.answers.values())
    features, right = torch.tensor([r.evidence for r in rulings]), torch.tensor([r.right for r in rulings])
    weights = _regress(features, right.float())
    sure = (features @ weights).sigmoid() >= SURE
    least = torch.tensor([r.promise for r in rulings])[right & sure].quantile(_LOST_TO_SPEED) / _MARGIN
    fitted = Calibration(tuple(round(weight, 4) for weight in weights.tolist()), round(float(least), 4))
    path.write_bytes(msgspec.json.encode(fitted) + b"\n")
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
        answer, kind = matching(candidate, answers), Verdict.read(candidate, logits, _PRIOR).kind
        right = answer is not None and _upshot({kind}) == _upshot(set(answer.words))
        yield _Ruling(
            evidence(candidate, logits),
            right,
            promise(network, example.window.parts[-1], example.window.parts[:-1]),
        )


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
