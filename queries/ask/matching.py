"""Find the facts that a question is about. A fact fits only if it accounts for every word that is left."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import structs

from graphmem.model import times
from graphmem.model.names import is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.records import EntityRow, FactRow
from graphmem.model.values import Evidence, Fact
from graphmem.model.zones import zone_of
from graphmem.queries.ask.naming import Named, People
from graphmem.queries.ask.phrasing import Phrasing
from graphmem.queries.ask.question import Cue, Question
from graphmem.queries.ask.values import Answer
from graphmem.queries.facts import Clocks, Selection, holds, select
from graphmem.queries.graph.changes import WITHDRAWN
from graphmem.queries.graph.edges import with_evidence
from graphmem.queries.search.terms import terms
from graphmem.replay import Entry
from graphmem.stores import Reader

MAX_LISTED = 30
MAX_QUOTES_READ = 300
_DESCRIBED = ("owns", "partner_of")
"""Only a quote says that Miso is a cat, or that a couple is married."""
_JOINT = re.compile(r"[,;，；。、和]|\b(?:and|but)\b")
_WHERE = ("lives_in", "located_in")


@dataclass(frozen=True, slots=True)
class Case:
    """A question, with all that is needed to answer it from the graph."""

    question: Question
    reader: Reader
    ontology: Ontology
    people: People
    now: datetime
    say: Phrasing

    @property
    def clocks(self) -> Clocks:
        return Clocks(known_at=self.question.known_at)

    @property
    def moment(self) -> datetime:
        """The present, for the question: now, or when the belief that it asks about was held."""
        return self.question.known_at or self.now

    def changed(self, **parts: Any) -> "Case":
        """The same case, with some parts of the question replaced."""
        return replace(self, question=replace(self.question, **parts))

    def rows(self, wanted: Selection) -> list[Entry]:
        return select(self.reader, self.ontology, wanted, self.clocks, evidence=False)

    def facts(self, entries: Sequence[Entry]) -> tuple[Fact, ...]:
        return tuple(with_evidence(self.reader, entries, self.clocks).values())

    def holding(self, entries: Iterable[Entry]) -> list[Entry]:
        return [entry for entry in entries if holds(entry.row, self.moment)]

    def aligned(self, row: FactRow) -> FactRow:
        """The row for comparing with the question's dates: "from 1 March" starts on the asker's 1 March."""
        if not self.question.period:
            return row
        zone = zone_of(self.question.present)
        return structs.replace(
            row,
            valid_from=row.valid_from and times.aligned(row.valid_from, row.valid_from_precision, zone),
            valid_to=row.valid_to and times.aligned(row.valid_to, row.valid_to_precision, zone),
        )

    def is_event(self, row: FactRow | Fact) -> bool:
        return self.ontology.relation(row.relation).event


class Match(NamedTuple):
    """Facts of every status, in time order. `focus` is at their subject's end, unless `backward`."""

    focus: Named
    backward: bool
    entries: list[Entry]

    def far_name(self, fact: Fact | FactRow) -> str:
        return fact.subject if self.backward else fact.object


def answered(
    text: str, facts: Sequence[Fact], values: Iterable[str] = (), *causes: Evidence | None
) -> Answer:
    evidence = [*(one for fact in facts for one in fact.evidence), *filter(None, causes)]
    return Answer(
        text=text,
        values=tuple(dict.fromkeys(values)),
        evidence=tuple(dict.fromkeys(evidence)),
        facts=tuple(facts),
    )


def not_known(text: str, facts: Sequence[Fact] = ()) -> Answer:
    return replace(answered(text, facts), known=False)


def not_withdrawn(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.row.status not in WITHDRAWN]


def content(text: str) -> set[str]:
    """Stems, and single Chinese characters: a pair may straddle two words."""
    return {term for term in terms(text) if term.isascii() or len(term) != 2}


def match_facts(case: Case, *, pair: bool, events: bool = False) -> Match | None:
    """With `pair`, other names may be at the far end. Failing a relation, an attribute may do."""
    question = case.question
    found = _match(case, pair=pair, events=events)
    if found or question.kind not in ("what", "whether") or not question.cues:
        return found
    if question.relations == ("has_rule",) and [named.pronoun for named in question.names] == ["i"]:
        return _match(case.changed(names=[]), pair=pair, events=events)
    if len(question.cues) > 1 or not question.cues[0].wording.noun:
        return None
    return _match_attribute(case, pair=pair)


def _match_attribute(case: Case, *, pair: bool) -> Match | None:
    """Read the question's noun as the name of an attribute, since no fact has it as a relation."""
    question = case.question
    noun = question.undated[slice(*question.cues[0].place)]
    meaning = next(
        (word for pattern, word in question.language.synonyms.items() if pattern.search(noun)), noun
    )
    uncued = replace(question, cues=[], synonyms=question.synonyms | {noun: meaning})
    found = _match(replace(case, question=uncued), pair=pair, events=False)
    named = content(f"{noun} {meaning}")
    attributes = [
        e for e in (found.entries if found else ()) if named & content(e.row.relation.replace("_", " "))
    ]
    attributes = [entry for entry in attributes if entry.row.relation not in case.ontology.relations]
    return found._replace(entries=attributes) if found and attributes else None


