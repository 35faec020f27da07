"""Instants and windows, and how they are read from arguments. Dates in prose are in `graphmem.dates`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Literal, Self, TypeGuard

from graphmem.errors import InputError
from graphmem.model.zones import midnight, placed, speakers_time

Time = str | date | datetime
Precision = Literal["instant", "day", "week", "month", "season", "year", "decade", "unknown"]

EARLIEST = datetime(2, 1, 1, tzinfo=UTC)
LATEST = datetime(9999, 1, 1, tzinfo=UTC)

_FURTHEST_EAST = timedelta(hours=13, minutes=45)  # the midnights from there to UTC-10 then fall on one date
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


def local_time(
    value: Time, name: str = "time", zone: tzinfo = UTC, previous: datetime | None = None
) -> datetime:
    """Read a time and keep its offset. One without is `placed` in `zone`, after any `previous` one."""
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
        moment = placed(moment, zone, previous)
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


def is_wall_clock(value: object) -> TypeGuard[Time]:
    """Whether it is a time of day without an offset. A bare date is not."""
    if isinstance(value, str) and len(value.strip()) > 10:
        with suppress(ValueError):
            value = datetime.fromisoformat(value.strip())
    return isinstance(value, datetime) and value.utcoffset() is None


def present(given: Time | None, zone: tzinfo) -> datetime | None:
    """The `now` of a question, on the asker's clock."""
    return None if given is None else speakers_time(local_time(given, "now", zone), zone)


def aligned(moment: datetime, precision: Precision | None, zone: tzinfo) -> datetime:
    """The start of a day, a month or a year, moved to that date's midnight in `zone`. Other times stay.

    It may have been counted elsewhere: a bare date is midnight UTC, and a speaker may have their own offset.
    """
    utc = moment.astimezone(UTC)
    if precision not in _DIGITS or utc.minute % 15 or utc.second or utc.microsecond:
        return utc
    if utc == midnight(utc.astimezone(zone).date(), zone):
        return utc
    return midnight((utc + _FURTHEST_EAST).date(), zone)


def day_in(moment: datetime, precision: Precision | None, zone: tzinfo) -> date:
    return aligned(moment, precision, zone).astimezone(zone).date()


def format_time(moment: datetime, precision: Precision | None, zone: tzinfo) -> str:
    """Write a time no more exactly than it is known."""
    return day_in(moment, precision, zone).isoformat()[: _DIGITS.get(precision, 10)]


def format_end(moment: datetime, precision: Precision | None, zone: tzinfo) -> str:
    """Write the last day, month or year of a period: up to 1 January 2022 is "2021" or "2021-12-31"."""
    return format_time(aligned(moment, precision, zone) - timedelta(microseconds=1), precision, zone)
