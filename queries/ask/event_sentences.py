"""Find and score the sentences that report an event."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from graphmem.model.records import Claim, FactRow, MessageRow
from graphmem.queries.ask.events import Event, Stance
from graphmem.queries.ask.matching import content
from graphmem.queries.ask.mismatches import Comparison
from graphmem.queries.ask.passages import sentences
from graphmem.queries.ask.question import Question
from graphmem.queries.graph.changes import WITHDRAWN
from graphmem.queries.search import Hit
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.search.terms import is_mostly_unspaced
from graphmem.stores import Reader
from graphmem.stores.base import Range

HITS = 20
TURNS_AROUND = 4
SENTENCES_A_MESSAGE = 8
WORDS_COMPARED = 60
WEIGHTS = {"sentence": 0.4, "message": 0.3, "nearby": 0.3, "meaning": 1.0, "search": 0.6}
INHERITED = 0.8
"""A reply seldom repeats the words of the turns that it follows."""
ENOUGH = 0.6
"""Of the question's words, in and around the message, plus the likeness in meaning."""
ENOUGH_WORDS = 0.75
"""The same, where there is no embedder."""
ENOUGH_SUPPORT = 0.6
"""Of the question's words, once a word of like meaning may stand for one."""
UNLIKE, ALIKE = 0.3, 0.65
OTHERS_LEAD = 0.25
CANCELS = 0.3


class _Sentence(NamedTuple):
    text: str
    terms: set[str]
    stance: Stance


@dataclass(frozen=True, slots=True)
class Candidate:
    hit: Hit
    message: MessageRow
    sentence: str
    score: float
    nearby: set[str]
    """The terms of the message and of the turns around it."""
    same_story: list[MessageRow]
    """The speaker's turns just before and after."""
    context: list[str]
    """The sentences of the message and of the turns around it."""
    called_off: bool
    """Whether it was said, then or later, that it is off."""


def candidates(question: Question, event: Event, searcher: Searcher) -> list[Candidate]:
    hits = searcher.search(_spelled_out(question, event), limit=HITS, kind="message", now=question.present)
    turns, withdrawn = searcher.read(lambda r: (_turns(r, hits), _withdrawn(r, hits)))
    rows = {row.id: row for turn in turns.values() for row in turn}
    read = {one: _read(event, row, withdrawn.get(one, [])) for one, row in rows.items()}
    scorer = _Scorer(event, read, _best_by_others(event, read), _cancellations(event, read, rows))
    found = [(hit, s) for hit in hits if hit.id in turns for s in read[hit.id] if s.stance == "tells"]
    meanings = _cosines(searcher, [event.topic], [sentence.text for _, sentence in found])
    scored = (
        scorer.score(hit, sentence, turns[hit.id], meanings[0][number] if meanings else None, hits[0].score)
        for number, (hit, sentence) in enumerate(found)
    )
    return list(filter(None, scored))


def _best_by_others(event: Event, read: dict[str, list[_Sentence]]) -> float:
    """How well the best sentence about someone else matches. If far better, the story is theirs."""
    theirs = (s for found in read.values() for s in found if s.stance == "other")
    return max((event.coverage(s.terms) for s in theirs), default=0)


def _cancellations(
    event: Event, read: dict[str, list[_Sentence]], rows: dict[str, MessageRow]
) -> list[datetime]:
    return [
        rows[one].time
        for one, said in read.items()
        for s in said
        if event.coverage(s.terms) >= CANCELS and event.is_called_off(event.language.plain(s.text))
    ]


@dataclass(frozen=True, slots=True)
class _Scorer:
    event: Event
    read: dict[str, list[_Sentence]]
    by_others: float
    cancellations: list[datetime]

    def score(
        self, hit: Hit, sentence: _Sentence, turn: list[MessageRow], meaning: float | None, top_score: float
    ) -> Candidate | None:
        """None if the sentence matches too little. `turn` is its message, then those around it."""
        event, read, message = self.event, self.read, turn[0]
        nearby = _terms_in(read, turn)
        signals = _coverages(event, sentence, read, turn) | {
            "meaning": meaning or 0.0,
            "search": hit.score / top_score if top_score else 0.0,
        }
        named = event.required <= nearby | content(" ".join(row.speaker for row in turn))
        theirs = self.by_others >= signals["message"] + OTHERS_LEAD
        if not named or theirs or not _is_enough(signals, meaning is not None):
            return None
        story = [
            m for m in turn[1:] if m.speaker == message.speaker and abs(m.position - message.position) < 3
        ]
        score = sum(WEIGHTS[name] * signal for name, signal in signals.items())
        context = [s.text for s in _supporting(read, turn)]
        called_off = any(time >= message.time for time in self.cancellations)
        return Candidate(hit, message, sentence.text, score, nearby, story, context, called_off)


def _spelled_out(question: Question, event: Event) -> str:
    """Search favours the speaker who is named, and knows nothing of pronouns."""
    text, actor = question.text, event.actor
    if actor and actor.pronoun and len(actor.ids) == 1:
        return f"{text[: actor.place[0]]}{actor.name}{text[actor.place[1] :]}"
    return text


def _coverages(
    event: Event, sentence: _Sentence, read: dict[str, list[_Sentence]], turn: list[MessageRow]
) -> dict[str, float]:
    leading_up = [row for row in turn if 0 <= turn[0].position - row.position < 3]
    inherited = INHERITED * event.coverage(_terms_in(read, leading_up))
    return {
        "sentence": event.coverage(sentence.terms),
        "message": max(event.coverage(_terms_in(read, turn[:1])), inherited),
        "nearby": event.coverage(_terms_in(read, turn)),
    }


