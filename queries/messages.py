"""Stored messages, and the state of their extraction."""

from datetime import datetime

from graphmem.errors import InputError, NotFoundError
from graphmem.model.names import checked_name, fold
from graphmem.model.records import Job, MessageRow
from graphmem.model.times import EARLIEST, LATEST, Time, optional_time
from graphmem.model.values import Backlog, Failure, Message
from graphmem.stores import Reader
from graphmem.stores.base import Range

_LISTED_FAILURES = 100


def page(limit: int | None, offset: int) -> slice:
    if offset < 0 or (limit is not None and limit < 0):
        raise InputError("limit and offset cannot be negative")
    return slice(offset, None if limit is None else offset + limit)


def messages(
    reader: Reader,
    *,
    session: str | None = None,
    speaker: str | None = None,
    since: Time | None = None,
    until: Time | None = None,
    limit: int | None = None,
    stop: int | None = None,
) -> list[Message]:
    """The first `stop` messages, or all."""
    low, high = optional_time(since, "since") or EARLIEST, optional_time(until, "until") or LATEST
    who = None if speaker is None else fold(checked_name(speaker, "speaker"))
    if session is not None:  # a session is in the order spoken, even where its clocks disagree
        rows = reader.page(MessageRow, Range("position"), session=checked_name(session, "session"))
    else:
        rows = _by_time(reader, low, high, None if who else stop)
    kept = [row for row in rows if low <= row.time < high and who in (None, fold(row.speaker))]
    return [Message._from_row(row, reader.scope) for row in kept[:stop]]


def _by_time(reader: Reader, low: datetime, high: datetime, at_least: int | None) -> list[MessageRow]:
    rows = reader.page(MessageRow, Range("time", low, high, at_least))
    if rows and len(rows) == at_least:  # the page may end among messages of one instant, which have an order
        last = rows[-1].time
        rows = [row for row in rows if row.time < last] + reader.find(MessageRow, {"time": last})
    return sorted(rows, key=lambda row: (row.time, row.position))


def conversation(reader: Reader, message_id: str, around: int) -> list[Message]:
    """A message with its neighbours in the session."""
    row = reader.get(MessageRow, id=checked_name(message_id, "a message's id"))
    if row is None:
        raise NotFoundError(f"there is no message with the id {message_id!r}")
    if around < 0:
        raise InputError("`around` cannot be negative")
    before = Range("position", high=row.position, limit=around, descending=True)
    after = Range("position", low=row.position, limit=around + 1)
    earlier, later = (reader.page(MessageRow, part, session=row.session) for part in (before, after))
    return [Message._from_row(one, reader.scope) for one in (*reversed(earlier), *later)]


def backlog(reader: Reader) -> Backlog:
    counts = {state: reader.count(Job, state=state) for state in ("pending", "failed", "retry")}
    listed = Range("position", limit=_LISTED_FAILURES)
    failures = [
        Failure(message_id=job.message_id, state=job.state, error=job.error or "")
        for state in ("failed", "retry")
        if counts[state]
        for job in reader.page(Job, listed, state=state)
    ]
    return Backlog(**counts, failures=tuple(failures))
