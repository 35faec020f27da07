"""A message's times, read for whichever tense a clause turns out to have."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from graphmem.dates import TimePhrase, find_times
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.scene import Tense

A_STAY = timedelta(days=62)
"""Living somewhere for less than this is a visit."""


class Calendar:
    def __init__(self, text: str, now: datetime) -> None:
        self._text, self.now = text, now
        self.past = [phrase for phrase in find_times(text, now=now) if not self._recurs(phrase)]

    def _recurs(self, phrase: TimePhrase) -> bool:
        """ "Sunday mornings" and "Monday to Thursday" are no dates."""
        start, end = phrase.span
        said, after = self._text[start:end].lower(), self._text[end : end + 12].lower().lstrip()
        habit = after.startswith(("mornings", "afternoons", "evenings", "nights", "shifts"))
        return habit or (phrase.role == "between" and said.count("day") == 2 and "today" not in said)

    @cached_property
    def _future(self) -> list[TimePhrase]:
        return find_times(self._text, now=self.now, tense="future")

    @cached_property
    def _bygone(self) -> list[TimePhrase]:
        return find_times(self._text, now=self.now, tense="past")

    def of(self, clause: Clause, tense: Tense) -> list[TimePhrase]:
        found = [phrase for phrase in self.past if phrase.span in clause.times]
        return [self._in_tense(phrase, tense) for phrase in found]

    def _in_tense(self, phrase: TimePhrase, tense: Tense) -> TimePhrase:
        if phrase.role == "at" and self._text[: phrase.span[0]].lower().endswith(
            ("up to ", "through ", "through to ", "thru ")
        ):
            phrase = self._in_tense(replace(phrase, role="until"), tense)
            return replace(phrase, role="until", start=None)
        ahead = next((other for other in self._future if other.span[1] == phrase.span[1]), phrase)
        behind = next((other for other in self._bygone if other.span[1] == phrase.span[1]), phrase)
        words = self._text[phrase.span[0] : phrase.span[1]].lower()
        if tense == "future" or (
            tense == "present" and (phrase.role == "until" or words.startswith(("from", "start")))
        ):
            near = (window := behind.start or behind.end) and window.end > self.now - (
                timedelta(days=1)
                if phrase.role == "until" or (window.precision == "day" and not any(map(str.isdigit, words)))
                else A_STAY
            )
            return behind if words.startswith("since") or (near and tense == "present") else ahead
        if words.startswith(("effective", "start", "beginning")):
            return behind if self._distance(behind) < A_STAY / 2 else ahead
        if tense == "present" and not words.startswith(("since", "as of")):
            return min(behind, ahead, key=self._distance)
        return behind

    def _distance(self, phrase: TimePhrase) -> timedelta:
        window = phrase.start or phrase.end
        return abs(window.start - self.now) if window else timedelta()
