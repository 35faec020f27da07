"""Train the model that judges the Chinese extractor's hints, and write it into the package.

    python scripts/train_chinese.py benchmarks/data/timelines/{dev,train-zh}.jsonl

The conversations are replayed, and each hint is labelled by its conversation's checks. Two logistic
regressions are fitted: one for facts that begin, one for facts that end.
"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from train_english import Example, fit

from graphmem import Memory
from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese import hints
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of

MODEL = Path(hints.__file__).parent / "data" / "hints.json"
THRESHOLDS = {"begins": 0.7, "ends": 0.8}  # ending a true fact is the worse mistake
WORDED_WEIGHT = 0.4  # what a wording finds anyway teaches the model words, but is easier than its real work

Case = dict[str, Any]


def _names(name: Name | str | None, entries: Iterable[str | list[str]]) -> bool:
    found = text_of(name)
    spellings = (
        text_of(text) for entry in entries for text in ([entry] if isinstance(entry, str) else entry)
    )
    return any(found and (text in found or found in text) for text in spellings)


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
        return any(
            _names(draft.object, check["holds"]) for check in (checks if draft.clause.times else later[:1])
        )
    last_word = later and all(not day < said["time"][:10] <= later[0]["at"] for said in case["messages"])
    return bool(last_word) and _names(draft.object, later[0]["not"])


class Teacher:
    """Stands in for the model: records every hint, and believes none."""

    def __init__(self) -> None:
        self.examples: list[Example] = []
        self.case: Case = {}

    def __call__(self, scene: Scene) -> list[Draft]:
        day = scene.message.time.date().isoformat()
        for hint in hints.candidates(scene, worded=True):
            draft, true = hint.draft, is_true(hint.draft, day, self.case)
            told = any(
                one.relation == draft.relation and same(one.object, draft.object) for one in scene.drafts
            )
            if true or not told:  # the checks do not cover every true fact
                model = "ends" if draft.kind == "ends" else "begins"
                self.examples.append(Example(model, hint.features, true, WORDED_WEIGHT if hint.worded else 1))
        return []


def replay(cases: Iterable[Case]) -> list[Example]:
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
    examples = replay(case for case in map(json.loads, lines) if case["lang"] == "zh")
    model = {
        name: fit([one for one in examples if one.model == name], cut) for name, cut in THRESHOLDS.items()
    }
    MODEL.write_text(json.dumps(model, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{len(examples)} hints, of which {sum(example.true for example in examples)} true: wrote {MODEL}")


if __name__ == "__main__":
    main()
