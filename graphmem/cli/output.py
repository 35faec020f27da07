"""Print JSON, warnings, reports and progress."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
import msgspec

from graphmem import Memory, Report
from graphmem.cli.drawing import CONTROLS, fact_line, safe, shown_scopes


def empty_scope_notice(memory: Memory) -> str | None:
    """If nothing is stored in the scope, a line that says so, and where to look."""
    scopes, read = memory.scopes(), shown_scopes() or [memory.scope]
    if not set(read).isdisjoint(scopes):
        return None
    advice = f"--scope picks another: {', '.join(scopes[:5])}" if scopes else "Try `graphmem ingest FILE`"
    return safe(f"Nothing is stored in the scope {read[0]!r} yet. {advice}.")


def warn_if_empty(memory: Memory) -> None:
    if line := empty_scope_notice(memory):
        warn(line)


def print_json(value: object) -> None:
    text = msgspec.json.format(msgspec.json.encode(value)).decode()
    click.echo(CONTROLS.sub(lambda c: c.group() if c.group() == "\n" else f"\\u{ord(c.group()):04x}", text))


def warn(text: str) -> None:
    """Once in a command, however often it comes up."""
    context = click.get_current_context(silent=True)
    given = context.meta.setdefault("graphmem.warnings", set()) if context else set()
    if text not in given:
        given.add(text)
        click.echo(f"warning: {safe(text)}", err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_report(report: Report, as_json: bool) -> None:
    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json(report)
        return
    click.echo(f"{counted(report.facts_added, 'fact')} added, {report.facts_ended:,} ended.")
    for mark, facts in (("+", report.added), ("-", report.ended)):
        for fact in facts[:10]:
            click.echo(f"  {mark} {fact_line(fact)}")
    if report.id:
        click.echo(f"`graphmem undo {report.id}` takes it back.")


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances a count on stderr. It shows nothing unless that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn(label),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task(label, total=total)
        yield lambda done: display.advance(task, done)
