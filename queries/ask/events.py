"""The event that a "when" question asks about, and whether a sentence can be a report of it."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

from graphmem.names import fold
from graphmem.queries.ask.language import Language
from graphmem.queries.ask.matching import content
from graphmem.queries.ask.naming import Named
from graphmem.queries.ask.question import Question, blank, without
from graphmem.queries.search.searcher import Searcher
from graphmem.records import AliasRow, MessageRow
from graphmem.stores import Reader

LIGHT_WEIGHT = 0.25

Stance = Literal["tells", "lends", "other", "denies"]
"""A sentence may tell of the event, only lend it words, tell of someone else, or deny it."""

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
    proper: set[str]
    """Names, for which no other word can stand."""
    required: set[str]
    """Terms without which no passage will do."""
    ahead: bool

    def coverage(self, words: set[str]) -> float:
        return sum(share for term, share in self.shares.items() if term in words)

    def stance(self, sentence: str, message: MessageRow) -> Stance:
        patterns, plain = self.language.messages, self.language.plain(sentence)
        if sentence.endswith(("?", "？")) and not patterns["tagged"].search(plain):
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
        if myself and content(message.speaker) & self.proper:  # the question names them both
            return None
        return "other" if (myself or other) and not you else "lends"


def event_of(question: Question, searcher: Searcher) -> Event:
    language = question.language
    subject = language.messages["subject"].search(question.undated)
    actor = next((n for n in question.names if subject and n.place[0] <= subject.start(1) < n.place[1]), None)
    actor, names = searcher.store.read(searcher.scope, lambda reader: _actor(reader, actor, language))
    pronouns = [named.place for named in question.names if named.pronoun]
    words = blank(question.undated, question.asked_at, *pronouns, *([actor.place] if actor else []))
    topic = " ".join(without(language.messages["auxiliary"], words).split()).strip("?？")
    words = without(language.markers["filler"], words)
    weighty = re.findall(r"\w+", without(language.messages["light"], words))
    spellings = {term: word for word in weighty for term in content(word)}
    holders, total = _holders(searcher, content(words))
    weights = {
        term: math.log(2 + total / max(count, 2)) * (1 if term in spellings else LIGHT_WEIGHT)
        for term, count in sorted(holders.items())
    }
    proper = content(" ".join(word for word in weighty if word.istitle()))
    stranger = content(subject.group(1)) if subject and not actor and not pronouns else set()
    return Event(
        language=language,
        actor=actor,
        actor_names=names,
        topic=topic,
        shares={term: weight / sum(weights.values()) for term, weight in weights.items()},
        spellings=spellings,
        proper=proper,
        required=stranger | {term for term in proper if not holders.get(term)},
        ahead=question.tense == "future",
    )


def _actor(reader: Reader, named: Named | None, language: Language) -> tuple[Named | None, set[str]]:
    """Whose story it is, and their names. What happened to "Maya's son" is Maya's to tell."""
    if named and (mark := language.after_name["owner"].search(named.words, 1)):
        aliases = reader.find(AliasRow, {"folded": fold(named.words[: mark.start()])})
        place = named.place[0], named.place[0] + mark.start()
        named = replace(named, place=place, ids=tuple(alias.entity_id for alias in aliases), owner=True)
    elif named is None or not (named.pronoun or named.type == "person"):
        return None, set()
    return named, {a.folded for a in reader.find(AliasRow, *({"entity_id": one} for one in named.ids))}


def _holders(searcher: Searcher, terms: set[str]) -> tuple[dict[str, int], int]:
    """How many messages hold each term, and how many there are."""
    index = searcher.index()
    with index.lock:
        counts = {term: int(index.messages.keywords.match({term: 1}).present.sum()) for term in terms}
        return counts, len(index.messages)
