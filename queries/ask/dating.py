"""Date an event that no fact settles: find the sentence that tells of it, and count from when that was said."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from graphmem.dates import TimePhrase, find_times
from graphmem.queries.ask.passages import day_of, sentences, told
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.ask.question import Question
from graphmem.queries.ask.telling import Telling, tellings
from graphmem.queries.ask.values import Answer
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.search.terms import terms
from graphmem.records import MessageRow
from graphmem.times import Window

LATELY_DAYS = 2
# What a date adds to a sentence's score, by where it stands.
BONUS = {"sentence": 0.30, "message": 0.20, "neighbour": 0.08, "lately": 0.08, "day": 0.0}

_CLAUSE_END = re.compile(r"[,;，]|\s[-–—]\s|\b(?:and|but)\b")


class Dating(NamedTuple):
    window: Window
    source: str
    words: str
    message: MessageRow
    sentence: str


def dated_by_messages(
    question: Question, searcher: Searcher, say: Phrasing, *, stated_only: bool
) -> Answer | None:
    """With `stated_only`, the day of a message will not do."""
    dater = _Dater(question)
    scored = [
        (telling.score + BONUS[dating.source], telling, dating)
        for telling in tellings(question, searcher, say.now)
        if (dating := dater.date(telling))
        and not (stated_only and dating.source in ("day", "lately", "neighbour"))
    ]
    if not scored:
        return None
    best, telling, dating = max(scored, key=lambda one: one[0])
    if question.flags & {"first", "last"}:
        close = [one for one in scored if one[0] > best - 0.1]
        pick = min if "first" in question.flags else max
        _, telling, dating = pick(close, key=lambda one: one[2].window.start)
    period = say.window(dating.window)
    reply = {"sentence": "by_words", "message": "by_words"}.get(dating.source, f"by_{dating.source}")
    quotes = [told(telling.message, telling.sentence), told(dating.message, dating.sentence)]
    shown = telling.message.text if dating.source == "message" else telling.sentence
    return Answer(
        text=f"{say(reply, period=period, words=dating.words)}\n{say.quote(telling.hit, shown)}",
        values=(period,),
        start=dating.window.start,
        end=dating.window.end,
        evidence=tuple(dict.fromkeys(quotes)),
        messages=(telling.hit,),
    )


@dataclass(frozen=True, slots=True)
class _Dater:
    question: Question

    def date(self, telling: Telling) -> Dating | None:
        """None if the sentence's date rules it out: a plan is no answer to "when did"."""
        message, sentence = telling.message, telling.sentence
        if own := self._stated(telling, message, sentence, "sentence"):
            return next((dating for dating in own if self._fits(dating)), None)
        parts = sentences(message.text)
        place = parts.index(sentence) if sentence in parts else 0
        order = sorted(range(len(parts)), key=lambda n: abs(n - place + 0.25))[1:4]
        near = [(message, parts[n], "message") for n in order]
        near += [(other, part, "neighbour") for other in telling.same_story for part in sentences(other.text)]
        for other, part, source in near:
            if not part.endswith(("?", "？")):
                for dating in self._stated(telling, other, part, source):
                    if self._fits(dating):
                        return dating
        patterns = self.question.language.messages
        if self.question.tense == "future" or patterns["ahead"].search(sentence):
            return None
        lately = patterns["lately"].search(sentence)
        window = day_of(message.time, LATELY_DAYS if lately else 0)
        dating = Dating(
            window, "lately" if lately else "day", lately.group() if lately else "", message, sentence
        )
        return dating if self._fits(dating) else None

    def _stated(self, telling: Telling, message: MessageRow, sentence: str, source: str) -> list[Dating]:
        """The sentence's dates, first those of the clause that is most like the question."""
        ahead = self.question.language.messages["ahead"].search(sentence)
        tense = "future" if ahead else self.question.tense
        phrases = find_times(sentence, now=message.time, tense=tense)
        phrases.sort(key=lambda phrase: -len(telling.wanted & terms(_clause(sentence, phrase))))
        return [
            Dating(window, source, sentence[slice(*phrase.span)], message, sentence)
            for phrase in phrases
            if (window := self._window(phrase, sentence))
        ]

    def _window(self, phrase: TimePhrase, sentence: str) -> Window | None:
        flags = self.question.flags
        if (
            phrase.role == "duration"
        ):  # "I've had him for three years" dates a start, and "I went for a week" nothing
            ongoing = self.question.language.messages["ongoing"].search(sentence)
            return phrase.start if ongoing and "ends" not in flags else None
        if phrase.role == "between" and phrase.start and phrase.end:
            whole = Window(phrase.start.start, phrase.end.end, phrase.start.precision)
            return phrase.end if "ends" in flags else phrase.start if "starts" in flags else whole
        return phrase.start or phrase.end

    def _fits(self, dating: Dating) -> bool:
        window, said, question = dating.window, dating.message.time, self.question
        if question.period and not (window.start < question.period[1] and question.period[0] < window.end):
            return False
        return _agrees(question.tense, window, said)


def _agrees(tense: str | None, window: Window, said: datetime) -> bool:
    return window.start <= said if tense == "past" else window.end > said if tense == "future" else True


def _clause(sentence: str, phrase: TimePhrase) -> str:
    before = _CLAUSE_END.split(sentence[: phrase.span[0]])[-1]
    after = _CLAUSE_END.split(sentence[phrase.span[1] :].lstrip(",， "))[0]
    return f"{before} {after}"
