"""Dates and clock times as transcripts write them.

A general date parser settles 03/04/24 on the spot. Here it stays open until the whole file has been seen.
"""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Literal

from graphmem.ingest.readers.locales import WORDS, any_of, unmarked

DateOrder = Literal["dmy", "mdy", "ymd"]

_LONGEST = 70


@dataclass(frozen=True, slots=True, kw_only=True)
class Stamp:
    """A date, a clock time or both. `numbers` are year, month and day if `settled`, else as written."""

    written: str
    numbers: tuple[int, int, int] | None = None
    settled: bool = True
    clock: time | None = None

    def day(self, order: DateOrder) -> date | None:
        """The date under this order, if there is such a day."""
        if self.numbers is None:
            return None
        parts = dict(zip("ymd" if self.settled else order, self.numbers, strict=True))
        year = _full_year(parts["y"])
        try:
            return date(year, parts["m"], parts["d"]) if 1800 <= year < 2400 else None
        except ValueError:
            return None

    @property
    def some_day(self) -> date | None:
        """The date under either order, for uses to which the order makes no difference."""
        return self.day("dmy") or self.day("mdy")


def _full_year(year: int) -> int:
    if year < 100:
        year += 2000 if year < 55 else 2500 if year < 80 else 1900
    return year - 543 if 2500 <= year < 2700 else year  # Thai phones count Buddhist years


def _bare(period: str) -> str:
    return re.sub(r"[.\s]", "", period).casefold()


_MONTHS = {name: n for n, names in enumerate(WORDS["calendar"]["months"], 1) for name in names.split()}
_PERIODS = {_bare(word): kind for kind, words in WORDS["periods"].items() for word in words}
_PERIOD = (
    any_of(word for words in WORDS["periods"].values() for word in words)
    .replace(r"\.", r"\.?")
    .replace(r"\ ", r"\s?")
)
_MONTH = rf"(?P<name>{any_of(_MONTHS)})\.?"
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th|er|\.)?"
_WEEKDAY = (
    r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?"
    r"|(?:星期|周|週)[一二三四五六日天])"
)
_DATES = [
    re.compile(rf"(?:{_WEEKDAY},?\s)?{pattern}(?:,?\s?[(（]?{_WEEKDAY}[)）]?(?![:：]))?", re.IGNORECASE)
    for pattern in (
        r"(?P<y>\d{4})\s?[-/.年년]\s?(?P<m>\d{1,2})\s?[-/.月월]\s?(?P<d>\d{1,2})(?!\d)(?:\s?[日号일]|\.)?",
        r"(?P<a>\d{1,2})[-/.]\s?(?P<b>\d{1,2})[-/.]\s?(?P<c>\d{4}|\d{2})(?!\d)(?:\s?(?:BE\b|[гр]\.)|\.)?",
        rf"{_DAY}[\s/-](?:de\s|of\s)?{_MONTH},?[\s/-](?:de\s)?(?P<y>\d{{4}}|\d{{2}})(?!\d|:\d)(?:\s?г\.)?",
        rf"{_MONTH}\s{_DAY},?\s(?P<y>\d{{4}})(?!\d)",
    )
]
_CLOCK = re.compile(
    rf"(?:(?P<before>{_PERIOD})\s?)?(?P<h>\d{{1,2}})(?:[:：.时点]|\s?h\s?)(?P<m>\d\d)分?"
    r"(?:[:：.](?P<s>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?(?!\d)"
    rf"(?:\s?(?P<after>{_PERIOD})(?![\w:：])|\s?(?P<last>[ap]m)(?=:)|\s(?:Uhr|น\.|ч\.))?"
    rf"(?-i:\s?(?P<zone>Z|UTC|GMT|{any_of(WORDS['zones'])})(?![^\W\d]))?"
    r"(?:\s?(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>00|30|45))?(?![\d:]\d|[\w/]))?",
    re.IGNORECASE,
)
_JOIN = re.compile(
    rf"[,،]?\s{{0,3}}(?:T|_|[-–|]\s|{any_of(WORDS['calendar']['between_date_and_time'])}\s)?", re.IGNORECASE
)
_WORD_START = re.compile(r"(?<![0-9A-Za-z])(?<!\d[-/.:])\w")
_YEAR = re.compile(r"\d{4}|\d[-/.]\d\d")
_NUMBER = re.compile(r"\d{1,19}(?:\.\d{1,12})?(?:[eE]\+?\d{1,2})?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?(\d\d)(\d\d)(\d\d)(Z?))?")


def _hour(hour: int, period: str | None) -> int:
    if period is None or hour > 12:
        return hour
    kind, hour = _PERIODS.get(_bare(period)), hour % 12
    later = kind == "pm" or (kind == "midday" and hour < 6) or (kind == "night" and hour >= 5)
    return hour + 12 * later


def _zone(found: re.Match[str]) -> timezone | None:
    if found["sign"]:
        shift = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        return timezone(-shift if found["sign"] == "-" else shift)
    return timezone(timedelta(hours=WORDS["zones"].get(found["zone"], 0))) if found["zone"] else None


