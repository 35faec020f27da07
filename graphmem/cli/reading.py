"""Commands that ask what was true when."""

import json
from typing import Any

import click

from graphmem import Evidence, Explanation, Memory, NotFoundError
from graphmem.cli import drawing
from graphmem.cli.drawing import clock, day, period, safe, scoped
from graphmem.cli.options import (
    Command,
    clock_options,
    json_option,
    known_at_option,
    recorded_at_option,
    scopes_option,
    where_option,
    with_memory,
)
from graphmem.cli.output import empty_scope_notice, print_json
from graphmem.model.periods import confidence_note


def _selecting(command: Command) -> Command:
    for decorate in (
        json_option,
        scopes_option,
        where_option,
        clock_options,
        click.option(
            "--relation", "relation_flag", metavar="NAME", help="The relation, if there is no SUBJECT."
        ),
        click.option("--object", help="Only facts with this entity or value as their object."),
        click.argument("relation", required=False),
        click.argument("subject", required=False),
        with_memory,
    ):
        command = decorate(command)
    return command


def _nothing(memory: Memory, subject: str | None, what: str) -> None:
    if empty := empty_scope_notice(memory):
        click.echo(empty)
    elif subject and memory.timeline(subject):
        click.echo(f"No such {what}. `graphmem timeline {safe(subject)}` shows what is known.")
    else:
        click.echo(f"No {what}{f' about {safe(subject)}' if subject else ''}.")


@click.command()
@click.option("--during", nargs=2, metavar="START END", help="What was true at any time in this period.")
@_selecting
def facts(
    memory: Memory,
    subject: str | None,
    relation: str | None,
    relation_flag: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """List the facts that are true now, or at another time."""
    found = memory.facts(subject, relation or relation_flag, **options)
    if as_json:
        print_json(found)
    elif found:
        rows = [
            (
                scoped(fact.scope, fact.subject),
                fact.relation,
                fact.object,
                period(fact),
                fact.id + confidence_note(fact.confidence),
            )
            for fact in found
        ]
        click.echo("\n".join(drawing.table(rows)))
    else:
        _nothing(memory, subject, "facts")


@click.command()
@_selecting
def timeline(
    memory: Memory,
    subject: str | None,
    relation: str | None,
    relation_flag: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Draw every fact, past and present, as a bar."""
    found = memory.timeline(subject, relation or relation_flag, **options)
    if as_json:
        print_json(found)
    elif found:
        click.echo("\n".join(drawing.bars(found)))
    else:
        _nothing(memory, subject, "facts")


@click.command()
@click.argument("fact")
@click.argument("relation", required=False)
@click.argument("object", required=False)
@known_at_option
@recorded_at_option
@json_option
@with_memory
def why(
    memory: Memory, fact: str, relation: str | None, object: str | None, as_json: bool, **clocks: Any
) -> None:
    """Show the quotes behind a fact, and what ended it.

    FACT is a fact's id, or a subject followed by a relation: graphmem why Maya lives_in Paris
    """
    named = memory.timeline(fact, relation, object, **clocks)
    if relation and not named:
        raise NotFoundError(f"there is no fact {' '.join(filter(None, (fact, relation, object)))!r}")
    explanations = [memory.why(one, **clocks) for one in named] or [memory.why(fact, **clocks)]
    if as_json:
        print_json(explanations if named else explanations[0])
    else:
        click.echo("\n\n".join(map(explained, explanations)))


def explained(explanation: Explanation) -> str:
    lines = [click.style(drawing.fact_line(explanation.fact), bold=True), *map(_quoted, explanation.evidence)]
    if explanation.ended_by:
        verb = explanation.fact.status if explanation.fact.status in ("overruled", "retracted") else "ended"
        lines += [f"  {verb.capitalize()} because {explanation.rule_text}:", _quoted(explanation.ended_by)]
    return "\n".join(lines)


def _quoted(evidence: Evidence) -> str:
    source = (
        f"{evidence.speaker}: “{evidence.quote}”" if evidence.message_id else f"an {evidence.origin} claim"
    )
    reason = f" (reason: {evidence.reason})" if evidence.reason else ""
    return f"    {day(evidence.said_at)}  {safe(source + reason)}{confidence_note(evidence.confidence)}"


@click.command()
@click.option("--session", help="Only this session's.")
@click.option("--speaker", help="Only this speaker's.")
@click.option("--since", metavar="TIME")
@click.option("--until", metavar="TIME")
@click.option("--limit", type=int, help="Only the first so many.")
@where_option
@scopes_option
@json_option
@with_memory
def messages(memory: Memory, as_json: bool, **options: Any) -> None:
    """List the stored messages, oldest first."""
    found = memory.messages(**options)
    if as_json:
        print_json(found)
        return
    for message in found:
        metadata = json.dumps(message.metadata, ensure_ascii=False) if message.metadata else ""
        label = click.style(safe(f"{message.id} {metadata}".rstrip()), dim=True)
        time = f"{clock(message.time):%Y-%m-%d %H:%M}"
        click.echo(scoped(message.scope, f"{time}  {safe(message.speaker)}: {safe(message.text)}  {label}"))
    if not found:
        _nothing(memory, None, "messages")


@click.command()
@json_option
@with_memory
def status(memory: Memory, as_json: bool) -> None:
    """Show the store's scopes, and the messages that wait for extraction or failed it."""
    scopes, backlog = memory.scopes(), memory.backlog()
    if as_json:
        print_json({"scopes": scopes, "backlog": backlog})
        return
    click.echo(f"Store: {safe(memory.info().url)}\nScopes: {safe(', '.join(scopes)) or 'none'}")
    click.echo(
        f"In {safe(memory.scope)}: {backlog.pending} pending, {backlog.failed} failed, "
        f"{backlog.retry} to retry"
    )
    for failure in backlog.failures:
        click.echo(safe(f"  {failure.message_id}: {failure.error}"))
