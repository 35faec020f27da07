"""What the messages before this one asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.frames import read_clause
from graphmem.ingest.extractors.english.lexicon import PROFILES, WORDS
from graphmem.ingest.extractors.english.objects import fit
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at, phrases
from graphmem.ingest.extractors.english.references import FIRM_RELATIONS, group, holders
from graphmem.ingest.extractors.english.scene import Draft, Scene, Tense
from graphmem.ingest.extractors.english.wordings import Slot, Wordings
from graphmem.ingest.extractors.english.words import Word
from graphmem.model.values import Message

_OTHER_SIDE = {"you": "i", "your": "my", "i": "you", "my": "your", "me": "you"}
_PLACES = ("works_at", "lives_in", "studies_at")
_TURNS_BACK = 6


@dataclass(slots=True)
class Asked:
    """One thing that a question asks for. A yes-or-no question proposes a value."""

    subject: Name
    relation: str
    clause: Clause
    proposed: Draft | None = None
    tense: Tense = "present"
    answered: bool = False
    granted: bool = False
    """The question takes the proposed fact for granted, and asks for its time."""


class Questions:
    def __init__(self, scene: Scene, wordings: Wordings, parse: Callable[[Message], list[Clause]]) -> None:
        self._scene, self._wordings, self._parse = scene, wordings, parse

    def asked(self) -> list[Asked]:
        scene = self._scene
        returned = elliptical = False
        handed_back: list[Asked] = []
        another: tuple[Clause, Phrase] | None = None
        for back, message in enumerate(reversed(scene.context.recent[-_TURNS_BACK:])):
            own = message.speaker == scene.message.speaker
            if own and not (elliptical or back == 0):
                break
            clauses = self._parse(message) if not own or returned else []
            another = another or (_another_value(clauses) if back == 0 else None)
            returned |= back == 0 and any(_is_returned(clause) for clause in clauses)
            elliptical |= back == 0 and (returned or bool(another) or any(map(_is_elliptical, clauses)))
            found = [
                asked for clause in clauses if _asks(clause) for asked in self._understand(clause, message)
            ]
            if found and another and back and (again := self._asked_again(found[-1], *another)):
                return again
            if found and not returned:
                return [replace(asked, proposed=None) for asked in found] if back and elliptical else found
            handed_back += [
                a if a.subject.type != "person" else replace(a, subject=scene.speaker) for a in found
            ]
        return handed_back

    def _asked_again(self, asked: Asked, clause: Clause, phrase: Phrase) -> list[Asked]:
        """ "Do you like camping?" and then "How about surfing?"."""
        found = fit(self._scene, Slot((asked.relation,)), phrase, asked.subject, asked.relation)
        if not (asked.proposed and found):
            return []
        return [replace(asked, clause=clause, proposed=replace(asked.proposed, object=found.name))]

    def _understand(self, clause: Clause, message: Message) -> Iterator[Asked]:
        scene = self._scene
        words = [
            _seen_from_here(word, message, scene)
            for word in clause.words
            if word.low not in ("folks", "guys")
        ]
        if not words and "earlier" in clause.asides:  # "And before that?"
            told = [
                f
                for f in scene.known(scene.speaker)
                if f.message_id in {m.id for m in scene.context.recent[-2:]}
            ]
            yield from (
                Asked(f.subject, f.relation, clause, tense="past") for f in told if f.relation in PROFILES
            )
            return
        if ends := WORDS["asking_when"].ends(words, 0):
            for draft in self._proposed(clause, words[ends[0] :]):
                yield Asked(draft.subject, draft.relation, clause, draft, draft.tense, granted=True)
            return
        wh = any(word.low in WORDS["wh"] for word in words)
        if not wh and (proposed := self._proposed(clause, words)):
            yield from (Asked(d.subject, d.relation, clause, d, d.tense) for d in proposed)
            return
        if not wh and "still" in clause.asides and words and words[-1].low == "there":
            jobs = [fact for fact in scene.known(scene.speaker) if fact.holds and fact.relation in _PLACES]
            yield from (
                Asked(f.subject, f.relation, clause, Draft(f.subject, f.relation, f.object, clause))
                for f in jobs[:1]
                if len(jobs) == 1
            )
            return
        lengths = {
            relation: max((end - start for start, end in profile.asked.spans(clause.said)), default=0)
            for relation, profile in PROFILES.items()
        }
        if (
            not any(lengths.values())
            and len(words) < 2
            and clause.before
            and clause.before.sentence == clause.sentence
        ):
            yield from (
                self._understand(clause.before, message) if wh or not words or words[0].low == "right" else ()
            )
        last = [f for f in scene.known(scene.speaker)[:1] if not f.holds]
        if (
            last
            and words
            and (words[0].low == "where" or clause.asides & {"instead", "now"})
            and not any(lengths.values())
        ):
            lengths = {last[0].relation: 1}
        past = (any(word.low == "did" for word in words[:4]) or _looks_back(clause)) and not (
            last or clause.cued("change")
        )
        if len(words) > 12 or (words and words[0].low in ("why", "how", "when")):
            return
        for relation in sorted((r for r in lengths if lengths[r]), key=lambda r: -lengths[r]):
            for subject in self._about(words, relation)[:1]:
                yield Asked(subject, relation, clause, tense="past" if past else "present")

    def _proposed(self, clause: Clause, words: list[Word]) -> list[Draft]:
        if not words:
            return []
        subject = phrase_at(words, 1) if words[0].low in WORDS["auxiliary"] else None
        lead = phrase_at(words, 0)
        orders = [words]
        if subject:
            second = (
                phrase_at(words, subject.end + 1)
                if [w.low for w in words[subject.end :][:1]] == ["and"]
                else None
            )
            orders = [
                [*words[1:end], words[0], *words[end:]] for end in range((second or subject).end, 1, -1)
            ]
        else:
            at = lead.end if lead and (lead.pronoun or lead.name) and lead.end < len(words) else 0
            orders.append([*words[:at], words[at].saying("am", "VBP"), *words[at:]])
        plain = replace(clause, question=True, before=None)
        if not subject and not (lead and lead.pronoun) and (topic := self._topic()):
            return [
                replace(d, subject=name)
                for order in orders[::-1]
                for d in read_clause(self._scene, plain, order, self._wordings)[:1]
                for name in topic
            ]
        return next(
            filter(None, (read_clause(self._scene, plain, order, self._wordings) for order in orders)), []
        )

    def _about(self, words: Sequence[Word], relation: str) -> list[Name]:
        scene = self._scene
        corporate = relation in FIRM_RELATIONS
        for phrase in sorted(
            phrases(words), key=lambda p: (not (p.name and corporate), not (p.pronoun or p.owner or p.name))
        ):
            who = (
                phrase.owner
                if phrase.owner and not (phrase.tie and phrase.tie.relation != relation)
                else phrase
            )
            if who.pronoun in ("you", "your"):
                return []
            personal = who.pronoun in ("i", "my", "we", "he", "she", "his", "her", "they", "their", "it")
            follows_verb = who.start > 0 and words[who.start - 1].low in WORDS["auxiliary"]
            named = who.name and (follows_verb or corporate or who is not phrase)
            definite = personal or named or who.tie or who.has("firm") or who.has("project")
            found = holders(scene, who, relation) if definite else []
            if found and corporate and scene.same(found[0], scene.speaker):  # "your main competitor"
                return [] if relation == "located_in" else self._topic() or [group(scene, relation, 0)]
            if found:
                return found
        return self._topic() or [scene.speaker]

    def _topic(self) -> list[Name]:
        """The others whom the conversation was last about."""
        scene = self._scene
        last = scene.known()[:1]
        if not last or last[0].message_id not in {message.id for message in scene.context.recent}:
            return []
        subjects = (fact.subject for fact in scene.known() if fact.message_id == last[0].message_id)
        return list(dict.fromkeys(name for name in subjects if not scene.is_present(name)))


def _looks_back(clause: Clause) -> bool:
    """ "Where were you before?", but not "which company were you with?", which asks to be reminded."""
    bygone = (
        clause.times
        or clause.asides & {"earlier", "formerly"}
        or (clause.words[-1:] and clause.words[-1].low in ("before", "then", "born"))
    )
    return bool(bygone) and any(word.low in ("was", "were") for word in clause.words[:4])


def _is_returned(clause: Clause) -> bool:
    """Whether it hands a question back: "and you?"."""
    return clause.cued("same_question") or [word.low for word in clause.words] == ["you"]


def _another_value(clauses: list[Clause]) -> tuple[Clause, Phrase] | None:
    """The X of "how about X?" or "and X?"."""
    for clause in clauses[-1:]:
        about = [word.low for word in clause.words[:2]] in (["how", "about"], ["what", "about"])
        phrase = (
            phrase_at(clause.words, 2 * about)
            if clause.question and (about or clause.link in ("and", "."))
            else None
        )
        if phrase and not (phrase.pronoun or phrase.owner) and phrase.end == len(clause.words):
            return clause, phrase
    return None


def _is_elliptical(clause: Clause) -> bool:
    """Whether it carries on an earlier question: "And for support?", "Where now?"."""
    opener = clause
    while opener.before and opener.before.sentence == clause.sentence:
        opener = opener.before
    where = [word.low for word in clause.words] in (["where"], ["who"], ["where", "to"], ["which", "one"])
    lows = [word.low for word in clause.words]
    whole = (
        opener is clause and len(lows) > 2 and lows[0] in WORDS["auxiliary"] and lows[1] not in ("it", "that")
    )
    where |= lows[-2:] in (["their", "name"], ["his", "name"], ["her", "name"])
    return clause.question and (where or (opener.link == "and" and not whole))


def _asks(clause: Clause) -> bool:
    return clause.question or clause.cued("request")


def _seen_from_here(word: Word, message: Message, scene: Scene) -> Word:
    """The asker's "you" is the answerer's "I"."""
    own = message.speaker == scene.message.speaker
    low = ("i" if word.low == "you" else word.low) if own else _OTHER_SIDE.get(word.low, word.low)
    far = 10**9  # so that everything already mentioned counts as before it
    return (
        replace(word, low=low, forms=frozenset([low]), start=far, end=far + 1)
        if word.low in WORDS["pronoun"] or word.low in WORDS["possessive"]
        else word
    )
