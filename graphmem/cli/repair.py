"""Commands that check and mend a scope."""

import click

from graphmem import Memory
from graphmem.cli.common import counted, json_option, print_json, print_report, safe, with_memory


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
