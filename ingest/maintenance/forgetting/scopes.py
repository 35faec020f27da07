"""Empty a scope, leaving only tombstones."""

from functools import partial
from itertools import islice

from graphmem.ingest.maintenance.archive.layout import RESTORING
from graphmem.ingest.maintenance.forgetting import SAMPLE, Erasure
from graphmem.ingest.pipeline.intake import TOMBSTONE, tombstone
from graphmem.model.notes import NOTE
from graphmem.model.records import LLM_USAGE, Claim, EntityRow, FactRow, Item, MessageRow
from graphmem.model.values import Message
from graphmem.stores import Reader, Store, Writer
from graphmem.stores.base import Range
from graphmem.stores.tables import TABLES

LEFT_BEHIND = (TOMBSTONE, LLM_USAGE)
"""The kinds of item that outlive a scope's contents. Forgetting must not refill the day's LLM budget."""

_CHUNK = 2000


def survey(reader: Reader) -> Erasure:
    """Count what a scope holds, with samples."""
    first = reader.page(MessageRow, Range("time", limit=SAMPLE))
    return Erasure(
        messages=reader.count(MessageRow),
        claims=len({claim.id for claim in reader.scan(Claim, history=True)}),
        facts=len({row.id for row in reader.scan(FactRow, history=True)}),
        entities=reader.count(EntityRow),
        note_entries=sum(len(note.body["entries"]) for note in reader.find(Item, {"kind": NOTE})),
        sample_messages=tuple(Message._from_row(row, reader.scope) for row in first),
        sample_entities=tuple(entity.name for entity in islice(reader.scan(EntityRow), SAMPLE)),
    )


def empty(store: Store, scope: str, *, tombstones: bool) -> None:
    """In one write where the store allows. Else messages go last, so that a second try finishes the job."""
    while not store.write(scope, partial(_delete_some, most=store.records_a_write, tombstones=tombstones)):
        pass


def _delete_some(writer: Writer, most: int | None, *, tombstones: bool) -> bool:
    deleted = 0
    for table in reversed(TABLES.values()):
        rows = (row for row in writer.scan(table.kind, history=True) if not _stays(row))
        while chunk := list(islice(rows, _CHUNK)):
            writer.delete(chunk)
            if tombstones and table.kind is MessageRow:
                writer.put(tombstone(row.id) for row in chunk)
            writer.invalidate()
            deleted += len(chunk)
            if most and deleted >= most:
                return False
    writer.delete(writer.find(Item, {"kind": RESTORING}))
    return True


def _stays(row: object) -> bool:
    return isinstance(row, Item) and row.kind in (*LEFT_BEHIND, RESTORING)
