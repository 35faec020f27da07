"""The event that a "when" question asks about, and whether a sentence can be a report of it."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from graphmem.names import fold
from graphmem.queries.ask.language import Language
from graphmem.queries.ask.matching import content
from graphmem.queries.ask.naming import Named
from graphmem.queries.ask.question import Question, blank, without
from graphmem.queries.search.searcher import Searcher
from graphmem.records import AliasRow, MessageRow

LIGHT_WEIGHT = 0.25

Stance = Literal["tells", "lends", "other", "denies"]
"""A sentence may tell of the event, only lend it words, tell of someone else, or say that it did not happen."""

_CLAUSE_END = re.compile(r"[,;，]|\b(?:but|so|and)\b")


@dataclass(frozen=True, slots=True)
class Event:
    language: Language
    actor: Named | None
    actor_names: set[str]
    topic: str
    shares: dict[str, float]
    """Each term's share of the question, by its rarity."""
    spellings: dict[str, str]
    """The question's own word for each term that carries weight."""
    required: set[str]
    """Names, for which no other word can stand."""
    ahead: bool

    def coverage(self, words: set[str]) -> float:
        return sum(share for term, share in self.shares.items() if term in words)

    def stance(self, sentence: str, message: MessageRow) -> Stance:
        patterns, plain = self.language.messages, self.language.plain(sentence)
        if sentence.endswith(("?", "？")):
            return "lends"
        if self._falls_under("denied", plain):
            return "denies"
        if stance := self._not_by_actor(plain, message):
            return stance
        unreal = not self.ahead and self._falls_under("unreal", plain)
        return "lends" if unreal or patterns["reaction"].search(plain) or not message.speaks else "tells"

    def _falls_under(self, mood: str, sentence: str) -> bool:
        """Whether most of what matches the question follows a word such as "never" or "wish"."""
        whole = self.coverage(content(sentence))
        return any(
            self.coverage(content(_CLAUSE_END.split(sentence[match.end() :])[0])) > whole / 2
            for match in self.language.messages[mood].finditer(sentence)
        )

    def _not_by_actor(self, sentence: str, message: MessageRow) -> Stance | None:
        if self.actor is None or not self.actor_names:
            return None
        myself, you, other = (
            self.language.messages[p].search(sentence) for p in ("myself", "you", "someone_else")
        )
        if fold(message.speaker) in self.actor_names:
            if other and not myself:
                return None if self.actor.owner or self.coverage(content(other.group())) else "other"
            return "lends" if you and not myself else None
        names = "|".join(map(re.escape, self.actor_names))
        addressed = r"(?![a-z]|\s?[,，!！.。-])"
        if re.search(rf"(?<![a-z])(?<!, )(?:{names}){addressed}", fold(sentence)):
            return None
        if myself and content(message.speaker) & self.required:  # the question names them both
            return None
        return "other" if (myself or other) and not you else "lends"


def event_of(question: Question, searcher: Searcher) -> Event:
    language = question.language
    subject = language.messages["subject"].search(question.undated)
    actor = next((n for n in question.names if subject and n.place[0] <= subject.start(1) < n.place[1]), None)
    actor = actor if actor and (actor.pronoun or actor.type == "person") else None
    pronouns = [named.place for named in question.names if named.pronoun]
    words = blank(question.undated, question.asked_at, *pronouns, *([actor.place] if actor else []))
    topic = " ".join(words.split()[1 if language.spaced else 0 :]).strip("?？")
    words = without(language.markers["filler"], words)
    weighty = re.findall(r"\w+", without(language.messages["light"], words))
    spellings = {term: word for word in weighty for term in content(word)}
    required = [word for word in weighty if word.istitle()]
    required += [subject.group(1)] if subject and not actor and not pronouns else []
    wanted = [{"entity_id": one} for one in (actor.ids if actor else ())]
    return Event(
        language=language,
        actor=actor,
        actor_names={alias.folded for alias in searcher.store.reader(searcher.scope).find(AliasRow, *wanted)},
        topic=topic,
        shares=_shares(searcher, {term: 1 if term in spellings else LIGHT_WEIGHT for term in content(words)}),
        spellings=spellings,
        required=content(" ".join(required)),
        ahead=question.tense == "future",
    )


def _shares(searcher: Searcher, emphasis: dict[str, float]) -> dict[str, float]:
    index = searcher.index()
    with index.lock:
        total = len(index.messages)
        holders = {term: int(index.messages.keywords.match({term: 1}).present.sum()) for term in emphasis}
    weights = {
        term: emphasis[term] * math.log(2 + total / max(holders[term], 2)) for term in sorted(emphasis)
    }
    return {term: weight / sum(weights.values()) for term, weight in weights.items()}
