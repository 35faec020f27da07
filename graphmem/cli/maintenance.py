"""Commands that merge, split, consolidate, review, check and rebuild."""

import click

from graphmem import Conflict, Consolidation, Duplicate, Memory, UnsureClaim
from graphmem.cli.drawing import day, fact_line, safe
from graphmem.cli.options import json_option, llm_option, with_memory
from graphmem.cli.output import counted, print_json, print_report, warn
from graphmem.model.periods import confidence_note

_NOTHING_NEW = "Nothing to do in what is new. --everything also lists earlier doubts."


@click.command()
@click.argument("entity")
@click.argument("into")
@json_option
@with_memory
def merge(memory: Memory, entity: str, into: str, as_json: bool) -> None:
    """Join two entities that are one. INTO keeps its name."""
    print_report(memory.merge(entity, into), as_json)


@click.command()
@click.argument("entity")
@click.argument("name")
@click.option(
    "--message", "messages", metavar="ID", multiple=True, help="One that is about NAME. Can be repeated."
)
@json_option
@with_memory
def split(memory: Memory, entity: str, name: str, messages: tuple[str, ...], as_json: bool) -> None:
    """Move part of ENTITY to the entity NAME: what some messages say, or what was said under that name."""
    print_report(memory.split(entity, name, messages=messages or None), as_json)


@click.command()
@click.option("--dry-run", is_flag=True, help="Change nothing, and call no LLM.")
@click.option("--budget", default=0, help="Tokens that the LLM may spend on observations. [default: none]")
@click.option("--everything", is_flag=True, help="Look at everything, not only at what is new.")
@llm_option
@json_option
@with_memory
def consolidate(memory: Memory, dry_run: bool, budget: int, everything: bool, as_json: bool) -> None:
    """Merge clear duplicates, and list doubtful ones and conflicts. For a nightly job."""
    done = memory.consolidate(dry_run=dry_run, budget=budget, everything=everything)
    for warning in done.warnings:
        warn(warning)
    if as_json:
        print_json(done)
    else:
        click.echo("\n".join(map(safe, _lines(done))) or ("Nothing to do." if everything else _NOTHING_NEW))


@click.command("undo-consolidation")
@json_option
@with_memory
def undo_consolidation(memory: Memory, as_json: bool) -> None:
    """Take back the merges and observations of the last consolidation."""
    print_report(memory.undo_consolidation(), as_json)


@click.command()
@click.option("--limit", default=100, show_default=True, help="The most of each sort to list.")
@json_option
@with_memory
def review(memory: Memory, limit: int, as_json: bool) -> None:
    """List unsure claims, unclear ends and likely duplicates."""
    found = memory.review(limit=limit)
    if as_json:
        print_json(found)
        return
    lines = [line for one in found.unsure for line in _unsure(one)]
    lines += _questions(found.duplicates, found.conflicts)
    lines += ["There are more; raise --limit."] if found.truncated else []
    click.echo("\n".join(map(safe, lines)) or "Nothing to review.")


def _unsure(one: UnsureClaim) -> list[str]:
    claim, edge = one.claim, " ".join(filter(None, (one.subject, one.relation, one.object)))
    return [
        f"Unsure: {edge} ({claim.kind}){confidence_note(claim.confidence)}",
        f"  {day(claim.said_at)}  {claim.speaker}: “{claim.quote}”  {claim.message_id}",
    ]


def _questions(doubtful: tuple[Duplicate, ...], conflicts: tuple[Conflict, ...]) -> list[str]:
    lines = []
    for one in doubtful:
        lines += [
            f"Is {one.entity} the same as {one.into}? ({one.reason})",
            f"  if so: graphmem merge {one.entity_id} {one.into_id}",
        ]
    for conflict in conflicts:
        words = f"“{conflict.claim.quote}”" if conflict.claim.quote else "a claim with no object"
        lines.append(f"Which of these did {words} ({day(conflict.claim.said_at)}) end? Tell with end-fact.")
        lines += [f"  {fact_line(fact)}" for fact in conflict.facts]
    return lines


def _lines(done: Consolidation) -> list[str]:
    verb = "Would merge" if done.dry_run else "Merged"
    lines = [f"{verb} {one.entity} into {one.into}: {one.reason}" for one in done.merged]
    lines += _questions(done.doubtful, done.conflicts)
    lines += [f"Inferred: {fact.subject} {fact.object}" for fact in done.observations]
    if done.usage.calls:
        lines.append(f"Spent {done.usage.prompt_tokens + done.usage.completion_tokens:,} LLM tokens.")
    return lines


@click.command()
@json_option
@with_memory
def check(memory: Memory, as_json: bool) -> None:
    """Verify the invariants, and that the facts equal a fresh resolve."""
    problems = memory.check()
    if as_json:
        print_json(problems)
    else:
        verdict = (
            f"{counted(len(problems), 'problem')}. `graphmem rebuild` mends them."
            if problems
            else "No problems."
        )
        click.echo("\n".join([*map(safe, problems), verdict]))
    if problems:
        raise SystemExit(1)


@click.command()
@json_option
@with_memory
def rebuild(memory: Memory, as_json: bool) -> None:
    """Resolve every claim afresh, and mend the facts that differ."""
    print_report(memory.rebuild(), as_json)
