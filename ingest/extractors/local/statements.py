"""Turn a message's findings into statements about named things."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphmem.ingest.extractors.base import PROJECT, Alias, Context, Name, Reading, Statement
from graphmem.ingest.extractors.local import heads
from graphmem.ingest.extractors.local.dating import Dates, date_all
from graphmem.ingest.extractors.local.findings import WORTH_KEEPING, Finding, Named
from graphmem.ingest.extractors.local.language import Words
from graphmem.ingest.extractors.local.passages import sentences
from graphmem.ingest.extractors.local.tagger import Span
from graphmem.model.names import fold
from graphmem.model.ontology import Ontology
from graphmem.model.records import SURE, ClaimKind
from graphmem.model.times import Window
from graphmem.model.values import Message

_REVERSED = {"child_of": "parent_of", "manages": "reports_to", "supplier_of": "customer_of"}
_QUALIFIERS = {
    "sibling_of": "sibling",
    "parent_of": "child",
    "child_of": "parent",
    "friend_of": "friend",
    "partner_of": "friend",  # so that a friend who becomes a partner is one person
    "reports_to": "work",
}
_KINDS: dict[str, ClaimKind] = {
    "holds": "holds",
    "starts": "starts",
    "past": "holds",
    "ends": "ends",
    "never": "never",
    "cancels": "never",
}
_NAMELESS_SPEAKER = re.compile(r"user|human|me|you|speaker ?\w?|我|用户")


class Writer:
    """Of one message. It looks names up, and never facts."""

    def __init__(
        self, message: Message, context: Context, ontology: Ontology, words: Words, names: Sequence[Named]
    ) -> None:
        self._message, self._context, self._ontology, self._words = message, context, ontology, words
        self._named = [Name(message.text[slice(*one.span)], one.type) for one in names]
        self._types = {fold(name.text): name.type for name in self._named}
        self._qualifiers: dict[str, str] = {}

    def reading(self, findings: Sequence[Finding]) -> Reading:
        findings = sorted(_distinct(findings), key=_place)
        sure = [finding for finding in findings if finding.verdict.confidence >= SURE]
        self._qualifiers = dict(filter(None, map(self._qualifier, sure)))
        claims = [finding for finding in findings if finding.candidate.relation != "called"]
        statements = map(self._statement, claims, date_all(claims, self._message))
        return Reading(
            statements=_paired([one for one in statements if one]),
            mentions=[(self._context.entity(name.text) and Name(name.text)) or name for name in self._named],
            aliases=[alias for finding in sure if (alias := self._alias(finding))],
        )

    def _qualifier(self, finding: Finding) -> tuple[str, str] | None:
        one = finding.candidate
        qualifier = _QUALIFIERS.get(one.relation) if one.subject == "I" else None
        if one.relation == "called" and isinstance(one.subject, Span) and one.subject.relative:
            qualifier = self._words.role(one.subject.text)[1]
        return (fold(one.object.text), qualifier) if qualifier and one.object else None

    def _alias(self, finding: Finding) -> Alias | None:
        one, verdict = finding.candidate, finding.verdict
        if one.object is None or one.object.relative or verdict.kind not in ("holds", "starts"):
            return None
        if one.relation == "works_at" and one.subject == "I" and not (verdict.flags or verdict.level):
            return Alias(self._name(one.object, "organization"), self._name("company").text, role=True)
        if one.relation != "called":
            return None
        called = self._name(one.subject)
        if one.subject == "company" or (isinstance(one.subject, Span) and one.subject.relative):
            return Alias(self._name(one.object, called.type), called.text, role=True)
        nameless = one.subject == "project" or bool(_NAMELESS_SPEAKER.fullmatch(fold(called.text)))
        return Alias(called, one.object.text, preferred=nameless)

    def _name(self, part: Span | str, kind: str | None = None) -> Name:
        speaker, words = self._context.speaker, self._words
        if isinstance(part, str):
            company = Name(words.possessive.format(owner=speaker.text, noun=words.company), "organization")
            return {"I": speaker, "project": PROJECT, "company": company}[part]
        if part.relative:
            noun, qualifier = words.role(part.text)
            text = words.possessive.format(owner=speaker.text, noun=noun)
            return Name(text, "animal" if qualifier == "pet" else "person")
        qualifier = self._qualifiers.get(fold(part.text))
        if qualifier and kind in (None, "person", "animal"):
            return Name(part.text, "animal" if qualifier == "pet" else "person", qualifier)
        return Name(part.text, kind or self._types.get(fold(part.text)))

    def _ends(self, finding: Finding) -> tuple[Name, str, Name | str | None] | None:
        one = finding.candidate
        relation = self._ontology.relation(_REVERSED.get(one.relation, one.relation))
        if one.relation in _REVERSED:
            if one.object is None:
                return None
            return (
                self._name(one.object, relation.subject),
                relation.name,
                self._name(one.subject, relation.object),
            )
        subject = self._name(one.subject, relation.subject)
        if one.relation in (*heads.CLAUSE_RELATIONS, *heads.KEYED_RELATIONS, "age"):
            name, value = self._attribute(finding), one.object and one.object.text
            counted = one.relation == "count" and value and self._words.numbers.get(value.lower())
            return (subject, name, str(counted) if counted else value) if name else None
        target = one.object and self._name(one.object, relation.object)
        return subject, relation.name, target and replace(target, type=target.type or "thing")

    def _attribute(self, finding: Finding) -> str | None:
        relation, key = finding.candidate.relation, finding.candidate.key
        if relation not in heads.KEYED_RELATIONS:
            return relation
        if key is None:
            return None
        name = key.text.lower()
        if relation == "attribute":
            return self._words.attributes.get(name, name)
        return f"{re.sub(self._words.plural, '', name) if relation == 'count' else name} {relation}"

    def _statement(self, finding: Finding, dates: Dates) -> Statement | None:
        verdict, ends = finding.verdict, self._ends(finding)
        if ends is None:
            return None
        if self._ontology.relation(ends[1]).event:
            day = dates.start or dates.end
            timing = day and _Timing("holds", day, dates.end or day)
        else:
            timing = _timing(verdict.kind, dates)
        if not timing:
            return None
        # Undated, a plan would take effect today.
        doubtful = "future" in verdict.flags and timing.kind != "never" and not (timing.start or timing.end)
        low, high = self._quote(finding)
        reason = re.search(self._words.reason, self._message.text[low:high])
        asserts = verdict.kind in ("holds", "starts", "past")
        return Statement(
            *ends,
            span=(low, high),
            kind=timing.kind,
            start=timing.start,
            end=timing.end,
            past=timing.past,
            alongside=asserts and "alongside" in verdict.flags,
            switches=asserts and "switches" in verdict.flags,
            corrects=verdict.kind not in ("never", "cancels") and "corrects" in verdict.flags,
            cancels=verdict.kind == "cancels",
            reason=reason[1].strip() or None if reason else None,
            confidence=WORTH_KEEPING if doubtful else verdict.confidence,
            level=verdict.level if self._ontology.relation(ends[1]).one else None,
        )

    def _quote(self, finding: Finding) -> tuple[int, int]:
        """The sentence that has the object. If none has it, the whole passage says it."""
        window, anchor = finding.tagger.window, finding.candidate.anchor
        first, last = window.characters(window.bounds[-1])
        if anchor[0] == window.bounds[-1][0]:
            return first, last
        low, high = window.characters(anchor)
        around = [(a, b) for a, b in sentences(window.parts[-1].text) if a < high and low < b]
        return max(first, around[0][0]), min(last, around[-1][1])


class _Timing(NamedTuple):
    kind: ClaimKind
    start: Window | None = None
    end: Window | None = None
    past: bool = False


def _timing(kind: str, dates: Dates) -> _Timing:
    start, end = dates.start, dates.end
    if start and end and end.end <= start.start:
        start = None
    if kind == "cancels":
        return _Timing("never")
    if kind == "past":
        return _Timing("holds", start, end, past=not start) if end else _Timing("holds", past=True)
    if kind == "ends" and start and end:
        return _Timing("holds", start, end)
    if kind == "starts" and dates.unreadable and not start:  # it began at some time, and not now
        return _Timing("holds", None, end)
    return _Timing(_KINDS[kind], start, end)


def _place(finding: Finding) -> tuple[int, int]:
    return finding.tagger.window.characters(finding.candidate.anchor)


def _distinct(findings: Sequence[Finding]) -> Iterator[Finding]:
    """The surest of those that say the same. An unsure one also gives way to any surer one about its words."""
    said, places = set(), set()
    for finding in sorted(findings, key=lambda finding: -finding.verdict.confidence):
        one = finding.candidate
        key = (
            *(
                fold(part.text) if isinstance(part, Span) else part
                for part in (one.subject, one.object, one.key)
            ),
            one.relation,
            finding.verdict.kind,
        )
        if key not in said and (finding.verdict.confidence >= SURE or _place(finding) not in places):
            yield finding
        said.add(key)
        places.add(_place(finding))


def _paired(statements: list[Statement]) -> list[Statement]:
    """Join "from X to Y", and "Y, not X", into one statement that names what it replaces."""
    groups: dict[tuple[Name, str], list[Statement]] = {}
    for one in statements:
        if (one.confidence or 0) >= SURE:
            groups.setdefault((one.subject, one.relation), []).append(one)
    for group in groups.values():
        old = [one for one in group if one.kind in ("ends", "never") and not one.cancels]
        new = [one for one in group if one.kind == "starts" or (one.corrects and one.kind == "holds")]
        if len(old) == len(new) == 1 and (both := _joined(old[0], new[0])):
            statements = [both if one is new[0] else one for one in statements if one is not old[0]]
    return statements


def _joined(old: Statement, new: Statement) -> Statement | None:
    if old.object in (None, new.object) or new.corrects != (old.kind == "never"):
        return None
    if old.end and new.start != old.end and (new.start or old.span != new.span):
        return None
    span = min(old.span[0], new.span[0]), max(old.span[1], new.span[1])
    start, reason = new.start or old.end, new.reason or old.reason
    return replace(new, replaces=old.object, switches=False, span=span, start=start, reason=reason)
