"""The command line. Every click command in a module of this package is one of its commands."""

import importlib
import io
import pkgutil
import sys
import warnings
from typing import Any

import click

from graphmem import GraphmemError, __version__
from graphmem.cli.drawing import safe
from graphmem.cli.output import warn


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GraphmemError as error:
            click.echo(f"graphmem: {safe(error)}", err=True)
            ctx.exit(1)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__)
def main() -> None:
    """A memory that knows what was true when. Start with `graphmem demo`."""
    warnings.showwarning = lambda message, *_, **__: warn(str(message))
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would pipe a code page that has no bars or Chinese


def _add_commands() -> None:
    for module in pkgutil.iter_modules(__path__):
        members = vars(importlib.import_module(f"{__name__}.{module.name}")).values()
        commands = [member for member in members if isinstance(member, click.Command)]
        nested = [
            sub for group in commands if isinstance(group, click.Group) for sub in group.commands.values()
        ]
        for command in commands:
            if command not in nested:
                main.add_command(command)


_add_commands()
