"""Show conversations to label, and keep their labels as offsets into the text.

python -m training.label show personachat 800 850      # add --test for the set-aside ones
python -m training.label add personachat 800 850 FILE  # its lines are: 812.3 I|likes|jazz
python -m training.label check training/written/en-daily-1.txt
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from training.corpus import SOURCES, Conversation, Label
from training.notation import parse_label, read_written

LABELS = Path(__file__).parent / "labels"


def labelled(source: str, chat: Path, *, test: bool) -> Iterator[tuple[str, Conversation]]:
    """The source's labelled conversations of one split, each with the name of its file of labels."""
    conversations = list(SOURCES[source].read(chat))
    for path in sorted(LABELS.glob(f"{source}-{'test' if test else 'train'}-*.jsonl")):
        for number, labels in map(json.loads, path.read_text("utf-8").splitlines()):
            for index, *fields in labels:
                conversations[number][index].labels.append(_from_json(*fields))
            yield path.stem, conversations[number]


def _from_json(subject: Any, relation: str, target: Any, words: list[str], slots: dict[str, Any]) -> Label:
    return Label(
        subject if isinstance(subject, str) else tuple(subject),
        relation,
        target and tuple(target),
        tuple(words),
        {name: tuple(span) for name, span in slots.items()},
    )


def _numbers(source: str) -> set[int]:
    files = LABELS.glob(f"{source}-*.jsonl")
    return {json.loads(line)[0] for path in files for line in path.read_text("utf-8").splitlines()}


def _show(chosen: dict[int, Conversation]) -> None:
    for number, turns in chosen.items():
        for index, turn in enumerate(turns):
            text = turn.text.replace("\n", "⏎")
            print(f"{number}.{index}{' ---' * turn.after_gap} {turn.speaker}: {text}")


def _add(chosen: dict[int, Conversation], lines: list[str], target: Path) -> list[str]:
    errors = []
    rows: dict[int, list[Any]] = {number: [] for number in chosen}
    for line in filter(None, map(str.strip, lines)):
        try:
            place, text = line.split(" ", 1)
            number, index = map(int, place.split("."))
            label = parse_label(text, chosen[number], index)
            rows[number].append(
                [index, label.subject, label.relation, label.object, label.words, label.slots]
            )
        except (ValueError, LookupError) as error:
            errors.append(f"{line}: {error}")
    if errors:  # a label left out would teach that its turn says nothing
        return errors
    kept = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows.items())
    target.write_text("".join(kept), "utf-8")
    print(f"{target.name}: {len(rows)} conversations, {sum(map(len, rows.values()))} labels")
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("check").add_argument("files", type=Path, nargs="+")
    for name in ("show", "add"):
        command = commands.add_parser(name)
        command.add_argument("source", choices=SOURCES)
        command.add_argument("first", type=int)
        command.add_argument("end", type=int)
        command.add_argument("--test", action="store_true")
        command.add_argument("--chat", type=Path, default=os.environ.get("CHAT", "."), help="the public text")
    command.add_argument("file", type=Path)
    args = parser.parse_args()

    errors: list[str] = []
    if args.command == "check":
        turns = [turn for path in args.files for one in read_written(path, errors) for turn in one]
        print(f"{len(turns)} turns, {sum(len(turn.labels) for turn in turns)} labels")
    else:
        source = SOURCES[args.source]
        numbered = list(enumerate(source.read(args.chat)))[args.first : args.end]
        chosen = {number: turns for number, turns in numbered if source.is_test(number) == args.test}
        if args.command == "show":
            return _show(chosen)
        name = f"{args.source}-{'test' if args.test else 'train'}-{args.first:05}.jsonl"
        if done := chosen.keys() & _numbers(args.source):
            sys.exit(f"conversation {min(done)} of {args.source} is labelled already")
        errors = _add(chosen, args.file.read_text("utf-8").splitlines(), LABELS / name)
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main()
