"""Instants and windows, and how they are read from arguments. Dates in prose are in `graphmem.dates`."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Literal, Self

from graphmem.errors import InputError

Time = str | date | datetime
Precision = Literal["instant", "day", "week", "month", "season", "year", "decade", "unknown"]

EARLIEST = datetime(2, 1, 1, tzinfo=UTC)
LATEST = datetime(9999, 1, 1, tzinfo=UTC)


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
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            raise InputError(
                f"{name}: {value[:60]!r} is not a date; write it as 2024-06-17 or 2024-06-17T09:00:00Z"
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


def utc_time(value: Time, name: str = "time") -> datetime:
    return local_time(value, name).astimezone(UTC)


def optional_time(value: Time | None, name: str) -> datetime | None:
    return None if value is None else utc_time(value, name)


def now() -> datetime:
    return datetime.now(UTC)


def format_time(moment: datetime, precision: Precision = "day") -> str:
    """Write a time no more exactly than it is known."""
    if precision in ("year", "decade", "month", "season"):
        # A local month starts up to 14 hours before the UTC one.
        text = (moment.astimezone(UTC) + timedelta(hours=14)).date().isoformat()
        return text[:4] if precision in ("year", "decade") else text[:7]
    return moment.date().isoformat()
