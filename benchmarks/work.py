"""Score what an agent is told, and what a user is answered, after months of conversation.

python -m benchmarks.work benchmarks/data/work/test-*.txt

ready: the share of tasks whose 500-token context holds all that the task needs.
misled: of the tasks that touch a reversed decision, the share whose context has the old one and not the new.
right: of the questions that have an answer, the share that `ask` answers with it.
wrong: of all questions, the share that `ask` answers with something else, or answers although nothing tells.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from graphmem import Memory
from training.recall.histories import History, messages_of, read_histories

BUDGET = 500
ANSWER_CHARACTERS = 200  # so that quoting everything is not an answer

Case = dict[str, Any]


def read_cases(path: Path) -> list[Case]:
    """From JSON lines, or from histories as training/recall/HISTORIES.md describes."""
    if path.suffix == ".jsonl":
        return list(map(json.loads, path.read_text("utf-8").splitlines()))
    return list(map(_case, read_histories(path)))


def _case(history: History) -> Case:
    tasks = [
        {
            "query": task.text,
            "needs": [[need.new.text] for need in task.needs],
            "stale": [{"old": [need.old.text], "new": [need.new.text]} for need in task.needs if need.old],
        }
        for task in history.tasks
    ]
    questions = [
        {"question": one.text, "answer": [need.new.text for need in one.needs]} for one in history.questions
    ]
    language = history.name.split("-")[1]
    messages = messages_of(history)
    return {
        "id": history.name,
        "lang": language,
        "user": history.me,
        "messages": messages,
        "tasks": tasks,
        "questions": questions,
    }


def has(text: str, spellings: list[str]) -> bool:
    return any(spelling.casefold() in text.casefold() for spelling in spellings)


def task_scores(memory: Memory, case: Case, now: str) -> Iterator[tuple[str, bool, str]]:
    for task in case.get("tasks", []):
        block = memory.context(task["query"], budget=BUDGET, speaker=case["user"], now=now).text
        missing = [need[0] for need in task["needs"] if not has(block, need)]
        stale = [
            one["old"][0] for one in task["stale"] if has(block, one["old"]) and not has(block, one["new"])
        ]
        yield "ready", not missing, f"{task['query']!r} lacks {missing}" if missing else ""
        if task["stale"]:
            yield "misled", bool(stale), f"{task['query']!r} has only the old {stale}" if stale else ""


def question_scores(memory: Memory, case: Case, now: str) -> Iterator[tuple[str, bool, str]]:
    for item in case["questions"]:
        answer = memory.ask(item["question"], speaker=case["user"], now=item.get("now", now))
        said = (" ".join(answer.values) or answer.text)[:ANSWER_CHARACTERS]
        right = answer.known and has(said, item["answer"] or [])
        miss = f"{item['question']!r} {item['answer']} got {answer.known and said!r}"
        yield "wrong", answer.known and not right, miss if answer.known and not right else ""
        if item["answer"]:
            yield "right", right, "" if answer.known else miss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--only", choices=("context", "ask"))
    parser.add_argument("--crowded", action="store_true", help="all of a language's cases share one scope")
    parser.add_argument("--misses", action="store_true", help="print each failure; never for a test set")
    args = parser.parse_args()

    cases = [case for path in args.files for case in read_cases(path)]
    scores: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    scorers = {"context": task_scores, "ask": question_scores}
    with Memory("memory://") as store:
        scopes = [store.in_scope(case["lang" if args.crowded else "id"]) for case in cases]
        for memory, case in zip(scopes, cases, strict=True):
            memory.add(
                {**one, "id": None, "session": f"{case['id']} {one['session']}"} for one in case["messages"]
            )
        for memory, case in zip(scopes, cases, strict=True):
            now = max(message["time"] for message in case["messages"])
            for scorer in [scorers[args.only]] if args.only else scorers.values():
                for name, score, miss in scorer(memory, case, now):
                    scores[case["lang"]][name].append(score)
                    scores["all"][name].append(score)
                    if miss and args.misses:
                        print(case["id"], miss)
    for language, own in sorted(scores.items()):
        print(
            language,
            "  ".join(f"{name} {mean(some):.3f} of {len(some)}" for name, some in sorted(own.items())),
        )


if __name__ == "__main__":
    main()
