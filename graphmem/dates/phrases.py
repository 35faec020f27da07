"""Find the pieces of dates in a text, join them, and give each date its role."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache

from dateutil.relativedelta import relativedelta

from graphmem.dates.calendar import DAY, Days, Tense
from graphmem.dates.chinese import CHINESE
from graphmem.dates.english import ENGLISH
from graphmem.dates.language import Language, Marker, Moment, Role
from graphmem.dates.pieces import Amount, Doubt, Piece
from graphmem.model.times import EARLIEST, LATEST, Window
from graphmem.model.zones import midnight, zone_of

LANGUAGES = (CHINESE, ENGLISH)
LOOK_BEHIND = 40
NO_SUCH_DATE = (ValueError, OverflowError, LookupError, StopIteration)
# One character for one, so that spans hold for the original text.
FOLD = str.maketrans(
    string.ascii_uppercase
    + "０１２３４５６７８９’‘–—～\u00a0\t個週後從兩這號嗎來現間節國慶聖誕過幾開鐘時為禮紀",
    string.ascii_lowercase + "0123456789''--~  个周后从两这号吗来现间节国庆圣诞过几开钟时为礼纪",
)


@dataclass(frozen=True, slots=True)
class TimePhrase:
    """Words that name a time. `span` counts characters, and takes in the preposition.

    "at" has the same window as `start` and `end`; "since" and "after" have only `start`; "until" and
    "before" only `end`; "between" both; "duration" has `length`, and `start` that long before now.
    """

    span: tuple[int, int]
    role: Role
    start: Window | None = None
    end: Window | None = None
    length: relativedelta | None = None


@dataclass(frozen=True, slots=True)
class _Found:
    start: int
    end: int
    value: Piece | Amount


def find_times(text: str, *, now: datetime, tense: Tense | None = None) -> list[TimePhrase]:
    """The times that a text names, in order, counted in the days of the zone of `now`.

    The tense picks the June that "in June" means. Without one it is the past, unless the words say otherwise.
    """
    moment = Moment(now if now.utcoffset() is not None else now.replace(tzinfo=UTC), tense)
    folded = text.translate(FOLD)
    found = [
        phrase
        for language in LANGUAGES
        if language.trigger.search(folded)
        for phrase in _Reading(folded, language, moment).phrases()
    ]
    phrases: list[TimePhrase] = []
    for phrase in sorted(found, key=lambda phrase: (phrase.span[0], -phrase.span[1])):
        if not phrases or phrase.span[0] >= phrases[-1].span[1]:
            phrases.append(phrase)
    return phrases


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


class _Reading:
    """One text, read in one language."""

    def __init__(self, text: str, language: Language, moment: Moment) -> None:
        self.text = text
        self.language = language
        self.moment = moment
        self.consumed = 0

    def phrases(self) -> Iterator[TimePhrase]:
        dates = self._joined(self._pieces())
        for first, second in zip(dates, [*dates[1:], None], strict=False):
            if first.start < self.consumed or self._behind(self.language.not_after, first.start):
                continue
            try:
                phrase = (second and self._range(first, second)) or self._single(first)
            except NO_SUCH_DATE:
                continue
            if phrase:
                self.consumed = phrase.span[1]
                yield phrase

    def _pieces(self) -> Iterator[_Found]:
        matches = [
            (match, read)
            for pattern, read in self.language.rules
            for match in _compiled(pattern).finditer(self.text)
        ]
        reached = 0
        for match, read in sorted(matches, key=lambda pair: (pair[0].start(), -pair[0].end())):
            if match.start() < reached:
                continue
            try:
                value = read(match, self.moment)
            except NO_SUCH_DATE:
                reached = match.end()
                continue
            if value:
                reached = match.end()
                yield _Found(match.start(), match.end(), value)

    def _joined(self, pieces: Iterator[_Found]) -> list[_Found]:
        dates: list[_Found] = []
        for piece in pieces:
            if dates and (both := self._join(dates[-1], piece)):
                dates[-1] = both
            else:
                dates.append(piece)
        return dates

    def _join(self, left: _Found, right: _Found) -> _Found | None:
        if not (isinstance(left.value, Piece) and isinstance(right.value, Piece)):
            return None
        if not self.language.glue.fullmatch(self.text, left.end, right.start) or self._refuted(right):
            return None
        if right.value.doubt and right.value.part and left.value.doubt is not Doubt.NEEDS_COMPANY:
            return None  # a part that stands before its whole belongs to the next date
        maybe_a_name = right.value.month and right.value.doubt is Doubt.NEEDS_CLEAR_PREPOSITION
        if maybe_a_name and left.value.year and right.start - left.end < 3:
            return None  # "in 2019, June and I ..."
        both = left.value.joined(right.value)
        return _Found(left.start, right.end, both) if both else None

    def _single(self, found: _Found) -> TimePhrase | None:
        start, prefix = self._prefix(found.start)
        end, suffix = self._suffix(found.end)
        value = found.value
        if isinstance(value, Amount):
            since = self._window(value.away(self.moment.now, -1))
            return TimePhrase((found.start, found.end), "duration", since, None, value.length)
        marker = suffix if suffix and (not prefix or prefix.role == "at" or not prefix.clear) else prefix
        if value.doubt and not self._supported(found, value.doubt, marker):
            return None
        role = marker.role if marker else "at"
        window = self._window(value.place(self.moment.now.date(), self._tense(start, marker)))
        return TimePhrase(
            (start, end),
            role,
            None if role in ("until", "before") else window,
            None if role in ("since", "after") else window,
        )

    def _supported(self, found: _Found, doubt: Doubt, marker: Marker | None) -> bool:
        if marker is None or doubt >= Doubt.NEEDS_COMPANY or self._refuted(found):
            return False
        is_year = isinstance(found.value, Piece) and found.value.year is not None
        return marker.clear or doubt is Doubt.NEEDS_PREPOSITION or (is_year and not self._counts(found))

    def _refuted(self, found: _Found) -> bool:
        doubtful = isinstance(found.value, Piece) and found.value.doubt
        return bool(doubtful and self.language.not_before.match(self.text, found.end))

    def _counts(self, found: _Found) -> bool:
        """Whether a plural follows, as in "from 2000 customers"."""
        return bool(_compiled(r" [a-z]{3,20}(?<![isu])s\b").match(self.text, found.end))

    def _range(self, first: _Found, second: _Found) -> TimePhrase | None:
        left, right = first.value, second.value
        link = self.language.range_link.fullmatch(self.text, first.end, second.start)
        if not (link and isinstance(left, Piece) and isinstance(right, Piece)):
            return None
        opener = self._behind(self.language.range_opener, first.start)
        closer = self.language.range_closer.match(self.text, second.end)
        if link["paired"] and not any(match and match["paired"] for match in (opener, closer)):
            return None
        if not _is_range(left, right):
            return None
        if self._refuted(second) or (right.doubt and self._counts(second)):
            raise ValueError("a range of numbers, so its first end is no date either")
        start = opener.start() if opener else first.start
        begins, ends = _place_range(left, right, self.moment, self._tense(start, None))
        if ends.end <= begins.start:
            return None
        span = (start, closer.end() if closer else second.end)
        return TimePhrase(span, "between", self._window(begins), self._window(ends))

    def _prefix(self, position: int) -> tuple[int, Marker | None]:
        matches = [
            (match.start(), marker)
            for marker in self.language.prefixes
            if (match := self._behind(_compiled(f"(?:{marker.pattern})$"), position))
        ]
        return min(matches, key=lambda pair: pair[0], default=(position, None))

    def _suffix(self, position: int) -> tuple[int, Marker | None]:
        for marker in self.language.suffixes:
            if match := _compiled(marker.pattern).match(self.text, position):
                return match.end(), marker
        return position, None

    def _behind(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        return pattern.search(self.text, max(self.consumed, position - LOOK_BEHIND), position)

    def _tense(self, position: int, marker: Marker | None) -> Tense | None:
        implied = marker.tense if marker else None
        if implied == "past":
            return implied
        ahead = self.language.future.search(self.text, max(0, position - 2 * LOOK_BEHIND), position)
        return self.moment.tense or implied or ("future" if ahead else None)

    def _window(self, days: Days) -> Window:
        zone = zone_of(self.moment.now)
        start, end = midnight(days.start, zone), midnight(days.end, zone)
        if start < EARLIEST or end > LATEST:
            raise OverflowError
        return Window(start, end, days.precision)


def _is_range(left: Piece, right: Piece) -> bool:
    if Doubt.NEEDS_COMPANY in (left.doubt, right.doubt):
        return False
    if Doubt.NEEDS_RANGE in (left.doubt, right.doubt):
        return bool(left.day and right.day and (left.month or right.month))
    return True


def _place_range(left: Piece, right: Piece, moment: Moment, tense: Tense | None) -> tuple[Days, Days]:
    """Place the end that says more, and count the other from it: "March to June last year"."""
    today = moment.now.date()
    if left.anchored and right.anchored:
        return left.place(today, tense), right.place(today, tense)
    if right.days and right.days.precision == "day":  # "from March until today"
        return left.place(right.days.start, "past"), right.days
    if right.anchored or (right.month and not left.month and not left.anchored):
        ends = right.place(today, tense)
        if left.day and not left.month and not right.day:
            left = replace(left, month=right.month)
        return left.place(ends.end - DAY, "past"), ends
    begins = left.place(today, tense)
    return begins, right.place(begins.start, "future")
