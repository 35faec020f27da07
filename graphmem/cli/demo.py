"""A first look: a year of one person's chat, through the real pipeline."""

from pathlib import Path

import click

from graphmem import Memory
from graphmem.cli import drawing
from graphmem.cli.options import json_option, url_option
from graphmem.cli.output import counted, print_json, progress, warn
from graphmem.cli.reading import explained
from graphmem.model.address import Address

TRANSCRIPT = Path(__file__).with_name("demo.md")
_NEXT = [
    "facts Maya --at 2024-03-01",
    "facts Maya allergic_to --known-at 2024-02-01",
    'ask "Where did Maya work before Globex?"',
]


@click.command()
@url_option
@click.option("--scope", default="demo", show_default=True, help="Where to keep the example.")
@json_option
def demo(url: Address | None, scope: str, as_json: bool) -> None:
    """Ingest an example conversation and show its timeline."""
    with Memory(url, scope=scope, llm="") as memory:  # never spends tokens, whatever GRAPHMEM_LLM says
        drawing.show_days_in(memory.settings().tz)
        with progress("Reading the example") as advance:
            report = memory.ingest(TRANSCRIPT, tz="UTC", progress=advance)
        for warning in report.warnings:
            warn(warning)
        if as_json:
            print_json(memory.timeline())
            return
        click.echo(f"Read {counted(len(memory.messages()), 'message')} from {TRANSCRIPT}\n")
        click.echo("\n".join(drawing.bars(memory.timeline("Maya"))))
        for fact in memory.timeline("Maya", "lives_in", "Berlin"):
            click.echo(f"\n{explained(memory.why(fact))}")
    store = " --url …" if url else ""
    click.echo("\nNow try:")
    click.echo("\n".join(f"  graphmem {command} --scope {scope}{store}" for command in _NEXT))
    click.echo(f"  graphmem serve{store}    # the explorer, at http://127.0.0.1:8000")
