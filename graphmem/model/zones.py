"""Time zones, and which clock a time is read on."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from graphmem.errors import InputError

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)
_MACHINES_OWN = "localtime"  # some systems list it, and it would be another zone on the next machine


def parse_zone(zone: str | tzinfo) -> tzinfo:
    """A zone as a person wrote it, in any case."""
    if isinstance(zone, tzinfo):
        return zone
    name = str(zone).strip()
    if fixed := _fixed(name):
        return fixed
    for known in available_timezones() - {_MACHINES_OWN}:
        if known.lower() == name.lower():
            return ZoneInfo(known)
    raise InputError(f"tz: {name[:60]!r} is not a time zone; write it as Europe/Berlin or +08:00")


def zone_name(zone: str | tzinfo) -> str:
    """The name under which a zone is stored."""
    if isinstance(zone, timezone):
        zone = timezone(zone.utcoffset(None))  # without a name of its own, such as "CEST"
    return str(parse_zone(str(zone)))


@lru_cache(maxsize=1024)
def named_zone(name: str) -> tzinfo:
    """The zone that has this `zone_name`. It is quicker than `parse_zone`, which lists them all."""
    try:
        return _fixed(name) or ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"the time zone {name[:60]!r} is not known on this machine") from None


def _fixed(name: str) -> tzinfo | None:
    if found := _OFFSET.fullmatch(name):
        shift = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-shift if found[1] == "-" else shift)
    return UTC if name.upper() in ("UTC", "Z", "GMT") else None


def speakers_time(moment: datetime, zone: tzinfo) -> datetime:
    """A time on the speaker's clock: in `zone`, unless its offset says that they were elsewhere.

    UTC says nothing of where they were. The result has a fixed offset that bears the zone's name, for
    `zone_of`. Python compares two times in one `ZoneInfo` by their digits, which repeat when clocks go back.
    """
    if zone is UTC:
        return moment
    offset = moment.astimezone(zone).utcoffset() or timedelta()
    if moment.utcoffset() not in (timedelta(), offset):
        return moment
    return moment.astimezone(timezone(offset, str(zone)))


def zone_of(moment: datetime) -> tzinfo:
    """The zone in which days are counted from this time, with its changes of offset."""
    if isinstance(moment.tzinfo, timezone):
        with suppress(InputError):
            return named_zone(moment.tzname() or "")
    return moment.tzinfo or UTC


def midnight(day: date, zone: tzinfo) -> datetime:
    """When a day begins in a zone, in UTC."""
    return datetime.combine(day, time(), zone).astimezone(UTC)


def placed(wall: datetime, zone: tzinfo, previous: datetime | None = None) -> datetime:
    """A time without an offset, in a zone.

    In the hour that comes twice it is the first, unless its `fold` says otherwise, or only the second
    follows the `previous` time of its conversation.
    """
    moment, again = wall.replace(tzinfo=zone), wall.replace(tzinfo=zone, fold=1)
    if previous and moment.utcoffset() != again.utcoffset():
        return again if moment.timestamp() < previous.timestamp() <= again.timestamp() else moment
    return moment