def _match(case: Case, *, pair: bool, events: bool) -> Match | None:
    """Try each name as the one asked about."""
    question = case.question
    names, cues = _after_hop(case)
    if question.negated or names is None:
        return None
    relations = _relations_asked(question, cues)
    if not (relations or question.has_terms or question.type or pair or names[1:]):
        return None
    for focus in _by_prominence(names) or [Named("", (0, 0), case.people.meant_by("we"), "", pronoun="we")]:
        others = _other_names(names, focus)
        for found in _readings(case, focus, others, cues, events=events):
            if fitting := _Fit(case, found, cues, others, pair).entries():
                return found._replace(entries=fitting)
    return None


def _relations_asked(question: Question, cues: list[Cue]) -> tuple[str, ...]:
    relations = tuple(dict.fromkeys(name for cue in cues for name in cue.wording.relations))
    return _WHERE if not relations and "place" in question.flags and not question.has_terms else relations


def _other_names(names: list[Named], focus: Named) -> list[Named]:
    return [named for named in names if named is not focus and not set(named.ids) & set(focus.ids)]


def _readings(
    case: Case, focus: Named, others: list[Named], cues: list[Cue], *, events: bool
) -> Iterator[Match]:
    """The facts around a name, in the likelier direction. "Cy's mentor" may be read either way."""
    question = case.question
    usual = _is_backward(question, focus, cues, others)
    by_noun = focus.owner and not cues and bool(question.words)
    for backward in (usual, not usual) if by_noun else (usual,):
        entries = [
            entry
            for entry in _around(case, focus, _relations_asked(question, cues), backward=backward)
            if events or not case.is_event(entry.row)
            if not by_noun or backward == _names_its_subject(case, entry.row)
        ]
        yield Match(focus, backward, entries)


def _names_its_subject(case: Case, row: FactRow) -> bool:
    """Cy's mentor is the subject of `mentors` and of `mentor_of`, but the object of `mentor`."""
    if row.relation in case.ontology.relations and row.relation in case.question.language.past_phrases:
        return False
    written = {word.lower() for word in case.question.words}
    verb = row.relation.endswith("s") and row.relation not in written
    return is_entity(row.object_id) and (verb or row.relation.endswith("_of"))


def _by_prominence(names: list[Named]) -> list[Named]:
    """Once a person is named, the question is not about everyone who has the other thing."""
    actors = [n for n in names if n.pronoun or n.type in ("person", "project", "organization")]
    return sorted(actors or names, key=lambda n: (n.preposition is not None, n.place))


def _after_hop(case: Case) -> tuple[list[Named] | None, list[Cue]]:
    """In "where does Maya's manager live", the manager takes Maya's place."""
    question = case.question
    names, cues = list(question.names), list(question.cues)
    for number, named in enumerate(names):
        cue = next((c for c in cues if c.wording.noun and 0 <= c.place[0] - named.place[1] <= 3), None)
        follows = cue and (cue is not cues[-1] or question.rest[cue.place[1] :].strip(" ?？.。'"))
        if cue and follows and (named.owner or not question.language.spaced):
            cues.remove(cue)
            inverse = cue.wording.inverse
            found = Match(named, inverse, _around(case, named, cue.wording.relations, backward=inverse))
            fitting = _Fit(case, found, [cue], [], False).of_the_right_sort(found.entries)
            rows = [entry.row for entry in case.holding(fitting)]
            ids = tuple(row.subject_id if inverse else row.object_id for row in rows)
            if not ids:
                return None, cues
            place = named.place[0], cue.place[1]
            name = " / ".join(map(found.far_name, rows))
            names[number] = Named(question.text[slice(*place)], place, ids, name, "person", owner=True)
    return names, cues


def _is_backward(question: Question, focus: Named, cues: list[Cue], others: list[Named]) -> bool:
    """Whether the focus is the object of the facts."""
    if not cues:
        first_word = len(question.rest) - len(question.rest.lstrip(" ?？"))
        opens = not question.rest[: question.asked_at[0]].strip() and first_word <= question.asked_at[1] + 1
        verb_first = opens and question.text[first_word : focus.place[0]].strip() in question.words
        return not focus.owner and (verb_first or focus.preposition == "object")
    cue = cues[-1]
    if cue.wording.noun:
        owns = focus.owner or focus.preposition == "of" or "has" in question.flags
        predicate = question.kind in ("whether", "when", "why", "how_long") or any(n.owner for n in others)
        return cue.wording.inverse != (predicate and not owns)
    stands_before = focus.place[0] < cue.place[1] and (focus.preposition is None or focus.pronoun is not None)
    return cue.wording.inverse == stands_before


