"""Instants and windows, and how they are read from arguments. Dates in prose are in `graphmem.dates`."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Literal, Self

from graphmem.errors import InputError

Time = str | date | datetime
Precision = Literal["instant", "day", "week", "month", "season", "year", "decade", "unknown"]

EARLIEST = datetime(2, 1, 1, tzinfo=UTC)
LATEST = datetime(9999, 1, 1, tzinfo=UTC)

_FURTHEST_EAST = timedelta(hours=13, minutes=45)
_DIGITS: dict[Precision | None, int] = {
    "decade": 4,
    "year": 4,
    "season": 7,
    "month": 7,
    "week": 10,
    "day": 10,
}
_YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Window:
    """The half-open stretch of time that words such as "in 2022" name. An instant has no length."""

    start: datetime
    end: datetime
    precision: Precision

    @classmethod
    def instant(cls, moment: datetime) -> Self:
        return cls(moment, moment, "instant")


def local_time(value: Time, name: str = "time", zone: tzinfo = UTC) -> datetime:
    """Read a time and keep its offset. One without an offset is taken to be in `zone`."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(_in_full(value.strip()))
        except ValueError:
            raise InputError(
                f"{name}: {str(value)[:60]!r} is not a date; write it as 2024-06-17 or 2024-06-17T09:00:00Z"
            ) from None
    if not isinstance(value, date):
        raise InputError(f"{name} must be an ISO string, a date or a datetime, not {type(value).__name__}")
    moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    if moment.utcoffset() is None:
        moment = moment.replace(tzinfo=zone)
    if not EARLIEST <= moment < LATEST:
        raise InputError(f"{name}: the year {moment.year} is out of range")
    # Zones had offsets with seconds before 1900 or so, which ISO 8601 cannot write.
    minutes = int((moment.utcoffset() or timedelta()) / timedelta(minutes=1))
    return moment.astimezone(timezone(timedelta(minutes=minutes)) if minutes else UTC)


def _in_full(text: str) -> str:
    """A year or a month stands for its first day."""
    return (text + "-01-01")[:10] if _YEAR_OR_MONTH.fullmatch(text) else text


def utc_time(value: Time, name: str = "time") -> datetime:
    return local_time(value, name).astimezone(UTC)


def optional_time(value: Time | None, name: str) -> datetime | None:
    return None if value is None else utc_time(value, name)


def exact_window(value: Time, name: str) -> Window:
    """A time given through the API: a year, a month, or one instant that remembers if it was a bare date."""
    moment = utc_time(value, name)
    if isinstance(value, str) and (partial := _YEAR_OR_MONTH.fullmatch(value.strip())):
        months = moment.month - 1 + (1 if partial[1] else 12)
        end = moment.replace(year=moment.year + months // 12, month=months % 12 + 1)
        return Window(moment, end, "month" if partial[1] else "year")
    bare = len(value.strip()) <= 10 if isinstance(value, str) else not isinstance(value, datetime)
    return Window(moment, moment, "day" if bare else "instant")


def now() -> datetime:
    return datetime.now(UTC)


def format_time(moment: datetime, precision: Precision | None = "instant") -> str:
    """Write a UTC time no more exactly than it is known."""
    moment = moment.astimezone(UTC)
    if precision in _DIGITS and not moment.second:
        moment += (
            _FURTHEST_EAST  # a unit starts at the speaker's midnight, which may be the day before in UTC
        )
    return moment.date().isoformat()[: _DIGITS.get(precision, 10)]


def format_end(moment: datetime, precision: Precision | None) -> str:
    """Write the end of a period as people do: up to 1 January 2022 is "until 2021"."""
    if _DIGITS.get(precision, 10) < 10 and not moment.second:
        moment -= timedelta(days=1)
    return format_time(moment, precision)
