"""Reject a sentence whose verb, object or person differs from the question's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, pairwise, takewhile

from graphmem.queries.ask.events import Event
from graphmem.queries.ask.lexicon import Word
from graphmem.queries.ask.roles import Phrase, is_definite, phrases_of

SAME_THING = 0.7
SAME_ACTION = 0.55
RELATED = 0.45
SAME_SORT = 0.3
"""Cosines of two words: "sofa" and "couch", "tidy" and "clean", "cottage" and "cabin", "jazz" and "rock"."""
MISSPELT = 0.86
SHORTEST_ROOT = 4
REACH = 4

Likeness = Callable[[str, str], float | None]
"""None where there is no embedder."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """A question's event beside one sentence. `context` is what was said around that, wishes aside."""

    event: Event
    sentence: list[Word]
    context: list[Word]
    likeness: Likeness

    def differs(self) -> bool:
        if any(map(self._is_opposed, self.event.main_words)):
            return True
        if self.event.main_words and not any(map(self._is_around, self.event.main_words)):
            return True
        if not self.event.language.spaced:
            return self._has_other_characters()
        subject, _, phrases = self.event.roles
        return (
            (bool(subject) and not any(map(self._is_around, subject)))
            or self._has_other_verb()
            or self._has_other_object()
            or self._has_unrelated_object()
            or any(map(self._has_other_adjunct, phrases[1:]))
            or any(self._has_other_part(words) for words in (subject, *(p.words for p in phrases)))
        )

    def is_another_event(self) -> bool:
        """Whether it tells of an action of its own, with nothing of the question's: "I bought a bike"."""
        if any(map(self._places, self.event.main_words)):
            return False
        if not self.event.language.spaced:
            return sum(is_definite(word, self.event.lexicon) for word in self.sentence) > REACH
        return any(
            word.past and not self._is_empty(word) and self._named_after(place)
            for place, word in enumerate(self.sentence)
        )

    def _is_opposed(self, asked: Word) -> bool:
        """Its listed opposite is there, and it is not."""
        unlike = self.event.lexicon.unlike(asked.key)
        conflicting = [word for word in self.sentence if word.key in unlike and not self._is_asked(word)]
        if not conflicting or self._places(asked):
            return False
        beside = any(self._places(word) for word in self.event.main_words)
        return beside or not self._is_around(asked)

    def _has_other_verb(self) -> bool:
        verb, lexicon = self.event.roles.verb, self.event.lexicon
        if verb is None or verb.key in lexicon.empty or self._places(verb):
            return False
        if self._is_around(verb):
            return any(word.key not in lexicon.loose | lexicon.everyday for word in self._governing())
        if verb.key in lexicon.outcomes:
            return True
        if verb.key not in lexicon.everyday and self._places(verb, SAME_ACTION):
            return False
        others = [word for word in self.event.main_words if word is not verb]
        if verb.key not in lexicon.everyday and sum(bool(self._places(word)) for word in others) < 2:
            return True
        open_ended = verb.key in lexicon.loose and len(lexicon.alike(verb.key)) == 1
        harmless = lexicon.loose | lexicon.everyday if open_ended else lexicon.loose
        return any(word.key not in harmless for word in self._governing())

    def _governing(self) -> Iterator[Word]:
        """The verbs that stand just before the question's object, or else just after it."""
        subject, _, phrases = self.event.roles
        for place in (
            n for word in subject or (phrases[0].words if phrases else ()) for n in self._places(word)
        ):
            before = takewhile(lambda word: word.key.isalpha(), self.sentence[:place][::-1][:REACH])
            after = [word for word in self.sentence[place + 1 : place + 3] if word.key != "be"][:1]
            verb = next((word for word in (*before, *after) if word.past), None)
            if verb and not self._is_asked(verb):
                yield verb

    def _has_other_object(self) -> bool:
        _, verb, phrases = self.event.roles
        if not phrases or phrases[0].preposition == "with" or any(map(self._is_around, phrases[0].words)):
            return False
        if verb is None or verb.key in self.event.lexicon.empty:
            return len(phrases) == 1 or any(
                self._named_after(place) for place, word in enumerate(self.sentence) if word.past
            )
        if not self._places(verb, SAME_ACTION) and phrases[0].words[-1].text.istitle():
            return True
        wanted = phrases[0].preposition
        return any(
            not wanted or not found.preposition or found.preposition == wanted
            for place in self._places(verb, SAME_ACTION)
            for found in self._phrases_after(place)[: 3 if wanted else 1]
            if not any(map(self._is_asked, found.words)) and (wanted or not found.preposition)
        )

    def _has_unrelated_object(self) -> bool:
        """ "I bought a kettle" is no purchase of the car that the next sentence has. "A Ferrari" may be."""
        _, verb, phrases = self.event.roles
        if verb is None or verb.key in self.event.lexicon.empty or not phrases or phrases[0].preposition:
            return False
        asked = phrases[0].words
        if any(self._places(word) or word.text.istitle() for word in asked):
            return False
        actions = [place for place in self._places(verb) if self.sentence[place].past]
        objects = [words[-1] for place in actions if (words := self._named_after(place))]
        return any(
            not word.text.istitle() and (self.likeness(asked[-1].text, word.text) or 0) < RELATED
            for word in objects
        )

    def _has_other_adjunct(self, phrase: Phrase) -> bool:
        """A talk at the library is no talk at the university."""
        if phrase.preposition in ("and", "or") or any(map(self._is_around, phrase.words)):
            return False
        return any(
            self._are_of_a_sort(phrase.words[-1], other)
            for place, word in enumerate(self.sentence)
            if word.key == phrase.preposition
            for other in self._named_after(place)
        )

    def _has_other_part(self, words: list[Word]) -> bool:
        """A jazz concert is no rock concert, and a job interview is no job offer."""
        for first, second in pairwise(words):
            for absent, present, step in ((first, second, -1), (second, first, 1)):
                places = [] if self._is_around(absent) else self._places(present)
                others = [self.sentence[n + step] for n in places if 0 <= n + step < len(self.sentence)]
                conflicting = [
                    other for other in others if self._is_new(other) and not other.text.endswith("ly")
                ]
                if any(absent is second or self._are_of_a_sort(absent, other) for other in conflicting):
                    return True
        return False

    def _has_other_characters(self) -> bool:
        """With no spaces to go by: something else stands beside the characters that match."""
        asked = self.event.main_words
        told = [
            word for word in self.sentence if is_definite(word, self.event.lexicon) or not word.key.isalnum()
        ]
        for lacking, run in groupby(range(len(asked)), lambda n: not self._is_around(asked[n])):
            numbers = list(run)
            if lacking and any(self.event.lexicon.unlike(asked[n].key) for n in numbers):
                return True
            for anchor, step in ((numbers[0] - 1, 1), (numbers[-1] + 1, -1)) if lacking else ():
                places = self._places(asked[anchor], among=told) if 0 <= anchor < len(asked) else []
                if any(0 <= n + step < len(told) and self._is_new(told[n + step]) for n in places):
                    return True
        return False

    def _phrases_after(self, place: int) -> list[Phrase]:
        return phrases_of(self.sentence[place + 1 :], self.event.lexicon)

    def _named_after(self, place: int) -> list[Word]:
        """What follows a verb or a preposition, unless the question has it too."""
        phrases = phrases_of(self.sentence[place + 1 : place + 1 + REACH], self.event.lexicon)
        words = phrases[0].words if phrases else []
        return [] if any(map(self._is_asked, words)) else words

    def _is_empty(self, word: Word) -> bool:
        return word.key in self.event.lexicon.empty or not is_definite(word, self.event.lexicon)

    def _is_new(self, word: Word) -> bool:
        return not (word.past or self._is_empty(word) or self._is_asked(word))

    def _is_asked(self, word: Word) -> bool:
        return any(self._says(asked, word, SAME_THING) for asked in self.event.words if not asked.grammar)

    def _is_around(self, asked: Word, enough: float = SAME_THING) -> bool:
        return bool(self._places(asked, enough)) or any(self._says(asked, w, None) for w in self.context)

    def _places(self, asked: Word, enough: float = SAME_THING, among: list[Word] | None = None) -> list[int]:
        return [n for n, word in enumerate(among or self.sentence) if self._says(asked, word, enough)]

    def _are_of_a_sort(self, asked: Word, told: Word) -> bool:
        cosine = self.likeness(asked.text, told.text)
        return cosine is None or cosine >= SAME_SORT

    def _says(self, asked: Word, told: Word, enough: float | None) -> bool:
        """`enough` is the likeness at which one word will do for the other; None asks no embedder."""
        lexicon = self.event.lexicon
        if asked.text.istitle() and asked.key in lexicon.empty:  # the language Go
            return asked.text == told.text
        if told.key in lexicon.alike(asked.key) or asked.key in told.key.split():
            return True
        if told.grammar or told.key in lexicon.unlike(asked.key) or not self.event.language.spaced:
            return False
        if _share_a_root(asked.key, told.key):
            return True
        if enough is None or asked.text.istitle() or self._is_empty(told):
            return False
        if asked is self.event.roles.verb and not (told.past or told.text.endswith("ing")):
            return False  # "documentary" is close to "film", but is no filming
        return (self.likeness(asked.text, told.text) or 0) >= enough


def _share_a_root(one: str, other: str) -> bool:
    """As "fest" and "festival" do, or a word and its misspelling."""
    short, long = sorted((one, other), key=len)
    if len(short) < SHORTEST_ROOT or short[0] != long[0]:
        return False
    return long.startswith(short) or SequenceMatcher(None, short, long).ratio() >= MISSPELT