def compared(event: Event, candidate: Candidate, sentence: str, searcher: Searcher) -> Comparison:
    words = event.lexicon.words(event.language.plain(sentence))
    asked = [word.text for word in event.words if not word.grammar]
    told = list(dict.fromkeys(word.text for word in words if not word.grammar))[:WORDS_COMPARED]
    rows = _cosines(searcher, asked, told)
    cosines = {
        (a, b): cosine
        for a, row in zip(asked, rows, strict=False)
        for b, cosine in zip(told, row, strict=True)
    }
    context = event.lexicon.words(
        event.language.plain(" ".join([*candidate.context, candidate.message.speaker]))
    )
    return Comparison(event, words, context, lambda one, other: cosines.get((one, other)))


def is_confirmed(event: Event, candidate: Candidate, searcher: Searcher) -> bool:
    """Whether the sentence, and its message's closest sentence to the question, both match the event."""
    own = compared(event, candidate, candidate.sentence, searcher)
    if own.is_another_event() or own.differs():
        return False
    fullest = max(
        [candidate.sentence, *sentences(candidate.message.text)], key=lambda s: event.coverage(event.terms(s))
    )
    if fullest != candidate.sentence and compared(event, candidate, fullest, searcher).differs():
        return False
    return _support(event, candidate, searcher) >= ENOUGH_SUPPORT


def _support(event: Event, candidate: Candidate, searcher: Searcher) -> float:
    """The share of the question that is there, in its own words or in words of like meaning."""
    loose = event.lexicon.loose | event.lexicon.vague
    main = content(" ".join(word.text for word in event.main_words))
    missing = [term for term in event.spellings if term in main - candidate.nearby - (loose - event.proper)]
    written = re.findall(r"[^\W\d]{3,30}", f"{candidate.sentence} {candidate.message.text}".lower())
    words = [word for word in dict.fromkeys(written) if content(word) - event.shares.keys()][:WORDS_COMPARED]
    cosines = _cosines(searcher, [event.spellings[term] for term in missing], words)
    likeness = [min(max((max(row) - UNLIKE) / (ALIKE - UNLIKE), 0), 1) for row in cosines] or [0] * len(
        missing
    )
    lacking = zip(missing, likeness, strict=True)
    return 1 - sum(event.shares[term] * (1 if term in event.proper else 1 - like) for term, like in lacking)


def _is_enough(signals: dict[str, float], has_meaning: bool) -> bool:
    words = (signals["message"] + signals["nearby"]) / 2
    if not has_meaning:
        return words >= ENOUGH_WORDS and signals["sentence"] > 0
    return words + signals["meaning"] >= ENOUGH


def _turns(reader: Reader, hits: list[Hit]) -> dict[str, list[MessageRow]]:
    """Each hit's message, then the turns around it, nearest first."""
    turns = {}
    for row in reader.find(MessageRow, *({"id": hit.id} for hit in hits)):
        near = Range("position", row.position - TURNS_AROUND, row.position + TURNS_AROUND + 1)
        around = reader.page(MessageRow, near, session=row.session)
        around = [other for other in around if abs(other.time - row.time) < timedelta(hours=12)]
        turns[row.id] = sorted(around, key=lambda other: (abs(other.position - row.position), other.position))
    return turns


def _withdrawn(reader: Reader, hits: list[Hit]) -> dict[str, list[str]]:
    """By message, the quotes whose facts were later said never to have been true."""
    claims = reader.find(Claim, *({"message_id": hit.id} for hit in hits if hit.outdated))
    quotes = defaultdict(list)
    for claim in claims:
        edge = {"subject_id": claim.subject_id, "relation": claim.relation, "object_id": claim.object_id}
        rows = reader.find(FactRow, edge) if claim.kind in ("holds", "starts") else []
        if rows and all(row.status in WITHDRAWN for row in rows):
            quotes[claim.message_id or ""].append(claim.quote)
    return quotes


def _read(event: Event, message: MessageRow, withdrawn: list[str]) -> list[_Sentence]:
    """The sentences that are most like the question."""
    valid = [s for s in sentences(message.text) if not any(s in quote or quote in s for quote in withdrawn)]
    parts = sorted(((s, event.terms(s)) for s in valid), key=lambda s: -event.coverage(s[1]))
    return [
        _Sentence(text, terms, event.stance(text, message)) for text, terms in parts[:SENTENCES_A_MESSAGE]
    ]


def _supporting(read: dict[str, list[_Sentence]], messages: list[MessageRow]) -> list[_Sentence]:
    """The sentences that report the event, or only supply words for it."""
    return [s for m in messages for s in read[m.id] if s.stance in ("tells", "lends")]


def _terms_in(read: dict[str, list[_Sentence]], messages: list[MessageRow]) -> set[str]:
    return {term for sentence in _supporting(read, messages) for term in sentence.terms}


def _cosines(searcher: Searcher, asked: list[str], told: list[str]) -> list[list[float]]:
    """A row for each text asked; none where no embedder can be trusted with the language."""
    usable = searcher.embedder and asked and told and not is_mostly_unspaced(" ".join(asked))
    matrices = searcher.embedder.embed([*asked, *told]) if searcher.embedder and usable else None
    wholes = [matrix[0] for matrix in matrices or ()]
    return [[float(one @ other) for other in wholes[len(asked) :]] for one in wholes[: len(asked)]]
