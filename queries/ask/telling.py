"""Find the sentences that tell of the event in a question, and refuse those that only resemble it."""

import math
import re
from dataclasses import dataclass
from datetime import datetime

from graphmem.names import fold
from graphmem.queries.ask.language import Language
from graphmem.queries.ask.matching import content
from graphmem.queries.ask.naming import Named
from graphmem.queries.ask.passages import sentences
from graphmem.queries.ask.question import Question, blank, without
from graphmem.queries.search import Hit
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.search.terms import is_mostly_unspaced
from graphmem.records import AliasRow, MessageRow
from graphmem.stores import Reader
from graphmem.stores.base import Range

HITS = 20
TURNS_AROUND = 4
SENTENCES_A_MESSAGE = 8
LIGHT_WEIGHT = 0.25
WEIGHTS = {"sentence": 0.4, "message": 0.3, "nearby": 0.3, "meaning": 1.0, "search": 0.6}
ENOUGH = 0.8
ENOUGH_WORDS = 0.75


@dataclass(frozen=True, slots=True)
class Telling:
    hit: Hit
    message: MessageRow
    sentence: str
    score: float
    wanted: set[str]
    same_story: list[MessageRow]
    """The speaker's nearby turns that go on about the same thing, nearest first."""


@dataclass(frozen=True, slots=True)
class _Event:
    """What the question asks about: who, the words for what they did, and names that must turn up."""

    language: Language
    actor: Named | None
    actor_names: set[str]
    topic: str
    shares: dict[str, float]
    required: set[str]
    ahead: bool

    def coverage(self, words: set[str]) -> float:
        return sum(share for term, share in self.shares.items() if term in words)

    def words_in(self, message: MessageRow) -> set[str]:
        """What a nearby turn lends to a sentence. What it denies, it does not lend."""
        denied = self.language.messages["denied"]
        return content(" ".join(part for part in sentences(message.text) if not denied.search(part)))

    def is_told_in(self, sentence: str, message: MessageRow) -> bool:
        patterns, plain = self.language.messages, self.language.plain(sentence)
        if sentence.endswith(("?", "？")) or not self._is_about_actor(plain, message):
            return False
        for mood in ("denied",) if self.ahead else ("denied", "unreal"):
            for match in patterns[mood].finditer(plain):
                clause = re.split(r"[,;，]|\b(?:but|so|and)\b", plain[match.end() :])[0]
                if self.coverage(content(clause)) > self.coverage(content(plain)) / 2:
                    return False
        return True

    def _is_about_actor(self, sentence: str, message: MessageRow) -> bool:
        if self.actor is None or not self.actor_names:
            return True
        patterns = self.language.messages
        myself, other = patterns["myself"].search(sentence), patterns["someone_else"].search(sentence)
        if fold(message.speaker) in self.actor_names:
            asked = other and self.coverage(content(other.group())) > 0
            return bool(myself or not other or asked or self.actor.owner)
        names = "|".join(map(re.escape, self.actor_names))
        named = re.search(rf"(?<![a-z])(?<!, )(?:{names})(?![a-z]|\s?[,，!！.。])", fold(sentence))
        return bool(
            named or (patterns["you"].search(sentence) and not myself and not other and message.speaks)
        )


