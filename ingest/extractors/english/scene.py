"""What is known while a message is read: the memory so far, and what the message has already said."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from dateutil.relativedelta import relativedelta

from graphmem.ingest.extractors.base import PROJECT, Alias, Context, Known, Name, Statement
from graphmem.ingest.extractors.english.clauses import Clause, Span
from graphmem.ingest.extractors.english.lexicon import CUES, NAMES, Terms
from graphmem.ingest.extractors.english.words import Word
from graphmem.model.ontology import Ontology
from graphmem.model.records import ClaimKind
from graphmem.model.times import Window
from graphmem.model.values import Message

Tense = Literal["past", "present", "future"]
OUR_COMPANY = Name("our company", "organization")


@dataclass(slots=True, eq=False)
class Draft:
    """A statement that later steps may still date, amend or drop."""

    subject: Name
    relation: str
    object: Name | str | None
    clause: Clause
    kind: ClaimKind = "holds"
    tense: Tense = "present"
    flags: set[str] = field(default_factory=set)
    """The wording's flags, and "over", "corrects" and "cancels"."""
    parent: "Draft | None" = None
    """The draft that this one continues, as an item of a list does."""
    start: Window | None = None
    end: Window | None = None
    length: relativedelta | None = None
    replaces: Name | str | None = None
    category: str | None = None
    reason: str | None = None
    span: Span | None = None

    def statement(self) -> Statement:
        return Statement(
            self.subject,
            self.relation,
            self.object,
            self.span or self.clause.span,
            self.kind,
            self.start,
            self.end,
            past="over" in self.flags and self.kind == "holds" and self.end is None,
            alongside="beside" in self.flags and self.kind in ("holds", "starts"),
            replaces=self.replaces,
            switches="switch" in self.flags and self.replaces is None and self.kind in ("holds", "starts"),
            corrects="corrects" in self.flags,
            cancels="cancels" in self.flags,
            category=self.category,
            reason=self.reason,
        )


@dataclass(frozen=True, slots=True)
class Referent:
    """Something that a pronoun may stand for."""

    name: Name
    sex: str | None = None
    offset: int = -1
    """Where this message named it."""


@dataclass(eq=False)
class Scene:
    message: Message
    context: Context
    ontology: Ontology
    text: str
    clauses: list[Clause]
    drafts: list[Draft] = field(default_factory=list)
    referents: list[Referent] = field(default_factory=list)
    aliases: list[Alias] = field(default_factory=list)
    subjects: dict[Clause, list[Name]] = field(default_factory=dict)
    """Whom each clause is about, for the clauses after it that drop their subject."""
    read: set[Clause] = field(default_factory=set)
    """The clauses that some step has understood."""
    _entities: dict[str, Name | None] = field(default_factory=dict)
    _found: dict[Terms, bool] = field(default_factory=dict)
    _facts: dict[tuple[Name | None, str | None, Name | None], list[Known]] = field(default_factory=dict)

    @cached_property
    def speaker(self) -> Name:
        return self.context.speaker

    @cached_property
    def words(self) -> list[Word]:
        return [word for clause in self.clauses for word in clause.said]

    def says(self, terms: Terms) -> bool:
        if terms not in self._found:
            self._found[terms] = terms.within(self.words)
        return self._found[terms]

    def just_heard(self, terms: Terms) -> bool:
        """Whether the message before this one is short and has one of these words."""
        words = (
            re.findall(r"[a-z]+", self.context.recent[-1].text[:200].lower()) if self.context.recent else []
        )
        return len(words) < 15 and not terms.entries.isdisjoint(words)

    def cued(self, cue: str) -> bool:
        return self.says(CUES[cue])

    def sentence(self, clause: Clause) -> list[Word]:
        return [word for other in self.clauses if other.sentence == clause.sentence for word in other.said]

    def add(self, draft: Draft) -> Draft:
        self.drafts.append(draft)
        return draft

    def learn_types(self, drafts: list[Draft]) -> None:
        """Once someone lives in Whitstable, Whitstable is a place, and no candidate for "she"."""
        sides = (side for draft in drafts for side in (draft.subject, draft.object))
        types = {side.text: side.type for side in sides if isinstance(side, Name) and side.type}
        for at, referent in enumerate(self.referents):
            if types.get(referent.name.text, "thing") != "thing":
                self.referents[at] = replace(
                    referent, name=replace(referent.name, type=types[referent.name.text])
                )

    def drafts_of(self, clause: Clause | None) -> list[Draft]:
        return [draft for draft in self.drafts if draft.clause is clause]

    def entity(self, name: Name) -> Name:
        if name.id:
            return name
        if name.text not in self._entities:
            self._entities[name.text] = self.context.entity(name.text)
        return self._entities[name.text] or name

    def same(self, one: Name | str | None, other: Name | str | None) -> bool:
        if not isinstance(one, Name) or not isinstance(other, Name):
            return one == other
        one, other = self.entity(one), self.entity(other)
        return one.id == other.id if one.id and other.id else one.text.lower() == other.text.lower()

    def known(
        self, subject: Name | None = None, relation: str | None = None, object: Name | None = None
    ) -> list[Known]:
        """What earlier messages established and nothing has voided, last said first."""
        key = (subject and self.entity(subject), relation, object and self.entity(object))
        if key not in self._facts:
            new = any(name and not name.id for name in (key[0], key[2]))
            facts = () if new else self.context.facts(*key)
            self._facts[key] = [f for f in facts if f.status in ("open", "ended") and f.relation != "did"]
        return self._facts[key]

    def current(self, subject: Name, relation: str) -> list[Name]:
        """The values that hold, this message's among them, last said first."""
        said = [d for d in reversed(self.drafts) if d.relation == relation and self.same(d.subject, subject)]
        values = [d.object for d in said if d.kind in ("holds", "starts") and d.tense != "future"]
        values += [fact.object for fact in self.known(subject, relation) if fact.holds]
        names = {self.entity(value).text.lower(): value for value in values if isinstance(value, Name)}
        return list(names.values())

    def relates(self, subject: Name, relation: str, object: Name) -> bool:
        """Whether the fact holds, or once did."""
        values = [*self.current(subject, relation), *(fact.object for fact in self.known(subject, relation))]
        return any(self.same(value, object) for value in values)

    def announced(self) -> list[Known]:
        now = self.message.time
        return [fact for fact in self.known() if not fact.holds and fact.start and fact.start.start > now]

    def salient(self, before: int) -> Iterator[Referent]:
        """What has been talked of, latest first: in this message, in this session, then in the memory."""
        yield from (referent for referent in reversed(self.referents) if referent.offset < before)
        for message in reversed(self.context.recent):
            yield from (Referent(name, sex_of(name)) for name in reversed(self.context.mentioned(message)))

    def remembered(self) -> Iterator[Name]:
        for fact in self.known():
            yield from (name for name in (fact.subject, fact.object) if isinstance(name, Name))

    def is_present(self, name: Name) -> bool:
        """Whether the name is that of someone in the conversation, whom nobody calls "she"."""
        speakers = {self.message.speaker, *(message.speaker for message in self.context.recent)}
        return self.same(name, self.speaker) or any(s.lower().startswith(name.text.lower()) for s in speakers)

    def employer(self) -> Name:
        return next(iter(self.current(self.speaker, "works_at")), OUR_COMPANY)

    def project(self) -> Name:
        return next(iter(self.current(self.speaker, "works_on")), PROJECT)


def sex_of(name: Name) -> str | None:
    first = name.text.lower().split(" ")[0]
    return "female" if first in NAMES["woman"] else "male" if first in NAMES["man"] else None