def _around(case: Case, focus: Named, relations: Sequence[str], *, backward: bool) -> list[Entry]:
    if not focus.ids and (focus.pronoun != "they" or (not relations and not case.question.names[1:])):
        return []
    subjects, objects = ((), focus.ids) if backward else (focus.ids, ())
    names: Sequence[str | None] = relations or [None]
    found = [e for name in names for e in case.rows(Selection(subjects, name, objects))]
    if "uses" in relations and not backward and (case.question.has_terms or case.question.names[1:]):
        attributes = case.rows(Selection(subjects)) if subjects else []
        found += [entry for entry in attributes if entry.row.relation not in case.ontology.relations]
    return found


@dataclass(frozen=True, slots=True)
class _Fit:
    case: Case
    match: Match
    cues: list[Cue]
    others: list[Named]
    pair: bool

    def entries(self) -> list[Entry]:
        """Facts whose own names explain the question; failing those, facts whose quotes do."""
        entries = self.of_the_right_sort(self.match.entries)
        if plain := [entry for entry in entries if self._explains(entry.row, set(), set())]:
            return plain
        described = _DESCRIBED if self.case.question.kind in ("what", "whether") else ()
        relations = self.case.ontology.relations
        quotable = [
            e for e in entries if self.cues or e.row.relation in described or e.row.relation not in relations
        ]
        return [
            entry
            for entry, quotes in self._quoted(quotable)
            if self._explains(entry.row, content(self._describing(entry.row, quotes)), self._proper_words())
        ]

    def _describing(self, row: FactRow, quotes: str) -> str:
        """The quotes without the value. Of "a cat named Miso and a dog named Rex", only its own half."""
        if not self.cues and row.relation in _DESCRIBED:
            parts = _JOINT.split(quotes)
            quotes = " ".join(part for part in parts if self.match.far_name(row) in part)
        return quotes.replace(row.object, " ")

    def of_the_right_sort(self, entries: list[Entry]) -> list[Entry]:
        """A brother is no answer to a question about a sister, nor a tool to one about a city."""
        return self._of_the_type(self._of_the_narrow_word(entries))

    def _of_the_narrow_word(self, entries: list[Entry]) -> list[Entry]:
        question = self.case.question
        narrow = question.language.markers["narrow"]
        asked = content(
            " ".join(w for c in self.cues for w in narrow.findall(question.undated[slice(*c.place)]))
        )
        if asked:
            told = [
                (entry, content(" ".join(narrow.findall(quotes)))) for entry, quotes in self._quoted(entries)
            ]
            entries = [entry for entry, words in told if not words or words & asked]
        return entries

    def _of_the_type(self, entries: list[Entry]) -> list[Entry]:
        question = self.case.question
        kind = question.type or (
            "place" if "place" in question.flags and len(self._relations()) > 2 else None
        )
        if kind and (question.type or "lives_in" in self._relations()):
            wanted = [{"id": one} for entry in entries if is_entity(one := self._far_id(entry.row))]
            fitting = {e.id for e in self.case.reader.find(EntityRow, *wanted) if e.type == kind}
            entries = [entry for entry in entries if self._far_id(entry.row) in fitting]
        return entries

    def _relations(self) -> set[str]:
        return {name for cue in self.cues for name in cue.wording.relations}

    def _far_id(self, row: FactRow) -> str:
        return row.subject_id if self.match.backward else row.object_id

    def _quoted(self, entries: list[Entry]) -> Iterator[tuple[Entry, str]]:
        latest = entries[-MAX_QUOTES_READ:]
        facts = with_evidence(self.case.reader, latest, self.case.clocks)
        for entry in latest:
            yield entry, " ".join(evidence.quote for evidence in facts[entry.row.id].evidence)

    def _proper_words(self) -> set[str]:
        """A name in a quote need not be the one that the fact is about."""
        words = [*self.case.question.words, *(named.words for named in self.others)]
        return content(" ".join(word for word in words if word.istitle()))

    def _explains(self, row: FactRow, quoted: set[str], unquotable: set[str]) -> bool:
        question, relation = self.case.question, self.case.ontology.relation(row.relation)
        far = self.match.far_name(row)
        own = [row.relation.replace("_", " "), self.case.ontology.category(far) or ""]
        own += [*relation.phrase.values(), *relation.wordings.get(question.language.code, ())]
        vocabulary = content(" ".join([*own, far if self.pair else ""])) | quoted - unquotable
        near_names = [n for n in self.others if n.preposition != "from" or len(self.others) == 1]
        return (
            content(" ".join(question.words)) <= vocabulary
            and all(
                any(content(one) and content(one) <= vocabulary for one in (words, *meanings.split("|")))
                for words, meanings in question.synonyms.items()
            )
            and all(
                (self.pair and self._far_id(row) in named.ids)
                or (not named.pronoun and bool(parts := content(named.words)) and parts <= vocabulary)
                for named in near_names
            )
        )