def tellings(question: Question, searcher: Searcher, now: datetime) -> list[Telling]:
    event = _event(question, searcher)
    if not event.shares:
        return []
    asked = question.text
    if event.actor and event.actor.pronoun and len(event.actor.ids) == 1:
        asked = f"{asked[: event.actor.place[0]]}{event.actor.name}{asked[event.actor.place[1] :]}"
    hits = searcher.search(asked, limit=HITS, kind="message", now=now)
    turns = searcher.store.read(searcher.scope, lambda reader: _turns(reader, hits))
    found = [
        (hit, sentence)
        for hit in hits
        if hit.id in turns
        for sentence in _likeliest(event, turns[hit.id][0])
        if event.is_told_in(sentence, turns[hit.id][0])
    ]
    meanings = _meanings(searcher, event.topic, [sentence for _, sentence in found])
    told = []
    for number, (hit, sentence) in enumerate(found):
        message, around = turns[hit.id]
        own = content(" ".join(part for other, part in found if other is hit))
        nearby = own.union(*(event.words_in(other) for other in around))
        signals = {
            "sentence": event.coverage(content(sentence)),
            "message": event.coverage(own),
            "nearby": event.coverage(nearby),
            "meaning": meanings[number] if meanings else 0.0,
            "search": hit.score / hits[0].score if hits[0].score else 0.0,
        }
        if event.required <= nearby | content(" ".join(m.speaker for m in (message, *around))) and _is_enough(
            signals, bool(meanings)
        ):
            story = [
                m for m in around if m.speaker == message.speaker and abs(m.position - message.position) <= 2
            ]
            score = sum(WEIGHTS[name] * signal for name, signal in signals.items())
            told.append(Telling(hit, message, sentence, score, set(event.shares), story))
    return told


def _is_enough(signals: dict[str, float], has_meaning: bool) -> bool:
    words = (signals["message"] + signals["nearby"]) / 2
    if not has_meaning:
        return words >= ENOUGH_WORDS and signals["sentence"] > 0
    return words + signals["meaning"] >= ENOUGH


def _event(question: Question, searcher: Searcher) -> _Event:
    language = question.language
    subject = language.messages["subject"].search(question.undated)
    actor = next((n for n in question.names if subject and n.place[0] <= subject.start(1) < n.place[1]), None)
    actor = actor if actor and (actor.pronoun or actor.type == "person") else None
    pronouns = [named.place for named in question.names if named.pronoun]
    words = blank(question.undated, *pronouns, *([actor.place] if actor else []))
    topic = " ".join(blank(words, question.asked_at).split()[1 if language.spaced else 0 :]).strip("?？")
    words = without(language.markers["filler"], blank(words, question.asked_at))
    weighty = content(without(language.messages["light"], words))
    index = searcher.index()
    with index.lock:
        total = len(index.messages)
        holders = {
            term: int(index.messages.keywords.match({term: 1}).present.sum()) for term in content(words)
        }
    weights = {
        term: math.log(2 + total / max(count, 2)) * (1 if term in weighty else LIGHT_WEIGHT)
        for term, count in holders.items()
    }
    required = [word for word in re.findall(r"\w+", words) if word.istitle()]
    required += [subject.group(1)] if subject and not actor and not pronouns else []
    aliases = searcher.store.reader(searcher.scope).find(
        AliasRow, *({"entity_id": one} for one in (actor.ids if actor else ()))
    )
    return _Event(
        language=language,
        actor=actor,
        actor_names={alias.folded for alias in aliases},
        topic=topic,
        shares={term: weight / sum(weights.values()) for term, weight in weights.items()},
        required=content(" ".join(required)),
        ahead=question.tense == "future",
    )


def _turns(reader: Reader, hits: list[Hit]) -> dict[str, tuple[MessageRow, list[MessageRow]]]:
    """Each hit's message, and the turns around it, nearest first."""
    turns = {}
    for row in reader.find(MessageRow, *({"id": hit.id} for hit in hits)):
        near = Range("position", row.position - TURNS_AROUND, row.position + TURNS_AROUND + 1)
        around = [
            other
            for other in reader.page(MessageRow, near, session=row.session)
            if other.id != row.id and abs(other.time - row.time).days < 1
        ]
        turns[row.id] = (
            row,
            sorted(around, key=lambda other: (abs(other.position - row.position), other.position)),
        )
    return turns


def _likeliest(event: _Event, message: MessageRow) -> list[str]:
    return sorted(sentences(message.text), key=lambda s: -event.coverage(content(s)))[:SENTENCES_A_MESSAGE]


def _meanings(searcher: Searcher, topic: str, texts: list[str]) -> list[float]:
    """Cosines, or nothing where there is no embedder that can be trusted with the language."""
    vectors = (
        searcher.embedder.embed([topic, *texts])
        if searcher.embedder and not is_mostly_unspaced(topic)
        else None
    )
    return [float(rows[0] @ vectors[0][0]) for rows in vectors[1:]] if vectors else []
