"""Choose among the answers that several messages give. The reader finds them, but is poor at their order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from graphmem.providers.reader.reading import Reading
from graphmem.queries.ask.evidence import Source
from graphmem.queries.ask.question import Question
from graphmem.queries.statements.relevance import CHANGED, Needs

NEAR_TIE = 0.4
"""With this share of the best one's confidence, an answer on the same matter is as good."""
IN_A_CHANGE = 0.05
"""And with this share, if it is in a statement that changed the best one's."""
SAME_MATTER = 0.5
"""The least cosine of two statements."""


class Choice(NamedTuple):
    reading: Reading
    confidence: float
    """Its own and its rivals': that they differ in age is no doubt about the answer."""
    needed: float | None
    """Of its thread. None if it is in no statement."""
    changed: float
    """How likely its statement is to have been changed, where that matters."""


@dataclass(frozen=True, slots=True)
class Rivals:
    question: Question
    sources: Sequence[Source]
    needs: Needs | None
    at: datetime
    """The end of the time that is asked about."""

    def choose(self, readings: Sequence[Reading]) -> Choice:
        """The latest word by the time asked about; or the earliest, if the question looks back."""
        question, best = self.question, readings[0]
        rivals = [best]
        for one in sorted(readings[1:], key=self._time) if question.kind != "why" else ():
            share = one.confidence / max(best.confidence, 1e-9)
            changes = not question.is_of_the_past and any(self._link(one, old) >= CHANGED for old in rivals)
            ties = share >= NEAR_TIE and self._is_on_one_matter(one, best)
            if ties or (changes and share >= IN_A_CHANGE):
                rivals.append(one)
        in_time = sorted((one for one in rivals if self._time(one) <= self.at), key=self._time) or [best]
        chosen = in_time[0 if question.looks_back else -1]
        same = [one for one in readings if one.words in chosen.words or chosen.words in one.words]
        confidence = sum(one.confidence for one in {*rivals, *same})
        places = [place for one in rivals if (place := self._place(one)) is not None]
        needed = max((float(self.needs.needed[one]) for one in places if self.needs), default=None)
        return Choice(chosen, confidence, needed, 0 if question.is_of_the_past else self._changed(chosen))

    def _time(self, reading: Reading) -> datetime:
        return self.sources[reading.place.excerpt].excerpt.time

    def _place(self, reading: Reading) -> int | None:
        """In the pool, of the statement that has it."""
        source = self.sources[reading.place.excerpt]
        start, end = source.start + reading.place.start, source.start + reading.place.end
        for place, quote in enumerate(self.needs.pool.quotes if self.needs else ()):
            if quote.message.id == source.record.id and quote.overlaps(start, end):
                return place
        return None

    def _link(self, new: Reading, old: Reading) -> float:
        first, second = self._place(new), self._place(old)
        return 0 if self.needs is None or first is None or second is None else self.needs.links[first, second]

    def _is_on_one_matter(self, one: Reading, other: Reading) -> bool:
        """Where one is in no statement, the reader's word for it must do. Given facts all hold at once."""
        if not all(self.sources[reading.place.excerpt].is_message for reading in (one, other)):
            return False
        first, second = self._place(one), self._place(other)
        if self.needs is None or first is None or second is None:
            return True
        return bool(self.needs.pool.vectors[first] @ self.needs.pool.vectors[second] >= SAME_MATTER)

    def _changed(self, reading: Reading) -> float:
        place = self._place(reading)
        if self.needs is None or place is None:
            return 0
        in_time = [quote.message.time <= self.at for quote in self.needs.pool.quotes]
        return float(self.needs.links[in_time, place].max(initial=0))
