"""What is known while one message is read: who is talked about, and what has been claimed so far."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from dateutil.relativedelta import relativedelta

from graphmem.ingest.extractors.base import PROJECT, Alias, Context, Known, Name, Statement
from graphmem.ingest.extractors.chinese.clauses import Clause, cut_words, inside_latin_word
from graphmem.ingest.extractors.chinese.lexicon import (
    CUES,
    ENDINGS,
    FULL_NAMES,
    KINDS,
    TOOL_ENDINGS,
    TOOLS,
    dictionary,
)
from graphmem.ingest.extractors.chinese.script import fold, is_han
from graphmem.model.ontology import Ontology
from graphmem.model.records import ClaimKind
from graphmem.model.times import Window
from graphmem.model.values import Message

OUR_COMPANY = Name("our company", "organization")
_TOOL_ENDINGS = tuple(TOOL_ENDINGS)
_MODEL_NUMBER = re.compile(r"(?<=[\u3400-\u9fff])[a-z][a-z0-9 \-]{2,}$")
_GENERIC = ("车", "车子", "汽车", "手机", "电脑", "相机", "房子")
_DISTINCTIVE = frozenset({"company", "school", "vehicle", "device"})


@dataclass(slots=True, eq=False)
class Draft:
    """A statement that later clauses may still date, correct or take back."""

    clause: Clause
    subject: Name
    relation: str
    object: Name | str | None
    kind: ClaimKind = "holds"
    start: Window | None = None
    end: Window | None = None
    past: bool = False
    alongside: bool = False
    replaces: Name | str | None = None
    switches: bool = False
    corrects: bool = False
    cancels: bool = False
    category: str | None = None
    reason: str | None = None
    length: relativedelta | None = None
    position: int = 0
    """Where in the clause its object is."""
    quoted_to: int = 0
    loose: bool = False
    implied: bool = False
    """Its object was not named, but taken from what was known."""
    counted: bool = False
    """Its start was counted back from now by its length, which is right only if it still holds."""

    @property
    def generic(self) -> bool:
        """Whether its object is only a sort of thing, such as 猫 or 车."""
        text = text_of(self.object)
        return "animal" in KINDS.get(text, ()) or text in _GENERIC

    def statement(self) -> Statement:
        start, end = self.clause.span
        return Statement(
            self.subject,
            self.relation,
            self.object,
            (start, max(end, self.quoted_to)),
            self.kind,
            self.start,
            self.end,
            self.past,
            self.alongside,
            self.replaces,
            self.switches,
            self.corrects,
            self.cancels,
            self.category,
            self.reason,
        )


def text_of(value: Name | str | None) -> str:
    return fold(value.text if isinstance(value, Name) else value or "")


def same(one: Name | str | None, other: Name | str | None) -> bool:
    if isinstance(one, Name) and isinstance(other, Name) and one.id and other.id:
        return one.id == other.id
    return text_of(one) == text_of(other)


def _category_by_ending(name: str) -> str | None:
    """讯飞输入法 is an input method, whoever 讯飞 may be."""
    if not name.endswith(_TOOL_ENDINGS):
        return None
    ending = next(ending for ending in _TOOL_ENDINGS if name.endswith(ending))
    return TOOL_ENDINGS[ending] if 2 <= len(name) - len(ending) <= 6 else None


@lru_cache(maxsize=4096)
def short_forms(name: Name) -> list[str]:
    """What a name is shortened to: 青禾 for 青禾科技, 浩然 for 孙浩然, 招行 for 招商银行."""
    text = fold(name.text)
    forms = [short for short, full in FULL_NAMES.items() if full == text]
    forms += [FULL_NAMES[text]] if text in FULL_NAMES else []
    if name.type == "person":
        return [text[1:]] if len(text) == 3 and is_han(text[0]) and text[1:] not in KINDS else []
    for sort in ("company", "trade", "school", "club", "project", "place"):
        stem = next((text.removesuffix(end) for end in ENDINGS[sort] if text.endswith(end)), "")
        if len(stem) >= 2 and (stem not in KINDS or KINDS[stem] & {sort, "skill"} or sort == "place"):
            forms.append(stem)
    is_coined = len(text) >= 4 and is_han(text[0]) and text[:2] not in KINDS and text[:2] not in dictionary()
    if name.type in ("organization", "tool") and is_coined:
        forms.append(text[:2])
    forms += [text.removesuffix(end) for end in _TOOL_ENDINGS if text.endswith(end) and name.type == "tool"]
    if name.type == "organization" and len(text) >= 5 and text[-1] in "队团社":  # 夕阳红舞蹈队
        forms.append(text[-3:])
    forms += _MODEL_NUMBER.findall(text)
    parts = [part for size in range(2, min(len(text), 6)) for part in (text[:size], text[-size:])]
    forms += [part for part in parts if not _DISTINCTIVE.isdisjoint(KINDS.get(part, ()))]
    return forms + [part for part in parts if name.type == "place" and "city" in KINDS.get(part, ())]


@dataclass(eq=False)
class Scene:
    message: Message
    context: Context
    ontology: Ontology
    clauses: list[Clause] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    aliases: list[Alias] = field(default_factory=list)
    named: list[Name] = field(default_factory=list)
    """Everybody and everything that the message has named so far, in order."""
    subjects: list[Name] = field(default_factory=list)
    sexes: dict[str, str] = field(default_factory=dict)
    local_names: dict[str, Name] = field(default_factory=dict)
    _facts: dict[tuple[Name | None, Name | None], list[Known]] = field(default_factory=dict)

    @cached_property
    def speaker(self) -> Name:
        return self.context.speaker

    @cached_property
    def text(self) -> str:
        return ",".join(clause.text for clause in self.clauses)

    def category(self, name: str) -> str | None:
        return self.ontology.category(name) or TOOLS.get(fold(name)) or _category_by_ending(name)

    def near(self, clause: Clause, cue: str) -> bool:
        """Whether the cue is in this clause, or in one beside it."""
        index = clause.index
        return any(CUES[cue].search(other.text) for other in self.clauses[max(index - 1, 0) : index + 2])

    def cut(self, clause: Clause) -> None:
        cut_words(clause, self, self.message.time, self._planning)

    @cached_property
    def _planning(self) -> bool:
        return self.says("settled")

    def says(self, cue: str) -> bool:
        return bool(CUES[cue].search(self.text))

    @cached_property
    def earlier_names(self) -> list[Name]:
        """What the recent messages named, latest first."""
        return [name for said in reversed(self.context.recent) for name in self.context.mentioned(said)]

    @cached_property
    def listener(self) -> Name | None:
        others = (said for said in reversed(self.context.recent) if said.speaker != self.message.speaker)
        said = next(others, None)
        return self.person(said.speaker) if said and said.role == "user" else None

    def person(self, text: str) -> Name:
        return self.context.entity(text) or Name(text, "person")

    @cached_property
    def latest(self) -> list[Known]:
        """The facts that a speaker may refer to without naming their subject, last said first."""
        return [*self.facts(None), *self.facts(self.speaker)]

    @cached_property
    def latest_names(self) -> list[Name]:
        sides = (side for fact in self.latest for side in (fact.subject, fact.object))
        return [side for side in sides if isinstance(side, Name)]

    @cached_property
    def _familiar(self) -> dict[str, Name]:
        names = list(dict.fromkeys([*self.earlier_names, *self.latest_names]))[::-1]
        short = {form: name for name in names for form in short_forms(name)}
        return short | {fold(name.text): name for name in names}

    def known(self, text: str) -> Name | None:
        """The entity that folded text names, in full or in short."""
        return self.local_names.get(text) or self._familiar.get(text) or self.context.entity(text)

    def familiar_at(self, text: str, start: int, limit: int) -> tuple[int, Name] | None:
        """The longest name here of those lately spoken of, and where it ends."""
        for form in sorted(self._forms[text[start]], key=len, reverse=True):
            end = start + len(form)
            if len(form) > 1 and text.startswith(form, start, limit) and not inside_latin_word(text, end):
                return end, self.local_names.get(form) or self._familiar[form]
        return None

    @cached_property
    def _forms(self) -> dict[str, set[str]]:
        forms = defaultdict(set)
        for form in self._familiar:
            forms[form[:1]].add(form)
        return forms

    def stored(self, text: str) -> Name | None:
        return self.context.entity(text)

    def call(self, name: Name, text: str) -> None:
        self.local_names[fold(text)] = name
        self._forms[fold(text)[:1]].add(fold(text))

    def remember(self, name: Name, *other_names: str) -> None:
        self.named.append(name)
        for text in (*short_forms(name), name.text, *other_names):
            self.call(name, text)

    def facts(
        self, subject: Name | None, relation: str | None = None, object: Name | None = None
    ) -> list[Known]:
        if (subject, object) not in self._facts:
            sides = [
                name if name is None or name.id else self.context.entity(name.text)
                for name in (subject, object)
            ]
            unknown = (subject and not sides[0]) or (object and not sides[1])
            found = [] if unknown else self.context.facts(sides[0], None, sides[1])
            self._facts[subject, object] = [fact for fact in found if fact.relation != "did"]
        return [fact for fact in self._facts[subject, object] if relation in (None, fact.relation)]

    def current(self, subject: Name, relation: str) -> list[Name | str]:
        """The values that hold, those of this message first."""
        said = [
            draft.object
            for draft in reversed(self.drafts)
            if draft.relation == relation
            and same(draft.subject, subject)
            and draft.kind in ("holds", "starts")
            if draft.object and not draft.past
        ]
        return said + self.held(subject, relation)

    def held(self, subject: Name, relation: str) -> list[Name | str]:
        """The values that held before this message."""
        return [fact.object for fact in self.facts(subject, relation) if fact.holds]

    def fact_of(self, draft: Draft) -> Known | None:
        """What was known of the very fact that a claim is about."""
        facts = self.facts(draft.subject, draft.relation)
        return next((fact for fact in facts if same(fact.object, draft.object)), None)

    def current_name(self, subject: Name, relation: str) -> Name | None:
        return next((value for value in self.current(subject, relation) if isinstance(value, Name)), None)

    def employer(self) -> Name:
        return self.current_name(self.speaker, "works_at") or OUR_COMPANY

    def project(self) -> Name:
        named = self.last_named("project") or self.current_name(self.speaker, "works_on")
        users = (fact.subject for fact in self.latest if fact.subject.type == "project")
        return named or next(users, PROJECT)

    def last_named(self, *types: str) -> Name | None:
        names = (*reversed(self.subjects), *reversed(self.named), *self.earlier_names)
        return next((name for name in names if name.type in types), None)

    def add(self, draft: Draft) -> Draft:
        if isinstance(draft.object, Name):
            self.remember(draft.object)
        self.drafts.append(draft)
        return draft

    def vary(self, draft: Draft, relation: str, value: Name | str | None) -> Draft:
        """Add a claim like this one, with the same dates, about another relation."""
        return self.add(replace(draft, relation=relation, object=value, replaces=None, category=None))

    def drafts_of(self, clause: Clause) -> list[Draft]:
        return [draft for draft in self.drafts if draft.clause is clause]

    def before(self, clause: Clause) -> Clause | None:
        index = clause.index
        return self.clauses[index - 1] if index else None

    def is_future(self, window: Window | None) -> bool:
        return window is not None and window.start > self.message.time


Reread = Callable[[Message], Scene]
"""Reads an earlier message as though its questions were statements to this speaker."""
