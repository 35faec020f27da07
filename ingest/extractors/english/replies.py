"""Short answers, which borrow their subject and relation from the question before them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.frames import read_clause
from graphmem.ingest.extractors.english.lexicon import CUES, PROFILES, WORDS
from graphmem.ingest.extractors.english.lists import item, tails
from graphmem.ingest.extractors.english.objects import LISTED, fit
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at, phrases
from graphmem.ingest.extractors.english.questions import Asked, Questions
from graphmem.ingest.extractors.english.references import described
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.wordings import Slot, Wordings
from graphmem.model.values import Message

_TASTES = ("likes", "dislikes")
_BRIEF = 20  # a long answer about a taste seldom means the plain yes that it opens with


class Replies:
    def __init__(self, scene: Scene, wordings: Wordings, parse: Callable[[Message], list[Clause]]) -> None:
        self._scene, self._wordings, self._parse = scene, wordings, parse

    def read(self, clause: Clause) -> list[Draft]:
        """The drafts of a clause near the start of a message, if it answers something."""
        opening = clause.before is None
        verdict = _verdict(clause) if opening else None
        phrase = item(clause) or _after_filler(clause)
        same = clause.cued("same") and len(clause.words) < 5
        if clause.times and clause.sentence < 2 and (dated := self._date(clause)):
            return dated
        if clause.sentence > 2 or not (verdict or phrase or same):
            return []
        drafts = self._confirm(clause, verdict) if verdict else []
        phrase = (
            None
            if verdict
            and clause.words[:1]
            and clause.words[-1].low in ("no", "nope", "nah", "yes", "yep", "yeah")
            else phrase
        )
        if same and not drafts:
            return self._same(clause)
        return drafts + (self._fill(clause, phrase) if phrase and not clause.cued("unsure") else [])

    def stopped(self, clause: Clause) -> list[Draft]:
        """ "Still at the banjo?" "Gave up in July." """
        scene = self._scene
        words = [word for word in clause.words if word.low not in WORDS["around_stopped"]]
        ends = WORDS["stopped"].ends(words, 0)
        whole = bool(ends) and all(word.low in ("to", "for") for word in words[ends[0] :][:1])
        pointing = len(words) < len(clause.words) or len(words) in ends
        if not (whole and pointing and scene.context.recent) or clause.sentence > 1:
            return []
        last = scene.context.recent[-1]
        facts = [f for asked in self._parse(last) for p in phrases(asked.words) for f in described(scene, p)]
        if last.speaker != scene.message.speaker and not any(word.named for word in scene.words):
            facts = facts or [f for name in scene.context.mentioned(last) for f in scene.known(object=name)]
        facts = [fact for fact in facts if fact.holds and scene.same(fact.subject, scene.speaker)]
        return [
            Draft(f.subject, f.relation, f.object, clause, "ends", "past") for f in facts if len(facts) == 1
        ]

    def pronoun_object(self, clause: Clause) -> list[Draft]:
        """ "Do you like olives?" "Hate them." """
        words = clause.words
        if (
            not words
            or words[-1].low not in ("it", "them", "em", "that", "those")
            or clause.sentence > 1
            or len(words) > 5
        ):
            return []
        for asked in self.asked:
            if asked.proposed and (things := list(phrases(asked.clause.words))):
                drafts = read_clause(self._scene, clause, [*words[:-1], *things[-1].body], self._wordings)
                return [replace(draft, subject=asked.subject) for draft in drafts]
        return []

    @cached_property
    def asked(self) -> list[Asked]:
        return Questions(self._scene, self._wordings, self._parse).asked()

    def _date(self, clause: Clause) -> list[Draft]:
        """ "How long have you been at Acme?" "Six years in May." """
        scene = self._scene
        if any(word.named or word.low in ("not", "never") for word in clause.words) or len(clause.words) > 5:
            return []
        drafts = []
        for asked in self.asked if scene.clauses.index(clause) < 3 else ():
            if asked.granted and asked.proposed and not asked.answered:
                asked.answered = True
                flags = asked.proposed.flags - {"weak"}
                drafts.append(replace(asked.proposed, clause=clause, parent=None, flags=flags))
        return drafts

    def _confirm(self, clause: Clause, verdict: str) -> list[Draft]:
        brief = len(self._scene.words) < _BRIEF
        proposals = [a for a in self.asked if not a.granted and (brief or a.relation not in _TASTES)]
        drafts = []
        for asked in proposals:
            if asked.proposed is None or (verdict == "yes" and "negated" in asked.proposed.flags):
                continue
            draft = replace(
                asked.proposed, clause=clause, parent=None, flags=asked.proposed.flags - {"weak", "negated"}
            )
            if verdict == "no":
                draft.flags |= {"negated", "denied"} | (
                    {"no_longer"} if "still" in asked.clause.asides else set()
                )
                draft.tense = "past" if clause.times else draft.tense
            elif asked.clause.times:
                draft.clause = replace(asked.clause, question=False)
            draft.span = clause.span
            drafts.append(draft)
        return drafts

    def _fill(self, clause: Clause, phrase: Phrase) -> list[Draft]:
        scene = self._scene
        if scene.clauses.index(clause) >= 4 or len(scene.words) >= 40:
            return []
        if not (phrase.name or phrase.sorts or phrase.head.known or len(scene.words) < 8):
            return []
        options = []
        for order, asked in enumerate(self.asked):
            found = fit(scene, Slot((asked.relation,)), phrase, asked.subject, asked.relation)
            brief = len(scene.words) < 8 and phrase.head.tag.startswith("NN") and clause.before is None
            early = True
            if asked.relation in ("likes", "dislikes") and not asked.proposed:
                early = (
                    clause.before is None
                    and len(clause.words) == len(phrase.body)
                    and asked.clause.cued("taste")
                )
            echo = (
                any(
                    d.relation == asked.relation and d.clause is not clause and "denied" not in d.flags
                    for d in scene.drafts
                )
                and scene.ontology.relation(asked.relation).one
            )
            taken = echo or (asked.answered and scene.ontology.relation(asked.relation).one)
            telling = found and (found.evidence >= LISTED or phrase.name or brief)
            if found and telling and early and not taken and not scene.is_present(found.name):
                options.append((found.evidence - asked.answered - order * 0.6, asked, found))
        if not options:
            return []
        _, asked, found = max(options, key=lambda option: option[0])
        for other in self.asked:
            other.answered |= other.clause is asked.clause and other.relation == asked.relation
        draft = Draft(asked.subject, found.relation, found.name, clause, tense=asked.tense, flags={"answer"})
        if clause.words[0].low in ("not", "no") and (clause.words[0].low == "not" or not phrase.name):
            draft.flags.add("negated")
        if (asked.proposed and asked.proposed.kind == "starts") or any(
            "move" in w.forms for w in asked.clause.words
        ):
            draft.kind = "starts"
        return [draft, *tails(scene, draft, phrase)]

    def _same(self, clause: Clause) -> list[Draft]:
        """ "Same here": the values that the last speaker gave."""
        scene = self._scene
        names = {word.low for word in clause.words if word.named}
        earlier = [m for m in scene.context.recent if not names or m.speaker.lower().split()[0] in names]
        last = earlier[-1] if earlier else None
        if last is None or last.speaker == scene.message.speaker:
            return []
        facts = [
            fact for fact in scene.known(Name(last.speaker)) if fact.message_id == last.id and fact.holds
        ]
        named = [
            fact
            for fact in facts
            if fact.relation in PROFILES and PROFILES[fact.relation].asked.within(clause.said)
        ]
        shared = named or [
            fact
            for fact in facts
            if (len(facts) == 1 and (names or not clause.words[1:])) or clause.words[-1].low == "here"
        ]
        personal = ("partner_of", "sibling_of", "parent_of", "owns", "friend_of")
        return [
            Draft(scene.speaker, f.relation, f.object, clause)
            for f in shared
            if f.relation in PROFILES and f.relation not in personal
        ]


def _verdict(clause: Clause) -> str | None:
    said = clause.said
    if clause.times and not clause.words and said[0].low in ("since", "for", "about", "going"):
        return "yes"
    for verdict in ("no", "yes"):
        ends = [end for at in range(min(2, len(said))) for end in CUES[verdict].ends(said, at)]
        if ends and (
            len(said) - max(ends) < 3 or said[0].low in ("yes", "yeah", "yep", "yup", "nope", "nah")
        ):
            return verdict
    return None


def _after_filler(clause: Clause) -> Phrase | None:
    """The X of "it's X" or "that would be X"."""
    ends = WORDS["before_answer"].ends(clause.words, 0)
    phrase = phrase_at(clause.words, ends[0]) if ends else None
    return phrase if phrase and not phrase.pronoun else None
