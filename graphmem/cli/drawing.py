"""Text that is safe for a terminal: facts as lines and tables, and timelines as bars."""

import re
import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby

import click

from graphmem import Fact
from graphmem.model import periods, times
from graphmem.model.zones import named_zone, speakers_time

CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")

_ZONE = "graphmem.zone"
_SCOPES = "graphmem.scopes"
_LABEL_WIDTH = 26
_STYLES = {
    "open": ("█", "green"),
    "ended": ("▒", "blue"),
    "overruled": ("╌", "red"),
    "retracted": ("╌", "red"),
}
_LEGEND = "█ holds   ▒ over   ╌ withdrawn   ◁ ≤ began then or earlier   ▶ no end yet"


def safe(text: object) -> str:
    """One line, in which nothing that a user wrote can steer the terminal."""
    return CONTROLS.sub(lambda found: " " if found.group().isspace() else "\ufffd", str(text))


def show_days_in(tz: str) -> None:
    """For the rest of this command."""
    click.get_current_context().meta[_ZONE] = tz


def show_scopes(scopes: Sequence[str]) -> None:
    """For the rest of this command, which reads these."""
    click.get_current_context().meta[_SCOPES] = scopes


def shown_scopes() -> Sequence[str]:
    context = click.get_current_context(silent=True)
    return context.meta.get(_SCOPES, ()) if context else ()


def scoped(scope: str, text: str) -> str:
    """The text after its scope, if the command was given `--scopes`."""
    return f"[{safe(scope)}] {text}" if shown_scopes() else text


def zone() -> tzinfo:
    context = click.get_current_context(silent=True)
    return named_zone(context.meta.get(_ZONE, "UTC") if context else "UTC")


def clock(said_at: datetime) -> datetime:
    return speakers_time(said_at, zone())


def day(said_at: datetime) -> date:
    return clock(said_at).date()


def period(fact: Fact) -> str:
    return periods.period(fact, zone())


def fact_line(fact: Fact) -> str:
    return scoped(fact.scope, safe(periods.fact_line(fact, zone())))


def fit(text: str, width: int) -> str:
    """Cut or pad to a number of terminal cells. A Chinese character takes two."""
    text = safe(text)
    if _cells(text) > width:
        text = text[:width]
        while _cells(text) > width - 1:
            text = text[:-1]
        text += "…"
    return text + " " * (width - _cells(text))


def _cells(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def table(rows: Sequence[Sequence[str]], widest: int = 40) -> Iterator[str]:
    widths = [min(widest, max(_cells(safe(cell)) for cell in column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(fit(cell, width) for cell, width in zip(row, widths, strict=True)).rstrip()


class _Axis:
    def __init__(self, facts: Sequence[Fact], width: int) -> None:
        known = [t for fact in facts for t in (fact.valid_from, fact.valid_to) if t] or [times.now()]
        self.start, self.width = min(known), width
        self.span = max((max(known) - self.start) * 1.12, timedelta(days=1))  # leave room for open ends

    def cell(self, moment: datetime) -> int:
        return min(self.width - 1, int((moment - self.start) / self.span * self.width))

    def labels(self) -> str:
        """Each year, month or day where it begins, as far as there is room."""
        digits = 4 if self.span.days > 1100 else 7 if self.span.days > 70 else 10
        line, previous = "", ""
        for cell in range(self.width):
            ahead = min(self.span * (cell + 1) / self.width, times.LATEST - self.start)
            label = day(self.start + ahead - timedelta(seconds=1)).isoformat()[:digits]
            if label != previous and cell >= len(line) and cell + digits < self.width + 2:
                line = f"{line:<{cell}}╷{label} "
            previous = label
        return line.rstrip()

    def bar(self, fact: Fact) -> str:
        if fact.valid_from is None:
            end = self.cell(fact.valid_to) if fact.valid_to else 0
            return click.style(f"{'?':>{max(end, 1)}}".ljust(self.width), dim=True)
        over = fact.status == "ended" and fact.valid_to is not None and fact.valid_to <= times.now()
        block, colour = _STYLES["open" if fact.status == "ended" and not over else fact.status]
        first = self.cell(fact.valid_from)
        cells = [block] * max(1, (self.cell(fact.valid_to) if fact.valid_to else self.width) - first)
        if fact.status == "open":
            cells[-1] = "▶"
        if fact.valid_from_precision == "unknown":
            cells[0] = "◁"
        return " " * first + click.style("".join(cells), fg=colour) + " " * (self.width - first - len(cells))


def bars(facts: Sequence[Fact]) -> Iterator[str]:
    """One block for each subject, one row for each fact, on one time axis."""
    relation_width = min(20, max(_cells(fact.relation) for fact in facts))
    heading = max(_cells(scoped(fact.scope, safe(fact.subject))) for fact in facts) - relation_width - 4
    object_width = min(_LABEL_WIDTH, max(heading, *(_cells(safe(fact.object)) for fact in facts)))
    indent = relation_width + object_width + 5
    room = shutil.get_terminal_size((110, 24)).columns - indent - max(len(period(fact)) for fact in facts) - 2
    axis = _Axis(facts, max(12, min(60, room)))
    for _, about in groupby(
        sorted(facts, key=lambda f: (f.subject, f.scope, f.subject_id, f.relation)),
        lambda f: (f.scope, f.subject_id),
    ):
        own = list(about)
        yield (
            click.style(fit(scoped(own[0].scope, own[0].subject), indent - 1), bold=True)
            + " "
            + click.style(axis.labels(), dim=True)
        )
        for previous, fact in zip([None, *own], own, strict=False):
            relation = "" if previous and previous.relation == fact.relation else fact.relation
            label = (
                f"{click.style(fit(relation, relation_width), dim=True)}  {fit(fact.object, object_width)}"
            )
            yield f"  {label} {axis.bar(fact)} {period(fact)}"
        yield ""
    yield click.style(_LEGEND, dim=True)
