"""What the commands share: options, opening the store, and output that is safe for a terminal."""

import functools
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
import msgspec

from graphmem import Memory, Report, environment

Command = Callable[..., None]

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")

url_option = click.option(
    "--url",
    help="The store: a SQLite file, neo4j://… or bolt://…. [default: GRAPHMEM_URL, else your data folder]",
)
scope_option = click.option(
    "--scope",
    default=lambda: environment.get("GRAPHMEM_SCOPE") or "default",
    help="Whose memory. [default: GRAPHMEM_SCOPE, else default]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
llm_option = click.option("--llm", help="A LiteLLM model, as provider/model. [default: GRAPHMEM_LLM]")
ontology_option = click.option("--ontology", help="A file of further relations. [default: GRAPHMEM_ONTOLOGY]")
at_option = click.option("--at", metavar="TIME", help="What was true then.")
known_at_option = click.option("--known-at", metavar="TIME", help="Count only what had been said by then.")
recorded_at_option = click.option(
    "--recorded-at", metavar="TIME", help="Count only what had been stored by then."
)


def clock_options(command: Command) -> Command:
    """Adds `at`, `known_at` and `recorded_at`."""
    return at_option(known_at_option(recorded_at_option(command)))


def with_memory(command: Command) -> Command:
    """Adds the store's options, takes over any --llm, and passes the open `Memory` first."""

    @functools.wraps(command)
    def opened(
        url: str | None, scope: str, ontology: str | None, llm: str | None = None, **options: Any
    ) -> None:
        with Memory(url, scope=scope, ontology=ontology, llm=llm) as memory:
            command(memory, **options)

    return url_option(scope_option(ontology_option(opened)))


def emptiness(memory: Memory) -> str | None:
    """If nothing is stored in the scope, a line that says so, and where to look."""
    scopes = memory.scopes()
    if memory.scope in scopes:
        return None
    advice = f"--scope picks another: {', '.join(scopes[:5])}" if scopes else "Try `graphmem ingest FILE`"
    return safe(f"Nothing is stored in the scope {memory.scope!r} yet. {advice}.")


def warn_if_empty(memory: Memory) -> None:
    if line := emptiness(memory):
        warn(line)


def safe(text: object) -> str:
    """One line, in which nothing that a user wrote can steer the terminal."""
    return _CONTROLS.sub(lambda found: " " if found.group().isspace() else "\ufffd", str(text))


def print_json(value: object) -> None:
    text = msgspec.json.format(msgspec.json.encode(value)).decode()
    click.echo(_CONTROLS.sub(lambda c: c.group() if c.group() == "\n" else f"\\u{ord(c.group()):04x}", text))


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
    from graphmem.cli.drawing import fact_line

    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json(report)
        return
    click.echo(f"{counted(report.facts_added, 'fact')} added, {report.facts_ended:,} ended.")
    for mark, facts in (("+", report.added), ("-", report.ended)):
        for fact in facts[:10]:
            click.echo(f"  {mark} {fact_line(fact)}")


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
