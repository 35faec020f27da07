"""What a language must supply for its dates to be read."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from graphmem.dates.calendar import Tense
from graphmem.dates.pieces import Amount, Piece

Role = Literal["at", "since", "until", "between", "duration", "before", "after"]


@dataclass(frozen=True, slots=True)
class Moment:
    """When the words were said, and their tense if the caller knows it."""

    now: datetime
    tense: Tense | None


Reader = Callable[[re.Match[str], Moment], Piece | Amount | None]


@dataclass(frozen=True, slots=True)
class Marker:
    """Words before or after a date that give it a role."""

    pattern: str
    role: Role
    tense: Tense | None = None
    clear: bool = True
    """False where it as often governs a person or a number: "from", "by"."""


@dataclass(frozen=True, kw_only=True)
class Language:
    """Patterns see lower-case text. Those that look behind a date end in `$`."""

    trigger: re.Pattern[str]
    """Any text with a date in this language matches; the rest is skipped."""
    glue: re.Pattern[str]
    """What may stand between the pieces of one date."""
    range_link: re.Pattern[str]
    """What stands between the ends of a range. Its group `paired` counts only after `range_opener`'s."""
    range_opener: re.Pattern[str]
    range_closer: re.Pattern[str]
    prefixes: tuple[Marker, ...]
    suffixes: tuple[Marker, ...]
    not_after: re.Pattern[str]
    """What makes the next words no date: "every"."""
    not_before: re.Pattern[str]
    """What shows doubtful words to have been no date: "2000 users", "April's"."""
    future: re.Pattern[str]
    """Words earlier in the clause that put it in the future."""
    rules: list[tuple[str, Reader]] = field(default_factory=list)
    """Compiled on first use, since most processes meet only one language."""

    def rule(self, pattern: str) -> Callable[[Reader], Reader]:
        """Register a reader. Where matches overlap, the leftmost wins, then the longest, then the first."""

        def register(reader: Reader) -> Reader:
            self.rules.append((pattern, reader))
            return reader

        return register


def any_of(words: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(map(re.escape, words), key=len, reverse=True)) + ")"


def numbered(names: str, first: int) -> dict[str, int]:
    """Number a list of names, in which a slash parts the spellings of one."""
    return {word: number for number, group in enumerate(names.split(), first) for word in group.split("/")}
