"""Keep an LLM's statement only if its citations bear it out."""

import re
from functools import cached_property

import msgspec

from graphmem.errors import InputError
from graphmem.model.names import checked_name, plain
from graphmem.queries.ask import derivations, figures
from graphmem.queries.ask.derivations import Cited
from graphmem.queries.ask.figures import Date
from graphmem.queries.ask.llm_sources import Sources
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.ask.question import Question

SHORTEST_QUOTE = 4
LONGEST_STATEMENT = 2000
LONGEST_VALUE = 200

_LETTER = r"[^\W\d_\u3040-\u9fff]"
_WORD = re.compile(rf"{_LETTER}+")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])[\s\"“'(*-]*\Z")
# A sentence's first word has a capital anyway. It is taken for a name if it acts like one.
_ACTS = re.compile(
    r"['’]s\b|\s*[\u4e00-\u9fff]"
    r"| (?:and|is|was|has|had|lives|lived|works|worked|moved|joined|left|said|likes)\b"
)
_NO_NAME = re.compile(
    "he|she|it|that|this|there|here|who|what|which|one|each|either|neither|none|nothing|nobody|let"
    "|they|we|you|yes|no|some(?:one|thing)|every(?:one|thing)|memory"
)
_MARK = re.compile(r" ?\[\d+(?:, ?\d+)*\]")
_YES_OR_NO = {"yes": "yes", "no": "no", "是": "yes", "是的": "yes", "否": "no", "不是": "no"}


class Citation(msgspec.Struct):
    source: int
    quote: str


class Statement(msgspec.Struct):
    text: str
    citations: list[Citation]
    values: object = None
    """Of any shape, since a bad value must not cost the statement."""


class Checked(msgspec.Struct):
    text: str
    citations: list[Citation]
    values: list[str]


def checked(raw: object, sources: Sources, question: Question, say: Phrasing) -> Checked | None:
    """The statement with its valid citations and values; None if it has no such citation, or says more."""
    try:
        statement = msgspec.convert(raw, Statement, strict=False)
        # The answer numbers its sources anew, so the model's own marks would mislead.
        text = checked_name(_MARK.sub("", statement.text), "a statement", LONGEST_STATEMENT).strip()
    except (msgspec.ValidationError, InputError, UnicodeError):
        return None
    valid = [
        citation
        for citation in statement.citations
        if 1 <= citation.source <= len(sources.listed)
        and len(citation.quote.strip().encode(errors="ignore")) >= SHORTEST_QUOTE
        and plain(citation.quote) in plain(sources[citation.source].text)
    ]
    grounds = _Grounds([Cited(sources[one.source], one.quote) for one in valid], question, say)
    if not valid or not grounds.bear_out(text):
        return None
    given = statement.values if isinstance(statement.values, list) else [statement.values]
    values = [str(one).strip() for one in given if isinstance(one, str | int | float)]
    kept = [_YES_OR_NO.get(plain(one)) or (grounds.give(one, text) and one) for one in values]
    return Checked(text, valid, [one for one in kept if one])


class _Grounds:
    """What one statement may draw on: its cited sources, and the question."""

    def __init__(self, cited: list[Cited], question: Question, say: Phrasing) -> None:
        self._cited, self._question, self._say = cited, question, say
        self._sources = list({one.source.key: one.source for one in cited}.values())
        meant = [named.name for named in question.names if named.ids]
        self._text = "\n".join([question.text, *meant, *(source.text for source in self._sources)])

    def bear_out(self, text: str) -> bool:
        rest = figures.without_dates(text, self._has_date)
        return self._has_names(rest) and self._has_lengths(rest) and self._has_numbers(rest)

    def give(self, value: str, statement: str) -> bool:
        """Whether a short answer is words of the sources, or figures of a statement that was borne out."""
        if not value or len(value) > LONGEST_VALUE:
            return False
        if re.fullmatch(r"[\d.,]+", value):
            return _amounts(value) <= _amounts(statement) and bool(_amounts(value))
        if any(_contains(source.text, value) for source in self._sources):
            return True
        if figures.dates(value):
            return not figures.without_dates(value, self._has_date).strip("~ ")
        return _contains(statement, value) and bool(figures.numbers(value) or _contains(self._text, value))

    @cached_property
    def _dates(self) -> list[Date]:
        today = self._say.now
        own = [date for source in self._sources for date in derivations.dates_of(source, self._say)]
        return [*own, *figures.dates(self._question.text), Date(today.year, today.month, today.day)]

    def _has_date(self, date: Date) -> bool:
        return any(date.covers(known) for known in self._dates)

    def _has_names(self, text: str) -> bool:
        known = {word.removesuffix("s") for word in _WORD.findall(plain(self._text))}
        for match in _WORD.finditer(text):
            word = plain(match[0])
            if len(word) < 2 or not match[0][0].isupper() or word.removesuffix("s") in known:
                continue
            if not _SENTENCE_START.search(text[: match.start()]):
                return False
            if _ACTS.match(text, match.end()) and not _NO_NAME.fullmatch(word):
                return False
        return True

    def _has_lengths(self, text: str) -> bool:
        stated = [length for _, length in figures.lengths(self._text)]
        return all(
            any(length.items() <= other.items() for other in stated)
            or words.lower() in ("one day", "一天")
            or derivations.is_derived(length, self._cited, self._say, f"{self._question.text} {text}")
            or self._is_total(length)
            for words, length in figures.lengths(text)
        )

    def _is_total(self, length: figures.Length) -> bool:
        """Of lengths that the quotes state, all in its unit."""
        units = {unit for one in self._cited for _, own in figures.lengths(one.quote) for unit in own}
        totals = derivations.totals(self._cited)
        return len(units) == 1 and units == length.keys() and set(length.values()) <= totals

    def _has_numbers(self, text: str) -> bool:
        # The month and day of a source's date are no evidence for a number that stands alone.
        stated = {number.value for number in figures.numbers(figures.ISO_DATE.sub("~", self._text))}
        return all(
            number.is_article
            or number.value in stated
            or any(date.year and date.year == number.value for date in self._dates)
            or number.value in derivations.totals(self._cited)
            or (not number.is_measure and number.value in derivations.counts(self._cited))
            for number in figures.numbers(figures.without_lengths(text))
        )


def _amounts(text: str) -> set[object]:
    """With the years of its dates, but not their months and days."""
    years = {date.year for date in figures.dates(text) if date.year}
    return {*years, *(number.value for number in figures.numbers(figures.without_dates(text)))}


def _contains(text: str, words: str) -> bool:
    """As whole words, where the script has them."""
    edge = rf"(?:{_LETTER}|\d)"
    before = f"(?<!{edge})" if re.match(edge, words) else ""
    after = f"(?!{edge})" if re.match(edge, words[-1]) else ""
    return bool(re.search(before + re.escape(plain(words)) + after, plain(text)))
