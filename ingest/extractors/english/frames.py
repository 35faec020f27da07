"""Match the wordings against a clause, and turn the best match into drafts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.conditions import Use, kind_of
from graphmem.ingest.extractors.english.lexicon import WORDS, Terms
from graphmem.ingest.extractors.english.objects import KNOWN, LISTED, Fit, fit
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at, phrases
from graphmem.ingest.extractors.english.predicates import Predicate, predicate_at, tense_around
from graphmem.ingest.extractors.english.references import (
    FIRM_RELATIONS,
    described,
    group,
    holders,
    name_of,
    subject_of_question,
)
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.wordings import (
    ANYTHING,
    HOLDER,
    TAILS,
    Filling,
    Slot,
    Wordings,
)
from graphmem.ingest.extractors.english.words import Word


class Frame(Use):
    """The drafts that a matched wording gives."""

    def drafts(self) -> list[Draft]:
        fillings = self._fillings()
        if fillings is None or not self.is_allowed():
            return []
        named = [(slot, phrase) for slot, phrase in fillings if phrase]
        drafts = self._named(named) if named else []
        if named and not drafts:
            return []
        for slot in self.match.wording.implied:
            drafts += self._implied(slot)
        return drafts

    def _fillings(self) -> list[Filling] | None:
        subject, subjects = self.match.wording.subject, self.predicate.subjects
        fillings = [filling for filling in self.match.fillings if filling[0] not in (HOLDER, ANYTHING)]
        if subject is None:
            return fillings
        if isinstance(subject, Slot):
            return [(subject, phrase) for phrase in subjects] + fillings if subjects else None
        fits = subjects and any(end == len(subjects[0].body) for _, end in subject.spans(subjects[0].body))
        fits = fits or (
            subjects
            and subjects[0].body[0].low == "favorite"
            and "favorite" in subject
            and not subjects[0].body[-1].named
        )
        return fillings if fits else None

    def _holders(self, relation: str) -> list[Name]:
        scene, subjects, subject = self.scene, self.predicate.subjects, self.match.wording.subject
        given = next((phrase for slot, phrase in self.match.fillings if slot == HOLDER), None)
        moved = next((phrase for slot, phrase in self.match.fillings if slot == ANYTHING and phrase), None)
        if moved and moved.name and relation == "uses" and "tool" not in moved.sorts and len(moved.body) == 1:
            return [name_of(scene, moved, "project")]
        if given and not self.match.wording.implied:
            return [] if given.pronoun == "your" else holders(scene, given, relation)
        whose = phrase_at(self.words, subjects[0].end + 1) if isinstance(subject, Terms) else None
        if whose and whose.name and whose.end <= self.match.start:  # "the stack at Fernhill"
            return holders(scene, whose, relation)
        if isinstance(subject, Terms) and subjects[0].owner:
            return holders(scene, subjects[0].owner, relation)
        if isinstance(subject, Terms) and subjects[0].name and subjects[0].name is not subjects[0].head:
            return holders(scene, replace(subjects[0], body=(subjects[0].name,)), relation)
        if subject is not None or not subjects:
            return dropped_subject(scene, self.clause, relation, None if subject else self.predicate)
        if subjects[0].pronoun == "you" and self.clause.asserts and relation != "reports_to":
            return []
        return [name for phrase in subjects for name in holders(scene, phrase, relation)]

    def _named(self, fillings: list[tuple[Slot, Phrase]]) -> list[Draft]:
        """Slots with the same candidates, as in "from X to Y", are settled together."""
        drafts: list[Draft] = []
        for relations in dict.fromkeys(slot.relations for slot, _ in fillings):
            together = [filling for filling in fillings if filling[0].relations == relations]
            options = [option for relation in relations if (option := self._option(together, relation))]
            if not options:
                return []
            subjects, fits = max(options, key=lambda option: sum(found.evidence for found in option[1]))
            new_name = together[0][0].change != "ends" and together[0][1].name
            if "known" in self.flags and not new_name and any(found.evidence < LISTED for found in fits):
                return []
            if "held" in self.flags and any(found.evidence < KNOWN for found in fits):
                return []
            drafts += [
                self._draft(subject, found.relation, found.name, slot)
                for subject in subjects
                for (slot, _), found in zip(together, fits, strict=True)
            ]
        return drafts

    def _option(
        self, fillings: list[tuple[Slot, Phrase]], relation: str
    ) -> tuple[list[Name], list[Fit]] | None:
        subjects = [] if "taken" in self.flags else self._holders(relation)
        if "successor" in self.flags:
            subjects = self._bereft(relation, fillings[0][1])
        if "firm" in self.flags:
            subjects = (
                [] if self.predicate.subjects[:1] and self.predicate.subjects[0].pronoun == "i" else subjects
            )
            subjects = [name for name in subjects if self.scene.entity(name).type != "person"]
        if not subjects and any(slot == HOLDER for slot, _ in self.match.fillings):
            return None
        for slot, phrase in fillings:
            if slot.change == "ends" and (self._is_loosely_held() or (relation == "owns" and not subjects)):
                subjects = self._true_holders(phrase, relation, subjects)
        if not subjects:
            return None
        fits = [fit(self.scene, slot, phrase, subjects[0], relation) for slot, phrase in fillings]
        return (subjects, [found for found in fits if found]) if all(fits) else None

    def _bereft(self, relation: str, successor: Phrase) -> list[Name]:
        """ "Left Acme and went to Globex": whoever has just lost such a value gets the new one."""
        if "place" in successor.sorts and relation not in ("lives_in", "located_in"):
            return []
        ended = (d for d in self.scene.drafts_of(self.clause.before) if d.kind == "ends")
        return [draft.subject for draft in ended if draft.relation == relation][:1]

    def _is_loosely_held(self) -> bool:
        subjects = self.predicate.subjects
        return (
            isinstance(self.match.wording.subject, Slot)
            or not subjects
            or subjects[0].pronoun in ("we", "i", "they")
        )

    def _true_holders(self, phrase: Phrase, relation: str, supposed: list[Name]) -> list[Name]:
        """ "We dropped Square" is about whoever was said to use Square."""
        known = [fact.subject for fact in described(self.scene, phrase) if fact.relation == relation]
        if not known or any(self.scene.same(one, other) for one in known for other in supposed):
            return supposed
        personal = self.predicate.subjects and self.predicate.subjects[0].pronoun in ("i", "we")
        others = known[0].type == "person" and not self.scene.same(known[0], self.scene.speaker)
        return supposed if personal and others else known[:1]

    def _implied(self, slot: Slot) -> list[Draft]:
        scene, relation = self.scene, slot.relations[0]
        subjects = self._holders(relation)
        given = next((phrase for slot, phrase in self.match.fillings if slot == HOLDER), None)
        if "mutual" in self.flags and len(subjects) == 2:
            first, second = sorted(subjects, key=lambda name: not scene.same(name, scene.speaker))
            return [self._draft(first, relation, second, slot)]
        if given and relation not in FIRM_RELATIONS:  # "they fired me"
            return [self._draft(name, relation, None, slot) for name in holders(scene, given, relation)]
        if given or "ours" in self.flags:
            others = holders(scene, given, relation) if given else [group(scene, relation, 0)]
            firms = [name for name in subjects if scene.entity(name).type not in ("person", "place")]
            slot = replace(slot, inverse=not slot.inverse) if given else slot
            pairs = [(name, others[0]) for name in firms if others and not scene.same(name, others[0])]
            return [self._draft(name, relation, other, slot) for name, other in pairs]
        if "mutual" in self.flags:
            return self._with_partner(slot, subjects)
        return [
            self._draft(subject, relation, None, slot)
            for subject in subjects
            if subject.type in ("person", "organization")
            and ("firm" not in self.flags or scene.current(subject, relation))
        ]

    def _with_partner(self, slot: Slot, subjects: list[Name]) -> list[Draft]:
        """ "We got engaged": the other one is whoever was just named."""
        scene, relation, phrase = self.scene, slot.relations[0], next(iter(self.predicate.subjects), None)
        if (
            not subjects
            or relation != "partner_of"
            or ("pair" in self.flags and not (phrase and phrase.pronoun == "we"))
        ):
            return []
        near = [r.name for r in scene.salient(self.clause.span[0]) if r.name.type == "person"]
        near = [name for name in near if not scene.is_present(name) and not scene.same(name, subjects[0])]
        if "again" in self.clause.asides and slot.change != "ends" and not near:
            near = [f.object for f in scene.known(subjects[0], relation)[:1] if isinstance(f.object, Name)]
        if slot.change == "ends":
            near = [name for name in near if scene.relates(subjects[0], relation, name)]
            return (
                [self._draft(subjects[0], relation, next(iter(near), None), slot)]
                if near or "pair" not in self.flags
                else []
            )
        return (
            [self._draft(subjects[0], relation, near[0], slot)]
            if near and phrase and phrase.pronoun == "we"
            else []
        )

    def _draft(self, subject: Name, relation: str, object: Name | None, slot: Slot) -> Draft:
        wanted = self.scene.ontology.relation(relation).subject or ("project" if relation == "uses" else None)
        subject = replace(
            subject, type=subject.type or wanted or ("organization" if relation == "located_in" else None)
        )
        if slot.inverse and object:
            subject, object = object, subject
        draft = Draft(subject, relation, object, self.clause, flags=set(self.flags))
        kind_of(draft, slot, self.predicate)
        if self.predicate.verb.low in ("to", "from", "over") and not self.predicate.chain:
            draft.tense = tense_around(self.clause, "future")
        return draft

    def tails(self, main: Draft) -> list[Draft]:
        """The facts in what follows the wording: "as a nurse", "instead of Heroku"."""
        drafts: list[Draft] = []
        at = self.match.end
        while at < len(self.words):
            found, end = self._tail(main, drafts[-1] if drafts else main, at)
            drafts += found
            if not found:
                skipped = (
                    phrase_at(self.words, at + 1) if self.words[at].low in WORDS["preposition"] else None
                )
                if skipped is None:
                    break
                end = skipped.end
            at = end
        return drafts

    def _tail(self, main: Draft, last: Draft, at: int) -> tuple[list[Draft], int]:
        tables = (TAILS.get(relation) for relation in dict.fromkeys((last.relation, main.relation, "all")))
        for match in (match for table in tables if table for match in table.at(self.words, at)):
            slot, phrase = match.fillings[-1]
            flags = match.wording.flags
            relation = main.relation if slot.relations == ("same",) else slot.relations[0]
            found = phrase and fit(self.scene, slot, phrase, main.subject, relation)
            if not phrase or not found or not _tail_applies(flags, main, phrase, found):
                continue
            if relation == main.relation and self.scene.same(found.name, main.object):
                continue
            kind = main.kind if slot.change == "holds" else "starts" if slot.change == "starts" else "ends"
            kept = main.flags & {"beside", "over", "negated"}
            draft = Draft(main.subject, relation, found.name, self.clause, kind, main.tense, kept, main)
            return [draft], match.end
        return [], at


def _tail_applies(flags: frozenset[str], main: Draft, phrase: Phrase, found: Fit) -> bool:
    if "leaving" in flags:
        return main.kind == "ends" and (found.evidence >= LISTED or phrase.name is not None)
    if "arriving" in flags:
        return main.kind == "starts" and (found.evidence >= KNOWN or main.relation == "lives_in")
    return "article" not in flags or phrase.determiner is not None or phrase.owner is not None


def dropped_subject(scene: Scene, clause: Clause, relation: str, predicate: Predicate | None) -> list[Name]:
    """Whom a clause is about when it does not say: the last subject, else the speaker."""
    before = clause.before
    while before and before not in scene.subjects:
        before = before.before
    last = scene.subjects[before] if before else []
    if clause.said[0].low == "both":
        last = list(dict.fromkeys(name for names in scene.subjects.values() for name in names))[-2:]
    corporate = relation == "uses" or relation in FIRM_RELATIONS
    heading = [
        r.name for r in scene.referents[:1] if r.offset == 0 and r.name.type in ("organization", "project")
    ]
    if (
        corporate and not last and heading and not scene.clauses[0].has_verb
    ):  # "Skylark news: opened an office"
        return heading
    first = (*predicate.chain, predicate.verb)[0] if predicate else None
    if first and first.low.endswith("s") and first.low != "was" and first.end > first.start:
        near = (r.name for r in scene.salient(first.start) if not scene.is_present(r.name))
        others = [name for name in last if not scene.same(name, scene.speaker)]
        lead = phrase_at(clause.before.words, 0) if clause.before and clause.link == "and" else None
        others = others or (holders(scene, lead, relation) if lead and lead.name else [])
        return (
            others or [name for name in near if name.type is None or (name.type == "person") != corporate][:1]
        )
    if not last and not corporate and (asked_about := subject_of_question(scene)):
        return asked_about
    coordinated = clause.link == "and" and predicate is not None
    people = all(name.type in ("person", None) for name in last)
    if last and (
        coordinated or (people and not corporate) or (corporate and (predicate or last[0].type != "person"))
    ):
        return last
    if corporate and (predicate is None or relation != "uses"):
        return [group(scene, relation, clause.span[0])]
    if relation == "uses" and not scene.known(scene.speaker, "uses") and scene.known(relation="uses"):
        return [group(scene, relation, clause.span[0])]
    return [scene.speaker]


def read_clause(scene: Scene, clause: Clause, words: Sequence[Word], wordings: Wordings) -> list[Draft]:
    """The drafts of the first wording that fits. Nothing is added to the scene."""
    for at, word in enumerate(words):
        predicate = predicate_at(words, at) if not word.named and wordings.may_begin(word) else None
        if predicate is None:
            continue
        for match in wordings.at(words, at):
            if match.wording.subject is not None and not predicate.subjects:
                continue
            frame = Frame(scene, clause, words, match, _relative(clause, predicate))
            if drafts := frame.drafts():
                return drafts + frame.tails(drafts[-1]) + _run_on(frame, wordings)
    return []


def _run_on(frame: Frame, wordings: Wordings) -> list[Draft]:
    """A second predicate with no mark before it: "I'm a nurse living in Leeds"."""
    rest = frame.words[frame.match.end :]
    if not rest or not rest[0].is_verb or frame.match.wording.subject or not frame.predicate.subjects:
        return []
    subject = frame.words[: frame.predicate.subjects[-1].end]
    verb = [rest[0].saying("am", "VBP")] if rest[0].tag in ("VBG", "VBN") else []
    return read_clause(frame.scene, frame.clause, [*subject, *verb, *rest], wordings)


def _relative(clause: Clause, predicate: Predicate) -> Predicate:
    """ "Who" and "which" stand for the phrase before them."""
    if predicate.subjects and predicate.subjects[0].pronoun in ("who", "which"):
        before = list(phrases(clause.before.words)) if clause.before else []
        people = [phrase for phrase in before if phrase.tie or phrase.sorts & {"person", "first_name"}]
        return replace(predicate, subjects=tuple((people or before)[-1:]) or predicate.subjects)
    return predicate


def read_noun_phrases(scene: Scene, clause: Clause, wordings: Wordings, starts: Sequence[int]) -> list[Draft]:
    """The drafts of wordings that need no verb: "my job at Acme", "first day at Monzo"."""
    drafts: list[Draft] = []
    for at in starts:
        for match in wordings.at(clause.words, at):
            if _is_about_another(clause.words[at + 2 * clause.words[at].named : match.end]):
                continue
            verb = clause.words[at].saying("be", "VBP")
            frame = Frame(scene, clause, clause.words, match, Predicate(verb, (), frozenset(), ()))
            if found := frame.drafts():
                former = found[0].kind != "ends" and WORDS["former"].within(clause.words[at : match.end])
                for draft in found:
                    draft.tense = (
                        tense_around(clause, "future" if clause.times and clause.has_verb else "present")
                        if draft.kind != "holds"
                        else draft.tense
                    )
                    draft.tense = "past" if "bygone" in draft.flags else draft.tense
                drafts += [] if former else found + frame.tails(found[-1])
                break
    return drafts


def _is_about_another(words: Sequence[Word]) -> bool:
    """Neither "my friend moved to Austin" nor "my friend's move to Austin" is my move."""
    pairs = pairwise(words)
    return any(WORDS["tie"].has(word) and (after.is_verb or after.low == "'s") for word, after in pairs)
