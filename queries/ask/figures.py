"""The dates, lengths of time and numbers that a text writes, in English or Chinese."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from graphmem.dates.chinese import DIGITS
from graphmem.dates.english_words import MONTHS, ONES, TENS

ISO_DATE = re.compile(r"(?<![\d-])(?P<year>\d{4})-(?P<month>0[1-9]|1[0-2])(?:-(?P<day>\d\d))?(?!\d)")
_MONTH = rf"(?P<month>{'|'.join(name.title() for name in MONTHS)})\b"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?P<year>\d{4})\b)?"
_DATES = (
    ISO_DATE,
    re.compile(rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}"),
    re.compile(rf"\b{_MONTH}(?:\.? {_DAY})?{_YEAR}"),
    re.compile(r"(?<!\d)(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?[日号])?"),
)

_WORDS = ONES | TENS | {"twice": 2, "dozen": 12}
_PLACES = {"十": 10, "百": 100, "千": 1000}
_NUMERALS = "".join([*DIGITS, *_PLACES])
_SPELLED = rf"\b(?:(?:{'|'.join(TENS)})[- ](?:{'|'.join(list(ONES)[:9])})|{'|'.join(_WORDS)})\b"
# A Chinese numeral is a number only before a measure word: 十分 is "very", and 张三 a name.
_COUNTED = rf"(?<![第周期{_NUMERALS}])[{_NUMERALS}]{{1,8}}(?=多?[个位次家只座名份种辆条本台人岁元块万年天周])"
_NUMBER = rf"(?P<number>\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d+(?:\.\d+)?|{_SPELLED}|{_COUNTED})"
_UNITS = {unit: unit for unit in ("year", "month", "week", "day")}
_UNITS |= {"年": "year", "个月": "month", "个多月": "month", "周": "week", "个星期": "week", "天": "day"}
_NUMBERS = re.compile(_NUMBER, re.IGNORECASE)
_PART = re.compile(  # 2024年 is a date, and an age is a plain number
    rf"(?<![\d.])(?<!\d,)(?!\d{{4}} ?年){_NUMBER}(?P<half> and a half)?[- 多]?"
    rf"(?P<unit>{'|'.join(_UNITS)})s?(?![a-z]|[- ]old)(?P<half_after>半| and a half)?",
    re.IGNORECASE,
)
_JOINT = re.compile(r"[ ,]*(?:and|零|又)? *")
_MEASURE = re.compile(
    r"\s?(?:[%％万亿元块岁]|小时|分钟|公里|(?:k|m|km|kg|percent|hundred|thousand|million|billion|dollars?|euros?"
    r"|years?|hours?|minutes?|miles?)\b)",
    re.IGNORECASE,
)

Length = dict[str, Decimal]
"""By unit: year, month, week or day."""


class Date(NamedTuple):
    """0 for a part that is not given."""

    year: int = 0
    month: int = 0
    day: int = 0

    def covers(self, other: "Date") -> bool:
        return all(part in (0, theirs) for part, theirs in zip(self, other, strict=True))


class Number(NamedTuple):
    value: Decimal
    is_measure: bool
    """An amount of money, a share and the like, which no count of sources gives."""
    is_article: bool
    """The words "one" and 一 are seldom meant as numbers."""


def dates(text: str) -> list[Date]:
    found: list[Date] = []

    def take(date: Date) -> bool:
        found.append(date)
        return True

    without_dates(text, take)
    return found


def without_dates(text: str, wanted: Callable[[Date], bool] = lambda _: True) -> str:
    def blank(match: re.Match[str]) -> str:
        month = MONTHS.get(match["month"].lower()) or int(match["month"])
        return "~" if wanted(Date(int(match["year"] or 0), month, int(match["day"] or 0))) else match[0]

    for pattern in _DATES:
        text = pattern.sub(blank, text)
    return text


def lengths(text: str) -> list[tuple[str, Length]]:
    """Each with its words. "3 years and 2 months" is one."""
    found: list[tuple[int, int, Length]] = []
    for match in _PART.finditer(text):
        start, unit = match.start(), _UNITS[match["unit"].lower()]
        length: Length = {}
        if found and unit not in found[-1][2] and _JOINT.fullmatch(text, found[-1][1], start):
            start, _, length = found.pop()
        half = Decimal("0.5" if match["half"] or match["half_after"] else 0)
        found.append((start, match.end(), length | {unit: _value(match["number"]) + half}))
    return [(text[start:end], length) for start, end, length in found]


def without_lengths(text: str) -> str:
    return _PART.sub("~", text)


def numbers(text: str) -> list[Number]:
    return [
        Number(
            _value(match[0]),
            text[: match.start()].endswith(tuple("$€£¥￥")) or bool(_MEASURE.match(text, match.end())),
            match[0].lower() in ("one", "一"),
        )
        for match in _NUMBERS.finditer(text)
    ]


def _value(word: str) -> Decimal:
    if word[0].isdigit():
        return Decimal(word.replace(",", ""))
    if word[0] not in _NUMERALS:
        return Decimal(sum(_WORDS.get(part, 0) for part in re.split("[- ]", word.casefold())))
    total = digits = 0
    for sign in word:
        if sign in _PLACES:
            total, digits = total + (digits or 1) * _PLACES[sign], 0
        else:
            digits = 10 * digits + DIGITS[sign]
    return Decimal(total + digits)