def _clock_at(text: str, start: int) -> tuple[time, int] | None:
    if not (found := _CLOCK.match(text, start)):
        return None
    if found["sign"] == "-" and not (found["zone"] or found["s"] or text[start - 1 : start] == "T"):
        return _clock_at(text[: found.start("sign")], start)  # 10:00-11:00 is how long a meeting lasted
    hour = _hour(int(found["h"]), found["before"] or found["after"] or found["last"])
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    try:
        return time(
            hour % 24 if hour == 24 else hour,
            int(found["m"]),
            int(found["s"] or 0),
            microsecond,
            _zone(found),
        ), found.end()
    except ValueError:
        return None


def _date_at(text: str, start: int) -> tuple[Stamp, int] | None:
    for pattern in _DATES:
        if found := pattern.match(text, start):
            parts = found.groupdict()
            if "a" in parts:
                numbers = int(parts["a"]), int(parts["b"]), int(parts["c"])
            else:
                month = _MONTHS.get(parts["name"].casefold(), 0) if "name" in parts else int(parts["m"])
                numbers = int(parts["y"]), month, int(parts["d"])
            return Stamp(written="", numbers=numbers, settled="a" not in parts), found.end()
    return None


def _joined(text: str, end: int) -> int:
    found = _JOIN.match(text, end)
    return found.end() if found else end


def leading_stamp(text: str) -> tuple[Stamp, str] | None:
    """The stamp that starts this text, and what follows it."""
    clock = None
    if dated := _date_at(text, 0):
        stamp, end = dated
        if timed := _clock_at(text, _joined(text, end)):
            clock, end = timed
    elif timed := _clock_at(text, 0):
        clock, end = timed
        stamp, end = _date_at(text, _joined(text, end)) or (Stamp(written=""), end)
    else:
        return None
    return replace(stamp, written=text[:end], clock=clock), text[end:]


def parse_stamp(text: str) -> Stamp | None:
    """The stamp that this text is, from end to end."""
    found = leading_stamp(" ".join(unmarked(text).split())) if len(text) <= _LONGEST else None
    return found[0] if found and not found[1] else None


def trailing_stamp(text: str) -> tuple[str, Stamp] | None:
    """What comes before the stamp that ends this text, and that stamp."""
    if not any(map(str.isdigit, text[-20:])):
        return None
    for word in _WORD_START.finditer(text, max(0, len(text) - _LONGEST)):
        found = leading_stamp(text[word.start() :])
        if found and not found[1]:
            return text[: word.start()], found[0]
    return None


def date_within(text: str) -> Stamp | None:
    """The first real date in a title or a header line."""
    text = text[:200]
    for word in _WORD_START.finditer(text) if _YEAR.search(text) else ():
        stamp, _ = leading_stamp(text[word.start() :]) or (None, "")
        if stamp and stamp.some_day:
            return stamp
    return None


def stamp_of(value: object) -> Stamp | None:
    """Read a field that holds a time: text, a datetime, an epoch in any unit or a spreadsheet serial."""
    if isinstance(value, Stamp):
        return value
    if isinstance(value, date):
        clock = value.time() if isinstance(value, datetime) else None
        if isinstance(value, datetime) and clock is not None and (shift := value.utcoffset()) is not None:
            clock = clock.replace(tzinfo=timezone(shift))
        return Stamp(written=value.isoformat(), numbers=(value.year, value.month, value.day), clock=clock)
    text = str(value).strip()
    if compact := _COMPACT.fullmatch(text):
        year, month, day, hour, minute, second, zone = compact.groups()
        return parse_stamp(f"{year}-{month}-{day}" + (f" {hour}:{minute}:{second}{zone}" if hour else ""))
    return (
        stamp_of(moment)
        if _NUMBER.fullmatch(text) and (moment := _counted(float(text)))
        else parse_stamp(text)
    )


def _counted(number: float) -> date | None:
    if 25_569 <= number < 73_051:  # a spreadsheet's days, 1970 to 2099
        moment = datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
        return moment if number % 1 else moment.date()
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second < 1e10:
            return datetime.fromtimestamp(number / per_second, UTC)
    return None


def local_instant(local: str | None, epoch: str | float | None) -> datetime | str | float | None:
    """Where an export has both a local time and an epoch, their difference is the speaker's offset."""
    wall, exact = stamp_of(local), stamp_of(epoch)
    if not (wall and wall.clock and wall.settled and exact and exact.clock and exact.clock.tzinfo):
        return (epoch if exact else local or epoch) or None
    wall_day, day = wall.day("ymd"), exact.day("ymd")
    if not (wall_day and day):
        return epoch
    moment = datetime.combine(day, exact.clock)
    shift = datetime.combine(wall_day, wall.clock, UTC) - moment
    plausible = abs(shift) <= timedelta(hours=14) and not shift % timedelta(minutes=15)
    return moment.astimezone(timezone(shift)) if plausible else moment
