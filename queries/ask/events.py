"""The event that a "when" question asks about, and whether a sentence can be a report of it."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

from graphmem.model.names import fold
from graphmem.model.records import AliasRow, MessageRow
from graphmem.queries.ask.language import Language
from graphmem.queries.ask.lexicon import Lexicon, Word, lexicon_of
from graphmem.queries.ask.matching import content
from graphmem.queries.ask.naming import Named
from graphmem.queries.ask.question import Question, blank, without
from graphmem.queries.ask.roles import Roles, is_definite, roles_of
from graphmem.queries.search.searcher import Searcher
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
    words: list[Word]
    roles: Roles
    relative: str | None
    """Whom it happened to, if not to the actor: "mother" in "when did my mother retire"."""

    @property
    def lexicon(self) -> Lexicon:
        return lexicon_of(self.language)

    @property
    def main_words(self) -> list[Word]:
        """Those that say what happened, and to whom."""
        subject, verb, phrases = self.roles
        words = [*subject, *filter(None, [verb]), *(word for phrase in phrases for word in phrase.words)]
        return [w for w in words if w.text.istitle() or w.key not in self.lexicon.empty]

    def terms(self, text: str) -> set[str]:
        """The text's terms, and those of the question that it has in other words."""
        keys = {word.key for word in self.lexicon.words(self.language.plain(text))}
        said = [word.text for word in self.words if self.lexicon.alike(word.key) & keys]
        return content(" ".join([text, *said]))

    def coverage(self, words: set[str]) -> float:
        return sum(share for term, share in self.shares.items() if term in words)

    def stance(self, sentence: str, message: MessageRow) -> Stance:
        patterns, plain = self.language.messages, self.language.plain(sentence)
        if sentence.endswith(("?", "？")) and not patterns["tagged"].search(plain):
            return "lends"
        if self._falls_under("denied", plain) or self.is_called_off(plain):
            return "denies"
        if stance := self._not_by_actor(plain, message):
            return stance
        unreal = not self.ahead and self._falls_under("unreal", plain)
        return "lends" if unreal or patterns["reaction"].search(plain) or not message.speaks else "tells"

    def is_called_off(self, sentence: str) -> bool:
        """Unless the question is about just that: "when was the flight cancelled"."""
        pattern = self.language.messages["called_off"]
        found = pattern.search(sentence)
        if not found or pattern.search(self.topic):
            return False
        return self.coverage(self.terms(sentence[: found.end()])) > self.coverage(self.terms(sentence)) / 2

    def _falls_under(self, mood: str, sentence: str) -> bool:
        """Whether most of what matches the question follows a word such as "never" or "wish"."""
        whole = self.coverage(self.terms(sentence))
        return any(
            self.coverage(self.terms(_CLAUSE_END.split(sentence[match.end() :])[0])) > whole / 2
            for match in self.language.messages[mood].finditer(sentence)
            if not self.coverage(content(match.group()))
        )

    def _not_by_actor(self, sentence: str, message: MessageRow) -> Stance | None:
        if self.actor is None or not self.actor_names:
            return None
        myself, you, other = (
            self.language.messages[p].search(sentence) for p in ("myself", "you", "someone_else")
        )
        if fold(message.speaker) in self.actor_names:
            if self._has_other_doer(sentence):
                return "other"
            if other and not myself:
                return None if self.actor.owner or self.coverage(self.terms(other.group())) else "other"
            return "lends" if you and not myself else None
        names = "|".join(map(re.escape, self.actor_names))
        addressed = r"(?![a-z]|\s?[,，!！.。-])"
        if re.search(rf"(?<![a-z])(?<!, )(?:{names}){addressed}", fold(sentence)):
            return None
        if myself and content(message.speaker) & self.proper:  # the question names them both
            return None
        return "other" if (myself or other) and not you else "lends"

    def _has_other_doer(self, sentence: str) -> bool:
        """Whether the speaker did what is asked of a relative, or a relative what is asked of the speaker."""
        action = {term for word in self.main_words for term in content(word.text)} - content(
            self.relative or ""
        )
        doers = list(self.language.messages["doer"].finditer(sentence))
        ends = [doer.start() for doer in doers[1:]] + [len(sentence)]
        clauses = [
            (doer, self.terms(sentence[doer.end() : end])) for doer, end in zip(doers, ends, strict=False)
        ]
        doer, said = max(clauses, key=lambda clause: self.coverage(clause[1] & action), default=(None, set()))
        if doer is None or not said & action:
            return False
        if self.relative:
            return doer["speaker"] is not None and doer["speaker"] == doer.group() and action <= said
        together = self.coverage(self.terms(doer.group())) or (self.actor and self.actor.owner)
        return doer["speaker"] is None and not together


def event_of(question: Question, searcher: Searcher) -> Event:
    language = question.language
    subject = language.messages["subject"].search(question.undated)
    actor = next((n for n in question.names if subject and n.place[0] <= subject.start(1) < n.place[1]), None)
    actor, names = searcher.read(lambda reader: _actor(reader, actor, language))
    pronouns = [named.place for named in question.names if named.pronoun]
    words = blank(question.undated, question.asked_at, *pronouns, *([actor.place] if actor else []))
    topic = " ".join(without(language.messages["auxiliary"], words).split()).strip("?？")
    asked, roles = _roles(question, words, actor)
    words = without(language.markers["filler"], words)
    light = language.messages["light"]
    weighty = re.findall(
        r"\w+", light.sub(lambda word: word.group() if word.group().istitle() else " ", words)
    )
    relative = language.messages["relative"].search(question.undated)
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
        words=asked,
        roles=roles,
        relative=relative["who"] if relative else None,
    )


def _roles(question: Question, text: str, actor: Named | None) -> tuple[list[Word], Roles]:
    """`text` is the question without its actor and its "when"."""
    language, lexicon = question.language, lexicon_of(question.language)
    if not language.spaced:
        words = lexicon.words(without(language.markers["filler"], text))
        return words, Roles([word for word in words if is_definite(word, lexicon)], None, [])
    auxiliary = language.messages["auxiliary"].search(text)
    words = lexicon.words(blank(text, auxiliary.span()) if auxiliary else text)
    first = next(
        (named for named in question.names if auxiliary and named.place[0] == auxiliary.end() + 1), actor
    )
    by_actor = first is not None and not first.owner and (actor is not None or first.pronoun is not None)
    inflected = not auxiliary or not language.messages["before_infinitive"].fullmatch(auxiliary.group())
    return words, roles_of(words, lexicon, by_actor=by_actor, inflected=inflected)


def _actor(reader: Reader, named: Named | None, language: Language) -> tuple[Named | None, set[str]]:
    """Whose story it is, and their names. What happened to "Maya's son" is Maya's to tell."""
    if named and (me := named.relative_of):
        named = replace(named, place=me.place, ids=me.ids, owner=True)
    elif named and (mark := language.after_name["owner"].search(named.words, 1)):
        aliases = reader.find(AliasRow, {"folded": fold(named.words[: mark.start()])})
        place = named.place[0], named.place[0] + mark.start()
        named = replace(named, place=place, ids=tuple(alias.entity_id for alias in aliases), owner=True)
    elif named is None or not named.can_speak:
        return None, set()
    return named, {a.folded for a in reader.find(AliasRow, *({"entity_id": one} for one in named.ids))}


def _holders(searcher: Searcher, terms: set[str]) -> tuple[dict[str, int], int]:
    """How many messages hold each term, and how many there are."""
    index = searcher.index()
    with index.lock:
        counts = {term: int(index.messages.keywords.match({term: 1}).present.sum()) for term in terms}
        return counts, len(index.messages)
