"""Read the histories that HISTORIES.md describes.

python -m training.recall.histories FILE…   # checks them
"""

import re
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from graphmem.model.statements import KINDS

_MARK = re.compile(r"«(\d+) (\w+)(?: >([\d,]+))?\|([^«»]+)»")


class Turn(NamedTuple):
    speaker: str
    text: str
    time: datetime
    session: str


class Mark(NamedTuple):
    turn: int
    start: int
    end: int
    kind: str
    changes: tuple[int, ...]


class Given(NamedTuple):
    subject: str
    relation: str
    value: str
    time: datetime


class Words(NamedTuple):
    number: int
    text: str


class Need(NamedTuple):
    new: Words
    old: Words | None
    support: tuple[int, ...]


class Query(NamedTuple):
    text: str
    needs: tuple[Need, ...]
    """A question has one, or none if nothing answers it."""


@dataclass
class History:
    name: str
    me: str = ""
    turns: list[Turn] = field(default_factory=list)
    marks: dict[int, Mark] = field(default_factory=dict)
    facts: dict[int, Given] = field(default_factory=dict)
    tasks: list[Query] = field(default_factory=list)
    questions: list[Query] = field(default_factory=list)


def messages_of(history: History) -> list[dict[str, str]]:
    return [
        {
            "id": str(index),
            "speaker": speaker,
            "role": "assistant" if speaker == "assistant" else "user",
            "text": text,
            "time": time.isoformat(),
            "session": session,
        }
        for index, (speaker, text, time, session) in enumerate(history.turns)
    ]


def read_histories(path: Path) -> list[History]:
    histories: list[History] = []
    errors, day = [], datetime.min
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        try:
            if line.startswith("# "):
                histories.append(History(f"{path.stem}-{len(histories) + 1}"))
                day = datetime.min
            elif line.startswith("@ "):
                day = datetime.fromisoformat(line[2:].strip()).replace(hour=9, tzinfo=UTC)
            elif line.strip():
                _add(histories[-1], line.strip().replace("⏎", "\n"), day)
        except (ValueError, LookupError) as error:
            errors.append(f"{path.name}:{number}: {error!r}")
    if errors:
        raise ValueError("\n".join(errors))
    return histories


def _add(history: History, line: str, day: datetime) -> None:
    if line.startswith("me: ") and not history.me:
        history.me = line[4:]
    elif day == datetime.min or not history.me:
        raise ValueError("`me:` and `@` come first")
    elif line.startswith("= "):
        number, rest = line[2:].split(" ", 1)
        subject, relation, value = map(str.strip, rest.split("|"))
        history.facts[_new(history, number)] = Given(subject, relation, value, day)
    elif line.startswith(("! ", "? ")):
        text, answer = line[2:].rsplit(" => ", 1)
        needs = () if answer == "none" else tuple(_need(history, part) for part in answer.split(" | "))
        (history.tasks if line[0] == "!" else history.questions).append(Query(text, needs))
    else:
        _add_turn(history, *line.split(": ", 1), day=day)


def _add_turn(history: History, speaker: str, marked: str = "", *, day: datetime) -> None:
    text, done = "", 0
    for found in _MARK.finditer(marked):
        number, kind, changed, words = found.groups()
        changes = tuple(map(int, changed.split(","))) if changed else ()
        if kind not in KINDS or not history.marks.keys() >= set(changes):
            raise ValueError(f"statement {number} has an unknown kind, or changes no earlier statement")
        text += marked[done : found.start()]
        history.marks[_new(history, number)] = Mark(
            len(history.turns), len(text), len(text + words), kind, changes
        )
        text, done = text + words, found.end()
    text += marked[done:]
    time = day + timedelta(minutes=len(history.turns))
    if not text or "«" in text or "»" in text or (history.turns and time < history.turns[-1].time):
        raise ValueError("a turn needs `speaker: `, whole marks, and a date no earlier than the last")
    history.turns.append(Turn(speaker, text, time, day.date().isoformat()))


def _new(history: History, number: str) -> int:
    if int(number) in history.marks or int(number) in history.facts:
        raise ValueError(f"{number} is used twice")
    return int(number)


def _need(history: History, text: str) -> Need:
    text, _, others = text.partition(" ++ ")
    new, _, old = text.partition(" <- ")
    support = tuple(map(int, re.split("[ ,]+", others))) if others else ()
    if unknown := set(support) - history.marks.keys() - history.facts.keys():
        raise ValueError(f"there is no statement {min(unknown)}")
    return Need(_words(history, new), _words(history, old) if old else None, support)


def _words(history: History, text: str) -> Words:
    number, words = text.split(" ", 1)
    fact = history.facts.get(int(number))
    source = f"{fact.subject} {fact.value}" if fact else history.turns[history.marks[int(number)].turn].text
    if words not in source:
        raise ValueError(f"{words!r} is not in the turn of statement {number}")
    return Words(int(number), words)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        try:
            read = read_histories(Path(name))
        except ValueError as problem:
            sys.exit(str(problem))
        parts = ("turns", "marks", "tasks", "questions")
        print(name, len(read), {part: sum(len(getattr(one, part)) for one in read) for part in parts})
