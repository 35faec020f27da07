"""Calendar arithmetic on a speaker's local days. It knows no words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

from graphmem.model.times import Precision

Tense = Literal["past", "future"]
Unit = Literal["minute", "hour", "day", "weekend", "week", "month", "quarter", "year", "decade"]
Direction = Literal["last", "this", "next"]
Part = Literal["early", "mid", "late"]

DAY = timedelta(days=1)
STEPS: dict[Unit, relativedelta] = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "weekend": relativedelta(weeks=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
    "decade": relativedelta(years=10),
}


@dataclass(frozen=True, slots=True)
class Days:
    """A half-open run of local days."""

    start: date
    end: date
    precision: Precision


Yearly = Callable[[int], Days]
"""Something that comes once a year, such as a season or a holiday, placed in a given year."""


def one_day(day: date) -> Days:
    return Days(day, day + DAY, "day")


def months(year: int, first: int, count: int = 1) -> Days:
    start = date(year, first, 1)
    precision: Precision = "month" if count == 1 else "season" if count < 12 else "year"
    return Days(start, start + relativedelta(months=count), precision)


def every_year(first_month: int, count: int) -> Yearly:
    return lambda year: months(year, first_month, count)


def unit_around(day: date, unit: Unit) -> Days:
    """The calendar unit that holds the day. Weeks start on Monday."""
    monday = day - day.weekday() * DAY
    match unit:
        case "week":
            return Days(monday, monday + 7 * DAY, "week")
        case "weekend":
            return Days(monday + 5 * DAY, monday + 7 * DAY, "day")
        case "month":
            return months(day.year, day.month)
        case "quarter":
            return months(day.year, day.month - (day.month - 1) % 3, 3)
        case "year":
            return months(day.year, 1, 12)
        case "decade":
            first = day.year - day.year % 10
            return Days(date(first, 1, 1), date(first + 10, 1, 1), "decade")
    return one_day(day)


def part_of(whole: Days, part: Part) -> Days:
    """The first, middle or last third, in the largest unit that divides it."""
    length = (whole.end - whole.start).days
    precision: Precision
    if length < 5:
        return whole
    if length > 3000:
        cuts, precision = (relativedelta(years=4), relativedelta(years=7)), "year"
    elif length > 80:
        third = round(length / 91)
        cuts, precision = (relativedelta(months=third), relativedelta(months=2 * third)), "month"
    elif length > 20:
        cuts, precision = (relativedelta(days=10), relativedelta(days=20)), "week"
    else:
        cuts, precision = (relativedelta(days=2), relativedelta(days=4)), "day"
    edges = (whole.start, whole.start + cuts[0], whole.start + cuts[1], whole.end)
    index = ("early", "mid", "late").index(part)
    return Days(edges[index], edges[index + 1], precision)


def nth_weekday(whole: Days, weekday: int, nth: int) -> date:
    """Counting from 1, or -1 for the last."""
    if nth < 0:
        last = whole.end - DAY
        return last - (last.weekday() - weekday) % 7 * DAY
    return whole.start + ((weekday - whole.start.weekday()) % 7 + 7 * (nth - 1)) * DAY


def nth_week(whole: Days, nth: int) -> Days:
    """A week belongs to the month or year that holds its Thursday, as in ISO 8601."""
    return unit_around(nth_weekday(whole, 3, nth), "week")


def occurrences(place: Callable[[int], Days], keys: Iterable[int]) -> list[Days]:
    """Skips the ones that do not exist, such as 29 February in most years."""
    found = []
    for key in keys:
        try:
            found.append(place(key))
        except (ValueError, LookupError):
            continue
    return found


def choose(candidates: list[Days], today: date, direction: Direction | None, tense: Tense | None) -> Days:
    """Pick the occurrence that a speaker means, from a list in time order."""
    if direction == "last":
        return [days for days in candidates if days.end <= today][-1]
    if direction == "next":
        return next(days for days in candidates if days.start > today)
    if tense == "future":
        return next(days for days in candidates if days.end > today)
    if direction == "this" and tense is None:
        return min(candidates, key=lambda days: max(days.start - today, today - days.end + DAY))
    return [days for days in candidates if days.start <= today][-1]


def full_year(digits: int, today: date) -> int:
    """Two digits name a year up to ten years ahead, else one in the past."""
    if digits >= 100:
        return digits
    horizon = today.year + 10
    return horizon - (horizon - digits) % 100
