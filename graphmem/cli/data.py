"""Commands that forget, export and restore."""

import sys
from typing import Any, Literal

import click

from graphmem import Erasure, Memory, Restored
from graphmem.cli.drawing import day, fact_line, fit, safe
from graphmem.cli.options import json_option, llm_option, with_memory
from graphmem.cli.output import counted, print_json, warn


@click.command()
@click.option("--message", "messages", metavar="ID", multiple=True, help="A message. Can be repeated.")
@click.option("--session", help="A session's messages.")
@click.option("--entity", help="An entity, and every message that it spoke or that names it.")
@click.option("--note", help="A note, with its earlier versions.")
@click.option("--everything", is_flag=True, help="The whole scope.")
@click.option(
    "--no-tombstones", is_flag=True, help="With --everything: let the same messages be imported again."
)
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@llm_option
@json_option
@with_memory
def forget(
    memory: Memory,
    messages: tuple[str, ...],
    no_tombstones: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **target: Any,
) -> None:
    """Erase something for good, from history too. It shows what will go, and asks first."""
    target |= {"message": messages or None, "tombstones": not no_tombstones}
    if dry_run or not yes:
        preview = memory.forget(**target, dry_run=True)
        if dry_run and as_json:
            print_json(preview)
        else:
            _show(preview, memory.scope, err=not dry_run)
        if dry_run:
            return
        click.confirm("Erase for good?", abort=True, err=True)
    erasure = memory.forget(**target)
    for warning in erasure.warnings:
        warn(warning)
    if as_json:
        print_json(erasure)
    else:
        click.echo(f"Erased {_counts(erasure)}.")


def _counts(of: Erasure | Restored) -> str:
    entities = f"{of.entities:,} {'entity' if of.entities == 1 else 'entities'}"
    parts = [counted(of.messages, "message"), counted(of.facts, "fact"), entities]
    if isinstance(of, Erasure) and of.note_entries:
        parts.append(f"{counted(of.note_entries, 'line')} of notes")
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def _show(preview: Erasure, scope: str, *, err: bool) -> None:
    said = [
        f"{day(one.time)} {safe(one.speaker)}: {fit(one.text, 70).rstrip()} [{safe(one.id)}]"
        for one in preview.sample_messages
    ]
    click.echo(f"This erases {_counts(preview)} from the scope {safe(scope)}.", err=err)
    for title, lines, total in (
        ("Messages", said, preview.messages),
        ("Facts", list(map(fact_line, preview.sample_facts)), preview.facts),
        ("Entities", list(map(safe, preview.sample_entities)), preview.entities),
    ):
        more = [f"and {total - len(lines):,} more"] if total > len(lines) else []
        if lines:
            click.echo("\n  ".join([f"{title}:", *lines, *more]), err=err)
    for warning in preview.warnings:
        warn(warning)


@click.command()
@click.argument("file", default="-")
@click.option(
    "--format",
    type=click.Choice(["jsonl", "markdown"]),
    help="An archive for `restore`, or Markdown to read. [default: markdown for a .md FILE, else jsonl]",
)
@with_memory
def export(memory: Memory, file: str, format: Literal["jsonl", "markdown"] | None) -> None:
    """Write the scope to FILE, or to standard output."""
    format = format or ("markdown" if file.lower().endswith(".md") else "jsonl")
    if memory.scope not in memory.scopes():
        warn(f"the scope {memory.scope!r} holds nothing; --scope names another")
    memory.export(sys.stdout.buffer if file == "-" else file, format=format)
    if file != "-":
        click.echo(f"Wrote {safe(file)}.")


@click.command()
@click.argument("file")
@json_option
@with_memory
def restore(memory: Memory, file: str, as_json: bool) -> None:
    """Fill an empty scope from an archive. FILE may be - for standard input."""
    done = memory.restore(sys.stdin.buffer if file == "-" else file)
    if as_json:
        print_json(done)
    else:
        click.echo(f"Restored {_counts(done)} into the scope {safe(memory.scope)}.")
