"""Search, context for a prompt, and the vectors behind both."""

from typing import Any

import click

from graphmem import Hit, Memory
from graphmem.cli.drawing import safe, scoped
from graphmem.cli.options import at_option, json_option, scopes_option, where_option, with_memory
from graphmem.cli.output import counted, print_json, warn, warn_if_empty

now_option = click.option("--now", metavar="TIME", help="What dates in the query count from.")


@click.command()
@click.argument("query")
@click.option("--kind", type=click.Choice(["message", "fact", "entity"]), help="[default: all]")
@click.option("--limit", default=10, show_default=True, help="The most hits to show.")
@at_option
@click.option("--history", is_flag=True, help="Also find facts that are over or were corrected.")
@now_option
@where_option
@scopes_option
@json_option
@with_memory
def search(memory: Memory, query: str, as_json: bool, **options: Any) -> None:
    """Find messages, facts and entities by words and by meaning."""
    warn_if_empty(memory)
    hits = memory.search(query, **options)
    if as_json:
        print_json(hits)
    else:
        click.echo("\n".join(map(_hit_text, hits)) or "Nothing found.")


@click.command()
@click.argument("query", default="")
@click.option("--budget", default=1000, show_default=True, help="The most tokens to use.")
@click.option("--deadline", type=float, metavar="SECONDS", help="Print what is ready by then.")
@click.option("--speaker", help="The user whose standing facts it opens with. [default: who spoke last]")
@click.option("--project", metavar="NAME", help='Which project "the project" is.')
@now_option
@where_option
@scopes_option
@json_option
@with_memory
def context(memory: Memory, query: str, as_json: bool, **options: Any) -> None:
    """Print a block of recall to put in a prompt."""
    warn_if_empty(memory)
    block = memory.context(query, **options)
    if block.partial:
        warn("the deadline passed, so the block is partial")
    if as_json:
        print_json(block)
    elif block.text:
        click.echo("\n".join(map(safe, block.text.split("\n"))))


@click.command()
@click.option("--all", "everything", is_flag=True, help="Also redo the vectors that are there.")
@json_option
@with_memory
def reindex(memory: Memory, everything: bool, as_json: bool) -> None:
    """Add missing vectors, or move a scope to the embedder in GRAPHMEM_EMBEDDER."""
    made = memory.reindex(everything=everything)
    if as_json:
        print_json({"embedded": made})
    else:
        click.echo(f"{counted(made, 'record')} embedded.")


def _hit_text(hit: Hit) -> str:
    said = f"{hit.time.date()} {hit.speaker}: " if hit.speaker and hit.time else ""
    text = safe(said + (hit.text if len(hit.text) <= 300 else f"{hit.text[:300]}…"))
    line = f"{hit.score:.2f}  {hit.kind:<7}  {scoped(hit.scope, text)}"
    return f"{line}\n{' ' * 15}[{safe(hit.outdated)}]" if hit.outdated else line
