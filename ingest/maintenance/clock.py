"""Undo the harm of a clock that ran fast.

Recorded time only rises, so one write that is stamped next year would put all later ones there too. The first
write with a right clock therefore moves those stamps back, in their order, to just before its own.
"""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta

from msgspec.structs import asdict, replace

from graphmem.ingest.facts import storing
from graphmem.model.notes import NOTE, PAST_NOTE, read_note
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, Item, Job, Record, Vector, is_sure
from graphmem.replay import seed
from graphmem.stores.base import CLOCK_TOLERANCE, Reader, T, Writer
from graphmem.stores.tables import TABLES

_TICK = timedelta(microseconds=1)
_LOOK_AGAIN_AFTER = timedelta(hours=1)
_LONGEST_FIRST_STRETCH = timedelta(days=1)


def corrected(work: Callable[[Writer], T], ontology: Ontology) -> Callable[[Writer], T]:
    """The same write, after moving back any recorded times that lie in the future."""

    def write(writer: Writer) -> T:
        if _is_ahead(writer):
            _move_back(writer, ontology)
        return work(writer)

    return write


def _is_ahead(writer: Writer) -> bool:
    head, now = writer.head(), writer.clock()
    if head.recorded is None or head.recorded <= now + CLOCK_TOLERANCE:
        return False
    if head.found_ahead and abs(now - head.found_ahead) < _LOOK_AGAIN_AFTER:  # looking reads the whole scope
        return False
    return head.recorded > writer.store_clock() + CLOCK_TOLERANCE


def _move_back(writer: Writer, ontology: Ontology) -> None:
    head, now = writer.head(), writer.clock()
    stamps = {stamp for row in _records(writer) for stamp in _stamps(row)}
    ahead = {stamp for stamp in stamps if stamp >= now}
    # If they would not fit between the write before them and now, it is our own clock that is wrong.
    earliest = max(stamps - ahead, default=now - _LONGEST_FIRST_STRETCH)
    if ahead and max(ahead) - min(ahead) + _TICK >= now - earliest:
        head.found_ahead = now
        return
    shift = max(ahead, default=now) - now + _TICK
    moved = {stamp: stamp - shift for stamp in ahead}
    pairs = [(row, new) for row in _records(writer) if (new := _with_times(row, moved)) != row]
    writer.delete(row for row, _ in pairs if TABLES[type(row)].versioned)  # their key has the time in it
    writer.put(new for _, new in pairs)
    writer.put([replace(job, leased_until=None) for job in writer.scan(Job) if job.leased_until])
    # What was undated was said at its stamp, and may now come before claims that it followed.
    seeds = {seed(new) for _, new in pairs if isinstance(new, Claim) and is_sure(new.confidence)}
    difference = storing.resolve_and_compare(writer, ontology, seeds, now)
    head.recorded, head.found_ahead, writer.now = now, None, now
    storing.retire(writer, difference.outdated, difference.new)
    writer.invalidate()


def _records(reader: Reader) -> Iterator[Record]:
    for kind in TABLES:
        if kind is not Vector:
            yield from reader.scan(kind, history=True)


def _is_note(row: Item) -> bool:
    return row.kind in (NOTE, PAST_NOTE)


def _stamps(row: Record) -> list[datetime]:
    if isinstance(row, Item):
        return [read_note(row).updated_at] if _is_note(row) else []
    return [stamp for name in ("recorded_from", "recorded_to") if (stamp := getattr(row, name, None))]


def _with_times(row: Record, moved: Mapping[datetime, datetime]) -> Record:
    """Every time that is one of the stamps moves with it, such as that of a message which came with none."""
    if isinstance(row, Item):
        at = moved.get(read_note(row).updated_at) if _is_note(row) else None
        return replace(row, body=row.body | {"at": at.isoformat()}) if at else row
    changes = {n: moved[v] for n, v in asdict(row).items() if isinstance(v, datetime) and v in moved}
    return replace(row, **changes) if changes else row
