"""What consolidation remembers between runs. It holds ids only."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from graphmem.ingest.facts.undoing import WRITE
from graphmem.model.records import Item
from graphmem.stores import Reader, Writer

PROGRESS = "consolidated"
RUN = "consolidation"


class Progress(Struct, frozen=True):
    """The store's cursors as of the last run, and the people whom the LLM has yet to look at."""

    aliases: int = 0
    claims: int = 0
    waiting: list[str] = msgspec.field(default_factory=list)


class Run(Struct, frozen=True):
    """The entities that a run merged into others, and the claims that it inferred."""

    merged: list[str] = msgspec.field(default_factory=list)
    inferred: list[str] = msgspec.field(default_factory=list)


def progress(reader: Reader) -> Progress:
    item = reader.get(Item, kind=PROGRESS)
    return msgspec.convert(item.body, Progress) if item else Progress()


def save_progress(writer: Writer, reached: Progress) -> None:
    if reached != progress(writer):
        writer.put([Item(PROGRESS, "", body=msgspec.to_builtins(reached))])


def log(writer: Writer, run: str, merged: Iterable[str] = (), inferred: Iterable[str] = ()) -> None:
    """Add to a run's entry. Runs are named by when they began."""
    item = writer.get(Item, kind=RUN, name=run) or Item(RUN, run)
    so_far = msgspec.convert(item.body, Run)
    done = Run([*so_far.merged, *merged], [*so_far.inferred, *inferred])
    if done != so_far:
        writer.put([replace(item, body=msgspec.to_builtins(done))])


def pop_last_run(writer: Writer) -> Run | None:
    item = max(writer.find(Item, {"kind": RUN}), key=lambda item: item.name, default=None)
    if item is None:
        return None
    writer.delete([item])
    return msgspec.convert(item.body, Run)


def strike(writer: Writer, ids: set[str]) -> None:
    """Take out forgotten entities and claims: an entity's id is a hash of its name."""
    for item in writer.find(Item, {"kind": RUN}, {"kind": PROGRESS}, {"kind": WRITE}):
        lists = {key: value for key, value in item.body.items() if isinstance(value, list)}
        left = {key: [one for one in value if one not in ids] for key, value in lists.items()}
        if left != lists:
            writer.put([replace(item, body=item.body | left)])
