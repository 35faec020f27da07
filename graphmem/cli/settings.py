"""Commands for a scope's time zone and ontology."""

import click

from graphmem import Memory, ScopeSettings
from graphmem.cli.drawing import safe
from graphmem.cli.options import json_option, scope_option, url_option, with_memory
from graphmem.cli.output import print_json


@click.command()
@json_option
@with_memory
def settings(memory: Memory, as_json: bool) -> None:
    """Show the scope's time zone and its own ontology."""
    _print(memory.settings(), as_json)


@click.command()
@click.option("--tz", metavar="ZONE", help="Where the scope's days are counted, as Europe/Berlin or +08:00.")
@click.option("--ontology", metavar="FILE", help='A file of further relations, or "" for none.')
@json_option
@url_option
@scope_option
def configure(url: str | None, scope: str, tz: str | None, ontology: str | None, as_json: bool) -> None:
    """Set the scope's time zone or ontology, for every process that uses it."""
    with Memory(url, scope=scope) as memory:
        _print(memory.configure(tz=tz, ontology=ontology), as_json)


def _print(found: ScopeSettings, as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    click.echo(f"Time zone: {safe(found.tz)}\nOntology:{'' if found.ontology else ' the built-in one'}")
    for line in (found.ontology or "").splitlines():
        click.echo(f"  {safe(line)}".rstrip())
