"""Date an event that no fact settles: find the sentence that tells of it, and count from its time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import NamedTuple

from graphmem.dates import TimePhrase, find_times
from graphmem.model.records import MessageRow
from graphmem.model.times import LATEST, Window
from graphmem.model.values import Fact
from graphmem.model.zones import speakers_time
from graphmem.queries.ask.event_sentences import Candidate, candidates, is_confirmed
from graphmem.queries.ask.events import Event, event_of
from graphmem.queries.ask.passages import day_of, sentences, told
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.ask.question import Question
from graphmem.queries.ask.values import Answer
from graphmem.queries.search.searcher import Searcher

LATELY_DAYS = 2
ONLY_PLANNED = 0.15
TELLS_OF_A_START = 0.3
CHECKED = 5
AS_GOOD = 0.3
# What a date adds to a sentence's score, by where it stands.
BONUS = {"sentence": 0.30, "message": 0.20, "neighbour": 0.08, "lately": 0.08, "day": -0.1}

_LASTING = ("duration", "since")
_CLAUSE_END = re.compile(r"[,;，]|\s[-–—]\s|\b(?:and|but)\b")


class _Dating(NamedTuple):
    """A period, and the words that it was counted from."""

    window: Window
    source: str
    words: str
    message: MessageRow
    sentence: str
    lasting: bool = False

    @property
    def is_plan(self) -> bool:
        return self.window.start > self.message.time


def dated_by_messages(
    question: Question, searcher: Searcher, say: Phrasing, known: Sequence[Fact]
) -> Answer | None:
    """`known` are the facts that fit the question, but lack the date."""
    event = event_of(question, searcher)
    if answer := _dated(question, event, searcher, say, known):
        return answer
    if event.ahead and event.language.spaced and event.roles.verb is None:  # "when is her birthday?"
        return _dated(replace(question, tense="past"), replace(event, ahead=False), searcher, say, known)
    return None


def _dated(
    question: Question, event: Event, searcher: Searcher, say: Phrasing, known: Sequence[Fact]
) -> Answer | None:
    dater = _Dater(question, event, say.now, say.zone)
    scored = [
        (candidate.score + dater.bonus(dating), candidate, dating)
        for candidate in (candidates(question, event, searcher) if event.shares else ())
        if (dating := dater.date(candidate)) and (not known or dater.completes(dating, known))
        if not (dating.is_plan and candidate.called_off)
    ]
    scored.sort(key=lambda one: -one[0])
    best = [
        (candidate, dating) for score, candidate, dating in scored[:CHECKED] if score > scored[0][0] - AS_GOOD
    ]
    if question.flags & {"first", "last"}:
        best.sort(key=lambda one: one[1].window.start, reverse="last" in question.flags)
    confirmed = (one for one in best if is_confirmed(event, one[0], searcher))
    return next((_answer(event, candidate, dating, say) for candidate, dating in confirmed), None)


def _answer(event: Event, candidate: Candidate, dating: _Dating, say: Phrasing) -> Answer:
    period = say.window(dating.window)
    reply = "by_words" if dating.source in ("sentence", "message") else f"by_{dating.source}"
    shown = dict.fromkeys([candidate.sentence, dating.sentence if dating.source == "message" else ""])
    lines = [
        say(reply, period=period, words=dating.words),
        say.quote(candidate.hit, " … ".join(filter(None, shown))),
    ]
    if dating.is_plan and not event.ahead:
        lines.append(say("planned"))
    if unsaid := [word for term, word in event.spellings.items() if term not in candidate.nearby]:
        lines.append(say("unsaid", words=say.listed(unsaid)))
    quotes = [told(candidate.message, candidate.sentence), told(dating.message, dating.sentence)]
    return Answer(
        text="\n".join(lines),
        values=(period,),
        start=dating.window.start,
        end=dating.window.end,
        evidence=tuple(dict.fromkeys(quotes)),
        messages=(candidate.hit,),
    )


@dataclass(frozen=True, slots=True)
class _Dater:
    question: Question
    event: Event
    now: datetime
    zone: tzinfo

    def bonus(self, dating: _Dating) -> float:
        """A report counts for more than a plan, and "for a year now" is just what tells of a start."""
        begun = dating.lasting or self.question.language.markers["starts"].search(dating.sentence)
        starts = "starts" in self.question.flags and bool(begun) and dating.source == "sentence"
        planned = dating.is_plan and not self.event.ahead
        return BONUS[dating.source] + TELLS_OF_A_START * starts - ONLY_PLANNED * planned

    def completes(self, dating: _Dating, known: Sequence[Fact]) -> bool:
        """An end must be told as one, and a start cannot come after the fact was first seen."""
        if dating.source not in ("sentence", "message"):
            return False
        if "ends" in self.question.flags:
            return bool(self.question.language.markers["ends"].search(dating.sentence))
        return any(dating.window.start <= (fact.valid_from or fact.valid_to or LATEST) for fact in known)

    def date(self, candidate: Candidate) -> _Dating | None:
        """None if the sentence rules itself out: a plan or a habit is no answer to "when did"."""
        message, sentence = candidate.message, candidate.sentence
        if own := self._stated(message, sentence, "sentence"):
            return next(filter(self._fits, own), None)
        patterns, plain = self.question.language.messages, self.question.language.plain(sentence)
        if not patterns["ahead" if self.event.ahead else "narrates"].search(plain):
            return None
        if borrowed := next(filter(self._fits, self._nearby(candidate)), None):
            return borrowed
        involved = not self.event.actor or self.event.actor.owner or not patterns["remark"].search(plain)
        if not involved or not self.event.coverage(self.event.terms(sentence)):
            return None
        unsaid = self.event.spellings.keys() - candidate.nearby
        if len(unsaid) > 1 and 2 * len(unsaid) > len(self.event.spellings):
            return None  # with neither a date nor most of the words, it is a guess twice over
        lately, said = patterns["lately"].search(plain), speakers_time(message.time, self.zone)
        if lately:
            dating = _Dating(day_of(said, LATELY_DAYS), "lately", lately.group(), message, sentence)
        else:
            dating = _Dating(day_of(said), "day", "", message, sentence)
        return dating if not self.event.ahead and self._fits(dating) else None

    def _nearby(self, candidate: Candidate) -> Iterator[_Dating]:
        """The dates of the closest sentences, earlier ones first; then those of the speaker's next turns."""
        message, parts = candidate.message, sentences(candidate.message.text)
        place = parts.index(candidate.sentence)
        order = sorted(range(len(parts)), key=lambda n: place - n if n <= place else 2.5 * (n - place))[1:5]
        near = [(message, parts[number], "message") for number in order]
        near += [
            (other, part, "neighbour")
            for other in candidate.same_story
            for part in sentences(other.text)[:10]
        ]
        for other, part, source in near:
            if self.event.stance(part, other) == "tells":
                yield from self._stated(other, part, source)

    def _stated(self, message: MessageRow, sentence: str, source: str) -> list[_Dating]:
        """The sentence's dates, first those of the clause that is most like the question."""
        ahead = self.question.language.messages["ahead"].search(sentence)
        said = speakers_time(message.time, self.zone)
        phrases = find_times(sentence, now=said, tense="future" if ahead else self.question.tense)
        phrases.sort(key=lambda phrase: -self.event.coverage(self.event.terms(_clause(sentence, phrase))))
        return [
            _Dating(window, source, sentence[slice(*phrase.span)], message, sentence, phrase.role in _LASTING)
            for phrase in phrases
            if (window := self._window(phrase, sentence))
            and (source == "sentence" or phrase.role != "duration" or "starts" in self.question.flags)
        ]

    def _window(self, phrase: TimePhrase, sentence: str) -> Window | None:
        flags, language = self.question.flags, self.question.language
        if language.markers["filler"].fullmatch(sentence[slice(*phrase.span)]):  # "now" dates no event
            return None
        if phrase.role == "duration":  # "I've had him for a year" dates a start; "I went for a week" does not
            return (
                phrase.start
                if language.messages["ongoing"].search(sentence) and "ends" not in flags
                else None
            )
        if phrase.role == "between" and phrase.start and phrase.end:
            whole = Window(phrase.start.start, phrase.end.end, phrase.start.precision)
            return phrase.end if "ends" in flags else phrase.start if "starts" in flags else whole
        return phrase.start or phrase.end

    def _fits(self, dating: _Dating) -> bool:
        window, said, period = dating.window, dating.message.time, self.question.period
        if period and not (window.start < period[1] and period[0] < window.end):
            return False
        if self.question.tense == "past":
            plans = bool(self.question.language.markers["future"].search(self.question.text))
            return window.start <= said or (
                dating.source == "sentence" and (plans or window.start <= self.now)
            )
        return window.end > said or not self.event.ahead


def _clause(sentence: str, phrase: TimePhrase) -> str:
    before = _CLAUSE_END.split(sentence[: phrase.span[0]])[-1]
    after = _CLAUSE_END.split(sentence[phrase.span[1] :].lstrip(",， "))[0]
    return f"{before} {after}"
