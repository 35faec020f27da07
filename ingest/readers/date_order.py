"""Whether 03/04/24 is in March or April, decided once for a whole file."""

from collections.abc import Iterable
from itertools import groupby, pairwise

from graphmem.ingest.readers.events import Assumption
from graphmem.ingest.readers.stamps import DateOrder, Stamp

_NAMES = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def decide_order(stamps: Iterable[Stamp]) -> tuple[DateOrder, Assumption | None]:
    """Decide by impossible dates, then by the order of the messages. Failing both, guess and warn."""
    dates = [next(same) for _, same in groupby((s for s in stamps if not s.settled), lambda s: s.numbers)]
    if _year_comes_first(dates):
        return "ymd", _because("ymd", "only then do they run in order")
    differing = [stamp for stamp in dates if stamp.day("dmy") != stamp.day("mdy")]
    if not differing:
        return "dmy", None
    return _by_impossible_dates(differing) or _by_sequence(dates, differing[0])


def _by_impossible_dates(dates: list[Stamp]) -> tuple[DateOrder, Assumption] | None:
    dmy, mdy = sum(_fits(stamp, "dmy") for stamp in dates), sum(_fits(stamp, "mdy") for stamp in dates)
    if dmy == mdy:
        return None
    order: DateOrder = "dmy" if dmy > mdy else "mdy"
    proof = next(stamp for stamp in dates if _fits(stamp, order) and not _fits(stamp, _other(order)))
    return order, Assumption(f"dates are {_NAMES[order]}, as {proof.written} shows")


def _fits(stamp: Stamp, order: DateOrder) -> bool:
    """Whether there is such a day, and it is the weekday that the stamp names, if it names one."""
    day, named = stamp.day(order), stamp.written[:3].casefold()
    return day is not None and (named not in _WEEKDAYS or _WEEKDAYS[day.weekday()] == named)


def _by_sequence(dates: list[Stamp], example: Stamp) -> tuple[DateOrder, Assumption]:
    order = min(_by_custom(example), key=lambda order: (_reversals(dates, order), _months(dates, order)))
    if _reversals(dates, order) == 0 and _reversals(dates, _other(order)) >= 2:
        return order, _because(order, "only then do they run in order")
    return order, Assumption(
        f"the day/month order is ambiguous: {example.written} was read as {example.day(order)}; "
        f"settle it with --date-order {order} or --date-order {_other(order)}",
        doubtful=True,
    )


def _other(order: DateOrder) -> DateOrder:
    return "mdy" if order == "dmy" else "dmy"


def _because(order: DateOrder, reason: str) -> Assumption:
    return Assumption(f"dates were read as {_NAMES[order]}, as {reason}; --date-order overrides this")


def _by_custom(stamp: Stamp) -> tuple[DateOrder, DateOrder]:
    """Both orders, the likelier first. American phones write 3/4/24, 9:05 AM, with no leading zero."""
    text = stamp.written
    american = "/" in text and (
        text.endswith(("AM", "PM"))
        or (text[1] == "/" and text[2] != "0" and "," in text and text[-1].isdigit())
    )
    return ("mdy", "dmy") if american else ("dmy", "mdy")


def _days(dates: list[Stamp], order: DateOrder) -> list[int]:
    return [day.toordinal() for stamp in dates if (day := stamp.day(order))]


def _reversals(dates: list[Stamp], order: DateOrder) -> int:
    """How often time runs against the file's direction, which may be newest first."""
    steps = [later - earlier for earlier, later in pairwise(_days(dates, order))]
    return min(sum(step < 0 for step in steps), sum(step > 0 for step in steps))


def _months(dates: list[Stamp], order: DateOrder) -> int:
    days = _days(dates, order) or [0]
    return (max(days) - min(days)) // 28


def _year_comes_first(dates: list[Stamp]) -> bool:
    days = _days(dates, "ymd")
    if len(days) < max(len(dates), 3) or days != sorted(days):
        return False
    others: tuple[DateOrder, ...] = ("dmy", "mdy")
    return all(len(_days(dates, order)) < len(dates) or _reversals(dates, order) >= 2 for order in others)
