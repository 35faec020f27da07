"""Work out again, from the cited sources, the counts and lengths of time that a statement may give."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations, product
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from graphmem.dates import find_times
from graphmem.model.names import plain
from graphmem.model.times import day_in
from graphmem.model.zones import speakers_time
from graphmem.queries.ask import figures
from graphmem.queries.ask.figures import Date, Length
from graphmem.queries.ask.llm_sources import LONGEST_SOURCE, Source
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.graph.changes import WITHDRAWN

MOST_PAIRED = 3
"""Among the dates of more sources than this, some pair would give nearly any length."""

_DAYS = {"year": 365.25, "month": 365.25 / 12, "week": 7.0, "day": 1.0}
_FROM_TODAY = re.compile(r"\b(?:ago|since)\b|[年月周天]前|以来|至今|距今|多久没", re.IGNORECASE)


class Cited(NamedTuple):
    source: Source
    quote: str


def counts(cited: list[Cited]) -> set[Decimal]:
    """How many things are cited: facts, or their different ends, and separate passages of messages."""
    items = _items(cited)
    facts = [one.source.fact for one in items if one.source.fact]
    passages = len(items) - len(facts)
    ends = ({fact.subject_id for fact in facts}, {fact.object_id or fact.object for fact in facts})
    # An end that all the facts share is what they are about, and not what is counted.
    sizes = {len(facts), *(len(end) for end in ends if len(end) > 1)}
    return {Decimal(size + passages) for size in sizes if size + passages}


def totals(cited: list[Cited]) -> set[Decimal]:
    """The sum of one amount from each item, and the difference of two. Without a number, an item is one."""
    amounts = [
        figures.numbers(figures.without_dates(one.source.fact.object if one.source.fact else one.quote))
        for one in _items(cited)
    ]
    if len(amounts) < 2 or not any(amounts) or any(len(found) > 1 for found in amounts):
        return set()
    stated = [found[0] for found in amounts if found]
    unstated = len(amounts) - len(stated)
    if unstated and any(number.is_measure for number in stated):
        return set()
    total = sum((number.value for number in stated), Decimal(unstated))
    return {total, abs(stated[0].value - stated[1].value)} if len(stated) == len(amounts) == 2 else {total}


def _items(cited: list[Cited]) -> list[Cited]:
    """Each thing once: not a fact and the words that it came from, nor the same words twice."""
    facts = {fact.id: one for one in cited if (fact := one.source.fact) and fact.status not in WITHDRAWN}
    taken = [
        (evidence.message_id, plain(evidence.quote))
        for one in facts.values()
        for evidence in one.source.evidence("")
        if evidence.quote
    ]
    items = list(facts.values())
    for one in cited:
        if message := one.source.message:
            quote = plain(one.quote)
            if not any(own == message.id and (quote in words or words in quote) for own, words in taken):
                taken.append((message.id, quote))
                items.append(one)
    return items


def dates_of(source: Source, say: Phrasing) -> list[Date]:
    """The dates that a source shows or tells, no more exactly than they are known."""
    shown = figures.dates(source.text)
    if fact := source.fact:
        ends = ((fact.valid_from, fact.valid_from_precision), (fact.valid_to, fact.valid_to_precision))
        return shown + [_date(say.time(time, precision)) for time, precision in ends if time]
    return shown + _told(source, say)


def _told(source: Source, say: Phrasing) -> list[Date]:
    if source.message is None:
        return []
    said_at = speakers_time(source.message.time, say.zone)
    return [
        _date(say.time(window.start, window.precision))
        for phrase in find_times(source.message.text[:LONGEST_SOURCE], now=said_at)
        for window in (phrase.start, phrase.end)
        if window and phrase.role != "duration"
    ]


def _date(text: str) -> Date:
    return Date(*map(int, text.split("-")))


def is_derived(length: Length, cited: list[Cited], say: Phrasing, wording: str) -> bool:
    """Whether it is a gap between cited dates, rounded or in whole units. `wording` may say "ago"."""
    sources = list({one.source.key: one.source for one in cited}.values())
    sources = [one for one in sources if not (one.fact and one.fact.status in WITHDRAWN)]
    gaps = _gaps(sources, say, from_today=bool(_FROM_TODAY.search(wording)))
    return any(_fits(length, start, end) for start, end in gaps)


def _gaps(sources: list[Source], say: Phrasing, *, from_today: bool) -> Iterator[tuple[date, date]]:
    today = say.now.date()
    periods = list({s.fact.id: period for s in sources if s.fact and (period := _period(s, say))}.values())
    yield from periods
    if len(periods) > 1:
        yield today, today + min(sum((end - start for start, end in periods), timedelta()), date.max - today)
    if len(periods) == 2:
        first, second = (end - start for start, end in periods)
        yield today, today + min(abs(first - second), date.max - today)
    if len(sources) > MOST_PAIRED:
        return
    days = [_days(source, say) for source in sources]
    for one, other in combinations(days, 2):
        yield from product(one, other)
    for source, own in zip(sources, days, strict=True):
        if source.message:
            yield from combinations(own, 2)
        yield from ((day, today) for day in own if from_today or source.message or day > today)


def _period(source: Source, say: Phrasing) -> tuple[date, date] | None:
    """A fact's own, up to today if it is open."""
    fact, days, today = source.fact, _days(source, say), say.now.date()
    if fact is None or fact.valid_from is None:
        return None
    if fact.valid_to:
        return days[0], days[1]
    return (days[0], today) if fact.status == "open" and days[0] <= today else None


def _days(source: Source, say: Phrasing) -> list[date]:
    if fact := source.fact:
        ends = ((fact.valid_from, fact.valid_from_precision), (fact.valid_to, fact.valid_to_precision))
        return [day_in(time, precision, say.zone) for time, precision in ends if time]
    told = [date(one.year, one.month or 1, one.day or 1) for one in _told(source, say)]
    return [say.day(source.message.time), *told] if source.message else []


def _fits(length: Length, one: date, other: date) -> bool:
    start, end = sorted((one, other))
    unit = min(length, key=_DAYS.__getitem__)
    claimed = sum(float(amount) * _DAYS[name] / _DAYS[unit] for name, amount in length.items())
    if unit in ("year", "month"):
        gap = relativedelta(end, start)
        actual = (12 * gap.years + gap.months + gap.days / 31) / (12 if unit == "year" else 1)
    else:
        actual = (end - start).days / _DAYS[unit]
    if unit == "day":  # a source shows the last day of a period, and months differ in length
        return -1 <= actual - claimed <= 1 if len(length) == 1 else abs(actual - claimed) <= 3
    if not float(length[unit]).is_integer():
        return abs(actual - claimed) <= 0.25
    return -0.5 <= round(actual - claimed, 6) < 1
