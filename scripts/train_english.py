"""Train the model that judges the English extractor's hints, and write it into the package.

    python scripts/train_english.py benchmarks/data/timelines/{dev,train-en}.jsonl

The conversations are replayed, and each hint is labelled by its conversation's checks. Two logistic
regressions are fitted: one for facts that begin, one for facts that end.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english import hints
from graphmem.ingest.extractors.english.scene import Draft, Scene

MODEL = Path(hints.__file__).parent / "data" / "hints.json"
THRESHOLDS = {"begins": 0.4, "ends": 0.5}  # ending a true fact is the worse mistake
WORDED_WEIGHT = 0.25  # what a wording finds anyway teaches the model words, but is easier than its real work
PENALTY, WORD_PENALTY = 0.7, 1.5
STEPS = 400

Case = dict[str, Any]


class Example(NamedTuple):
    model: str
    features: list[str]
    true: bool
    weight: float


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.lower())} - {"the", "a", "project"}


def _names(name: Name | str | None, entries: Iterable[str | list[str]]) -> bool:
    found = _words(name.text) if isinstance(name, Name) else set()
    spellings = (_words(text) for entry in entries for text in ([entry] if isinstance(entry, str) else entry))
    return any(found and words and (words <= found or found <= words) for words in spellings)


def is_true(draft: Draft, day: str, case: Case) -> bool:
    """Whether the checks bear out a hint from a message of that day."""
    checks = [
        check
        for check in sorted(case["checks"], key=lambda check: check["at"])
        if check["relation"] == draft.relation
        and check.get("known_at", day) >= day
        and _names(draft.subject, [check["subject"]])
        and _names(draft.object, check["holds"] + check["not"])
    ]
    later = [check for check in checks if check["at"] >= day]
    if draft.kind != "ends":
        telling = checks if draft.clause.times else later[:1]
        return any(_names(draft.object, check["holds"]) for check in telling)
    last_word = not later or all(not day < m["time"][:10] <= later[0]["at"] for m in case["messages"])
    return bool(later) and last_word and _names(draft.object, later[0]["not"])


def _is_told(draft: Draft, scene: Scene) -> bool:
    """Whether a wording found this very fact. The checks do not cover every true one."""
    return any(d.relation == draft.relation and scene.same(d.object, draft.object) for d in scene.drafts)


class Teacher:
    """Stands in for the model: records every hint, and believes those that the checks bear out."""

    def __init__(self) -> None:
        self.examples: list[Example] = []
        self.case: Case = {}

    def __call__(self, scene: Scene) -> list[Draft]:
        day = scene.message.time.date().isoformat()
        found = list(hints.candidates(scene, worded=True))
        true = [hint for hint in found if is_true(hint.draft, day, self.case)]
        for hint in found:
            if hint in true or not hint.worded or not _is_told(hint.draft, scene):
                model = "ends" if hint.draft.kind == "ends" else "begins"
                twins = sum(other.draft.object == hint.draft.object for other in true) if hint in true else 1
                weight = (WORDED_WEIGHT if hint.worded else 1) / twins
                self.examples.append(Example(model, hint.features, hint in true, weight))
        return [hint.draft for hint in true if not hint.worded]


def fit(examples: list[Example], threshold: float) -> dict[str, float]:
    """Logistic regression with an L2 penalty, by Adagrad. The threshold is folded into the bias."""
    counts = Counter(feature for example in examples for feature in example.features)
    names = sorted(feature for feature, count in counts.items() if count > 1)
    index = {name: column for column, name in enumerate(names)}
    cells = [(row, index[f]) for row, example in enumerate(examples) for f in example.features if f in index]
    rows, columns = np.array(cells).T
    truth = np.array([example.true for example in examples], dtype=float)
    importance = np.array([example.weight for example in examples])
    penalty = np.array([WORD_PENALTY * (1 + 2 * ("near:" in n)) if "w=" in n else PENALTY for n in names])
    weights, squares = np.zeros(len(names)), np.full(len(names), 1e-8)
    for _ in range(STEPS):
        errors = (1 / (1 + np.exp(-np.bincount(rows, weights[columns], len(examples)))) - truth) * importance
        gradient = np.bincount(columns, errors[rows], len(names)) + penalty * weights
        squares += gradient**2
        weights -= 0.3 * gradient / np.sqrt(squares)
    weights[index["bias"]] -= np.log(threshold / (1 - threshold))
    return {
        name: round(float(w), 2)
        for name, w in zip(names, weights, strict=True)
        if abs(w) >= 0.025 or name == "bias"
    }


def train(examples: list[Example]) -> dict[str, dict[str, float]]:
    return {name: fit([e for e in examples if e.model == name], cut) for name, cut in THRESHOLDS.items()}


def replay(cases: Iterable[Case]) -> list[Example]:
    from graphmem import Memory

    teacher = Teacher()
    with patch.object(hints, "believed", teacher):
        for teacher.case in cases:
            with Memory("memory://", embedder="none") as memory:
                for message in teacher.case["messages"]:
                    memory.add([message], session=message["time"][:10])
    return teacher.examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="+")
    lines = [line for path in parser.parse_args().cases for line in path.read_text("utf-8").splitlines()]
    examples = replay(case for case in map(json.loads, lines) if case["lang"] == "en")
    MODEL.write_text(json.dumps(train(examples), separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{len(examples)} hints, of which {sum(example.true for example in examples)} true: wrote {MODEL}")


if __name__ == "__main__":
    main()
