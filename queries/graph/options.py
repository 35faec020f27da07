"""Checks of the arguments that the graph queries share."""

from datetime import datetime

from graphmem.errors import InputError, LimitError
from graphmem.model.times import EARLIEST, LATEST, Time, optional_time

MAX_LIMIT = 10_000
MAX_DEPTH = 6

Span = tuple[datetime, datetime]


def checked_number(value: object, what: str, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise InputError(f"{what} must be a whole number, 1 or more")
    if value > most:
        raise LimitError(f"{what} may be at most {most:,}")
    return value


def checked_span(since: Time | None, until: Time | None) -> Span:
    start, end = optional_time(since, "since") or EARLIEST, optional_time(until, "until") or LATEST
    if end <= start:
        raise InputError(f"the period must end after it starts, but it is {since} to {until}")
    return start, end
