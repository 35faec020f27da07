"""Whether some words occur in a text."""

import re
from collections.abc import Iterable

from graphmem.model.names import plain
from graphmem.model.records import MessageRow

PLACEHOLDERS = {"project", "user", "human", "assistant"}
"""Folded names that graphmem gives, and that say nothing about anyone."""

_LETTER = re.compile(r"[^\W\u0e00-\u0eff\u2e80-\ud7af]")  # of a script that puts spaces between words
_SHORT = 4


def words_of(rows: Iterable[MessageRow]) -> str:
    return "\n".join(f"{plain(row.speaker)}\n{plain(row.text)}" for row in rows)


def occurs(words: str, text: str) -> bool:
    """As whole words: "ana" is not in "banana"."""
    start = text.find(words) if words else -1
    while start >= 0:
        end = start + len(words)
        if not _joined(text, start) and not _joined(text, end):
            return True
        start = text.find(words, start + 1)
    return False


def _joined(text: str, place: int) -> bool:
    return place > 0 and bool(_LETTER.match(text, place - 1) and _LETTER.match(text, place))


def names_any(names: Iterable[str], text: str) -> bool:
    """Whether a text has one of these folded names. A short one needs a capital: Will, but not "will"."""
    folded = plain(text)
    return any(
        occurs(name, folded)
        and (len(name) > _SHORT or occurs(name.title(), text) or occurs(name.upper(), text))
        for name in names
    )


def belongs_to(name: str, owners: Iterable[str]) -> bool:
    """Whether a folded name is built on one of theirs: "ana's dog"."""
    return name.startswith(tuple(owner + mark for owner in owners for mark in ("'s ", "的")))
