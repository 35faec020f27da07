"""Serving a scope to an agent over MCP."""

import click

from graphmem import Memory
from graphmem.cli.options import llm_option, with_memory


@click.command()
@click.option("--me", default="user", show_default=True, help='The user\'s name: who "I" is.')
@click.option("--tz", metavar="ZONE", help="Set the scope's time zone, as Europe/Berlin or +08:00.")
@llm_option
@with_memory
def mcp(memory: Memory, me: str, tz: str | None) -> None:
    """Serve one scope as MCP tools, over standard input and output."""
    from graphmem.server.mcp import create_server

    if tz is not None:
        memory.configure(tz=tz)
    create_server(memory, speaker=me).run("stdio")
