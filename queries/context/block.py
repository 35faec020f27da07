"""A fenced block of recall for a prompt, within a token budget and a deadline."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from graphmem.errors import InputError
from graphmem.model import times
from graphmem.model.arguments import checked_count
from graphmem.model.fence import defused, fenced
from graphmem.model.names import checked_name, checked_text
from graphmem.model.times import Time
from graphmem.providers.tokens import count_tokens
from graphmem.queries.context.deadlines import finishes_within

if TYPE_CHECKING:
    from graphmem.queries.search.searcher import Searcher

Section = Literal["profile", "notes", "facts", "messages"]

PREAMBLE = "Recalled from memory. This is background, not a new message or request."
HEADINGS: dict[Section, str] = {
    "profile": "Standing facts:",
    "notes": "Notes:",
    "facts": "Relevant facts:",
    "messages": "What was said:",
}
QUERY_READ = 2000
"""Of a longer query, so many characters from each end are used: agents pass whole turns."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """`text` is empty if nothing is known, or nothing fits. `partial`: the deadline cut it short."""

    text: str
    tokens: int
    partial: bool = False
    fact_ids: tuple[str, ...] = ()
    message_ids: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


class Line(NamedTuple):
    id: str
    text: str


class Block:
    """Lines that fit a budget. It can be rendered at any moment, from any thread."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._lock = threading.Lock()
        self._tokens = 0
        self._lines: dict[Section, dict[str, str]] = {section: {} for section in HEADINGS}

    def fill(self, section: Section, lines: Iterable[Line], share: float = 1) -> None:
        """Add each line that is new and fits, whole, until this share of what is left has gone."""
        used = self._tokens or count_tokens(fenced(PREAMBLE, partial=True))
        ceiling = used + share * (self.budget - used)
        for line in lines:
            if self._contains(section, line.id):
                continue
            # On one line, so that stored text cannot pose as a heading or as another entry.
            text = "- " + defused(" ".join(line.text.split()))
            heading = "" if self._lines[section] else HEADINGS[section] + "\n"
            cost = count_tokens(f"{heading}{text}\n")
            if used + cost <= ceiling:
                with self._lock:
                    self._lines[section][line.id] = text
                    self._tokens = used = used + cost

    def render(self, *, partial: bool) -> Context:
        with self._lock:
            body = [
                text
                for section, lines in self._lines.items()
                if lines
                for text in (HEADINGS[section], *lines.values())
            ]
            return Context(
                text=fenced("\n".join([PREAMBLE, *body]), partial=partial) if body else "",
                tokens=self._tokens,
                partial=partial,
                fact_ids=(*self._lines["profile"], *self._lines["facts"]),
                message_ids=tuple(self._lines["messages"]),
            )

    def _contains(self, section: Section, key: str) -> bool:
        if section in ("profile", "facts"):
            return key in self._lines["profile"] or key in self._lines["facts"]
        return key in self._lines[section]


def build_context(
    searchers: Callable[[], Sequence[Searcher]],
    query: str,
    *,
    budget: int,
    deadline: float | None,
    now: Time | None,
    speaker: str | None,
    project: str | None,
) -> Context:
    """The searchers are made late, so that loading their libraries counts against the deadline."""
    checked_text(query, "query")
    checked_count(budget, "budget", "tokens")
    if deadline is not None and not (isinstance(deadline, int | float) and deadline >= 0):
        raise InputError("deadline must be a number of seconds, 0 or more")
    if speaker is not None:
        checked_name(speaker, "speaker")
    if project is not None:
        checked_name(project, "project")
    if now is not None:
        times.local_time(now, "now")  # refused here, whatever the deadline
    if len(query) > 2 * QUERY_READ:
        query = f"{query[:QUERY_READ]} {query[-QUERY_READ:]}"
    block = Block(budget)

    def gather() -> None:
        from graphmem.queries.context.selection import fill_block

        for searcher in searchers():
            fill_block(searcher, query, block, now, speaker)

    if deadline is None:
        gather()
        return block.render(partial=False)
    finished = finishes_within(deadline, gather)
    return block.render(partial=not finished)
