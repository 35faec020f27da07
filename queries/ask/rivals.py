"""Weigh the answers that messages give. The reader finds them, but is poor at their matter and order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from graphmem.model.records import FactRow
from graphmem.providers.reader.reading import Reading
from graphmem.queries.ask.evidence import Source
from graphmem.queries.ask.question import Question
from graphmem.queries.search.excerpts import sentences_around
from graphmem.queries.search.keywords import Mask, Numbers
from graphmem.queries.search.terms import terms
from graphmem.queries.statements.odds import Chances, Signals
from graphmem.queries.statements.relevance import Needs

LEAST = 0.01
"""Added to a chance before its logarithm is taken."""
NEAR_TIE = 0.4
"""With this share of another's confidence, an answer on the same matter is as good."""
YIELDED = 0.9
"""Of its confidence, by the one of them that is of the wrong time."""
SAME_MATTER = 0.5
"""The least cosine of two statements."""


@dataclass(frozen=True)
class Rivals:
    """Arrays are by reading; those of two dimensions are [new, old]."""

    question: Question
    sources: Sequence[Source]
    """Each reading's own."""
    readings: Sequence[Reading]
    needs: Needs | None
    at: datetime
    """The end of the time that is asked about."""

    @cached_property
    def sentences(self) -> list[str]:
        return [
            sentences_around(source.excerpt.text, one.place.start, one.place.end)
            for source, one in zip(self.sources, self.readings, strict=True)
        ]

    @cached_property
    def agree(self) -> Mask:
        words = [one.words for one in self.readings]
        return np.array([[one in other or other in one for one in words] for other in words])

    def signals(self) -> Signals:
        return {**self._of_the_reader(), **self._of_the_words(), **self._of_the_order()}

    def _of_the_reader(self) -> Signals:
        needed = self._of_statements(self.needs.needed if self.needs else ())
        stated, count = self._places >= 0, len(self.readings)
        return {
            "reader": np.log(self._after_ties() + LEAST),
            "something_tells": np.full(count, self._confidence.sum()),
            "few_sources": np.full(count, 1 / len({one.record.id for one in self.sources})),
            "needed": np.log(needed + LEAST) * stated,
            "in_no_statement": ~stated & self._said,
        }

    def _of_the_words(self) -> Signals:
        question, wanted = self.question, terms(self.question.undated)
        held = np.array([len(wanted & terms(one)) / max(len(wanted), 1) for one in self.sentences])
        names = [terms(named.words) for named in question.names if not named.pronoun]
        around = [terms(f"{one.excerpt.speaker} {one.excerpt.text}") for one in self.sources]
        records = [one.record for one in self.sources]
        return {
            "words_in_sentence": held,
            "words_in_thread": np.maximum(held, ((self._links + self._links.T) * held).max(axis=1)),
            "lacks_a_name": [any(name and name.isdisjoint(one) for name in names) for one in around],
            "repeats_the_question": [set() < terms(one.words) <= wanted for one in self.readings],
            "lacks_a_number": [question.misses_a_number(one.words) for one in self.readings],
            "given": [isinstance(one, FactRow) and bool(wanted & terms(one.relation)) for one in records],
        }

    def _of_the_order(self) -> Signals:
        """The latest word by the time asked about should win; or the earliest, if the question looks back."""
        question, confidence, needs = self.question, self._confidence, self.needs
        in_time = self._times <= self.at.timestamp()
        wants_present = not question.is_of_the_past and question.kind != "why"
        differs = in_time[:, None] & ~self.agree
        changes = (self._links * differs * np.sqrt(confidence)).max(axis=1) * (confidence > LEAST)
        known = [quote.message.time <= self.at for quote in needs.pool.quotes] if needs else []
        changed = self._of_statements(needs.links[known].max(axis=0, initial=0) if needs else ())
        return {
            "too_late": ~in_time,
            "dated": np.full(len(in_time), bool(question.period)),
            "changed": wants_present * changed,
            "changes_an_answer": wants_present * changes,
            "changes_the_one_asked": question.looks_back * changes,
        }

    def _after_ties(self) -> Chances:
        """That answers differ in age is no doubt about the answer. Given facts all hold at once."""
        confidence, times = self._confidence, self._times
        follows = (times[:, None] > times) & (times <= self.at.timestamp())[:, None]
        wins = (follows.T if self.question.looks_back else follows) & (self.question.kind != "why")
        wins &= np.outer(self._said, self._said) & self._are_on_one_matter()
        wins &= confidence[:, None] >= NEAR_TIE * confidence
        pooled = confidence.copy()
        for loser in np.argsort(-times if self.question.looks_back else times, kind="stable"):
            if wins[:, loser].any():
                pooled[(wins[:, loser] * confidence).argmax()] += YIELDED * pooled[loser]
                pooled[loser] *= 1 - YIELDED
        return pooled

    @cached_property
    def _times(self) -> Chances:
        return np.array([one.excerpt.time.timestamp() for one in self.sources])

    @cached_property
    def _confidence(self) -> Chances:
        return np.array([one.confidence for one in self.readings])

    @cached_property
    def _said(self) -> Mask:
        return np.array([one.is_message for one in self.sources])

    @cached_property
    def _places(self) -> Numbers:
        """In the pool, of the statement that has each; or -1."""
        places = np.full(len(self.readings), -1)
        for number, (source, one) in enumerate(zip(self.sources, self.readings, strict=True)):
            start, end = source.start + one.place.start, source.start + one.place.end
            if self.needs and (own := self.needs.pool.within(source.record.id, start, end)):
                places[number] = own[0]
        return places

    def _of_statements(self, values: ArrayLike) -> Chances:
        """0 for a reading that is in none."""
        return np.asarray(np.append(values, 0)[self._places], np.float64)

    @cached_property
    def _links(self) -> Chances:
        """Directly, or through one more statement."""
        links = np.pad(self.needs.links if self.needs else np.zeros((0, 0)), (0, 1))
        onward, back = links[self._places], links[:, self._places]
        return np.asarray(np.maximum(onward[:, self._places], (onward[:, :, None] * back).max(axis=1)))

    def _are_on_one_matter(self) -> Mask:
        """Where one is in no statement, the reader's word for it must do."""
        stated = self._places >= 0
        vectors = self.needs.pool.vectors[self._places] if self.needs else np.zeros((len(stated), 1))
        return np.asarray((np.vecdot(vectors[:, None], vectors) >= SAME_MATTER) | ~np.outer(stated, stated))
