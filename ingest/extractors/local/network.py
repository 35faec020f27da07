"""Run a language's trained network. training/network.py defines it."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from graphmem import forks
from graphmem.ingest.extractors.local.language import Language, load_language
from graphmem.ingest.extractors.local.passages import OWN, Passage, TokenWindow
from graphmem.ingest.extractors.local.tagger import Candidate, Scores, Tags, sigmoid
from graphmem.providers.onnx import open_graph
from graphmem.providers.vocabulary import Vocabulary

_REMEMBERED_PASSAGES = 128


class Calibration(msgspec.Struct):
    weights: tuple[float, ...]
    """Of `judge.evidence`, for a claim's confidence."""
    worth_study: float
    """The least promise for which a passage gets the upper layers."""


class Skim(NamedTuple):
    """What the lower layers make of a passage alone."""

    states: Scores
    promise: float
    """How likely it is that the passage makes a claim."""
    names: Scores


class Study(NamedTuple):
    """What the upper layers make of a window."""

    window: TokenWindow
    tags: Tags
    verdicts: Scores
    memory: list[Scores]


class Network:
    def __init__(self, language: Language, folder: Path) -> None:
        self.language, self.vocabulary = language, Vocabulary(language)
        self._lower, self._names, self._upper, self._tagger, self._judge = (
            open_graph(folder / f"{name}.onnx") for name in ("lower", "names", "upper", "tagger", "judge")
        )
        self.calibration = msgspec.json.decode((folder / "calibration.json").read_bytes(), type=Calibration)
        self._no_memory = [
            np.zeros((1, node.shape[1], 0, node.shape[3]), np.float32)
            for node in self._upper.get_inputs()
            if node.name.startswith("past")
        ]
        self.skim = lru_cache(_REMEMBERED_PASSAGES)(self._skim)

    def study(self, window: TokenWindow) -> Study:
        early = np.concatenate(
            [
                self.skim(part.whole or part.ids).states[[0, *range(1 - len(part.ids), 0)]]
                for part in window.parts
            ]
        )
        states, *memory = self._read_on(early, window.links, window.distances, self._no_memory)
        spans, relations, pointers, verdicts = _run(
            self._tagger, states=states, links=window.links, distances=window.distances
        )
        return Study(window, Tags(spans, relations, pointers), verdicts, memory)

    def judge(
        self, study: Study, candidates: Sequence[Candidate], hypotheses: Sequence[Passage]
    ) -> list[Scores]:
        """The logits of each candidate about the window's last passage."""
        together, window = TokenWindow(hypotheses), study.window
        early, _ = self._read_alone(together)
        links, distances = window.layout_for(hypotheses, [len(window.parts) - 1] * len(hypotheses))
        (logits,) = _run(self._judge, states=self._read_on(early, links, distances, study.memory)[0])
        return [
            logits[slice(*bounds)].mean(axis=0) + study.verdicts[slice(*candidate.anchor)].mean(axis=0)
            for bounds, candidate in zip(together.bounds, candidates, strict=True)
        ]

    def _skim(self, ids: tuple[int, ...]) -> Skim:
        states, gate = self._read_alone(TokenWindow([Passage("", ids, ())]))
        return Skim(states, float(sigmoid(gate)), _run(self._names, states=states)[0])

    def _read_alone(self, window: TokenWindow) -> list[Scores]:
        embeddings = self.vocabulary.embed([one for part in window.parts for one in part.ids])
        positions = np.concatenate([np.arange(len(part.ids), dtype=np.int64) for part in window.parts])
        links = (window.links == OWN).astype(np.int64)
        return _run(self._lower, embeddings=embeddings, positions=positions, links=links)

    def _read_on(self, early: Scores, links: Any, distances: Any, memory: Sequence[Scores]) -> list[Scores]:
        past = {f"past{number}": part for number, part in enumerate(memory)}
        return _run(self._upper, early=early, links=links, distances=distances, **past)


def _run(graph: Any, **inputs: Any) -> list[Scores]:
    """A graph takes only the inputs that its backbone uses: BERT's layers need no distances."""
    outputs: list[Scores] = graph.run(None, {node.name: inputs[node.name] for node in graph.get_inputs()})
    return outputs


_networks: dict[str, Network] = {}
_loading = forks.Lock()


def load_network(code: str) -> Network:
    """The process's one network for a language."""
    if code not in _networks:
        with _loading:
            if code not in _networks:
                language = load_language(code)
                _networks[code] = Network(language, language.folder)
    return _networks[code]
