"""What the words of a date say, before it is placed on the calendar."""

from dataclasses import dataclass, fields, replace
from datetime import date, datetime
from enum import IntEnum

from dateutil.relativedelta import relativedelta

from graphmem.dates import calendar
from graphmem.dates.calendar import DAY, STEPS, Days, Direction, Part, Tense, Unit, Yearly


class Doubt(IntEnum):
    """How much support words need before they count as a date."""

    NONE = 0
    NEEDS_PREPOSITION = 1  # "March", "the 3rd"
    NEEDS_CLEAR_PREPOSITION = 2  # "April" may be a person and "2000" a number: "in" will do, "from" not
    NEEDS_COMPANY = 3  # "early", "last"
    NEEDS_RANGE = 4  # the "20" of "November 19 to 20"


@dataclass(frozen=True, slots=True)
class Piece:
    """Some of a date's fields. Neighbouring pieces join while their fields do not clash."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    yearly: Yearly | None = None
    days: Days | None = None
    """Already placed: "yesterday", "last week", "three months ago"."""
    direction: Direction | None = None
    part: Part | None = None
    nth: int | None = None
    """With a weekday, "the first Friday of"; without one, "the first week of"."""
    doubt: Doubt = Doubt.NONE

    def joined(self, other: "Piece") -> "Piece | None":
        mine, theirs = self._given(), other._given()
        both = mine | theirs
        if (
            mine & theirs
            or Doubt.NEEDS_RANGE in (self.doubt, other.doubt)
            or {"yearly", "month"} <= both
            or ("days" in both and both & {"year", "month", "yearly", "direction"})
            or ("direction" in both and both & {"year", "day"})
            or theirs == {"direction"}
            or both == {"weekday", "year"}
        ):
            return None
        doubt = Doubt.NEEDS_COMPANY if both <= {"part", "direction", "nth"} else Doubt.NONE
        return replace(self, doubt=doubt, **{name: getattr(other, name) for name in theirs})

    @property
    def anchored(self) -> bool:
        """Whether it names one time, whatever the tense."""
        return bool(self.year or self.days or self.direction)

    def place(self, today: date, tense: Tense | None) -> Days:
        """Raises ValueError, LookupError or StopIteration if there is no such date."""
        if self.days:
            return self._narrow(self.days)
        if self.year:
            return self._in_year(self.year)
        if self.month or self.yearly:
            reach = 8 if (self.month, self.day) == (2, 29) else 2
            candidates = calendar.occurrences(
                self._in_year, range(today.year - reach, today.year + reach + 1)
            )
        elif self.day:
            candidates = calendar.occurrences(
                lambda shift: self._narrow(
                    calendar.unit_around(today + relativedelta(months=shift), "month")
                ),
                range(-2, 3),
            )
        else:
            return self._weekday_near(today, tense)
        return calendar.choose(candidates, today, self.direction, tense)

    def _given(self) -> set[str]:
        return {field.name for field in fields(self) if getattr(self, field.name) is not None} - {"doubt"}

    def _in_year(self, year: int) -> Days:
        if self.yearly:
            return self._narrow(self.yearly(year))
        return self._narrow(calendar.months(year, self.month) if self.month else calendar.months(year, 1, 12))

    def _narrow(self, whole: Days) -> Days:
        if self.day and whole.precision == "month":
            return calendar.one_day(whole.start.replace(day=self.day))
        if self.weekday is not None and (self.nth or 1 < (whole.end - whole.start).days <= 7):
            return calendar.one_day(calendar.nth_weekday(whole, self.weekday, self.nth or 1))
        if self.nth:
            return calendar.nth_week(whole, self.nth)
        return calendar.part_of(whole, self.part) if self.part else whole

    def _weekday_near(self, today: date, tense: Tense | None) -> Days:
        if self.weekday is None:
            raise ValueError("no date is named")
        day = today + (self.weekday - today.weekday()) * DAY
        if self.direction == "next":
            day += 7 * DAY
        elif self.direction == "this":
            day += 7 * DAY * ((tense == "future" and day < today) - (tense == "past" and day > today))
        elif tense == "future" and self.direction is None:
            day += 7 * DAY * (day <= today)
        else:
            day -= 7 * DAY * (day >= today)
        return calendar.one_day(day)


@dataclass(frozen=True, slots=True)
class Amount:
    """A length of time. "A few days" is `count` 3, give or take `slack` 1."""

    count: float
    unit: Unit
    slack: int = 0

    def whole(self) -> "Amount":
        """In a unit that needs no fraction: a year and a half is 18 months."""
        if self.count == int(self.count):
            return self
        unit, factor = _FINER.get(self.unit, (self.unit, 1))
        return Amount(round(self.count * factor), unit)

    @property
    def length(self) -> relativedelta:
        whole = self.whole()
        return STEPS[whole.unit] * int(whole.count)

    def away(self, now: datetime, sign: int) -> Days:
        """The calendar unit that lies this far before (-1) or after (1) now."""
        whole = self.whole()
        unit: Unit = "year" if whole.unit == "decade" else whole.unit
        ends = [
            calendar.unit_around((now + STEPS[whole.unit] * (sign * int(count))).date(), unit)
            for count in (whole.count - whole.slack, whole.count + whole.slack)
        ]
        return Days(min(days.start for days in ends), max(days.end for days in ends), ends[0].precision)

    def stretch(self, now: datetime, sign: int) -> Days:
        """All the days from now to that far away: "the past three weeks"."""
        first, last = sorted((now.date(), (now + self.length * sign).date()))
        return Days(first, last + DAY, calendar.unit_around(first, self.unit).precision)


_FINER: dict[Unit, tuple[Unit, int]] = {
    "decade": ("year", 10),
    "year": ("month", 12),
    "quarter": ("month", 3),
    "month": ("day", 30),
    "week": ("day", 7),
    "day": ("hour", 24),
    "hour": ("minute", 60),
}


def relative(now: datetime, unit: Unit, shift: int) -> Piece:
    """This, last or next unit. A year or a month stays open to more detail: "March last year"."""
    day = (now + STEPS[unit] * shift).date()
    if unit == "year":
        return Piece(year=day.year)
    if unit == "month":
        return Piece(year=day.year, month=day.month)
    return Piece(days=calendar.unit_around(day, unit))
