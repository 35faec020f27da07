"""Write a message's findings down as statements."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graphmem.ingest.extractors.base import Context, Name, Reading, Statement
from graphmem.ingest.extractors.local import heads
from graphmem.ingest.extractors.local.dating import Dates, date_all, timings
from graphmem.ingest.extractors.local.findings import WORTH_KEEPING, Finding
from graphmem.ingest.extractors.local.language import Words
from graphmem.ingest.extractors.local.naming import Namer
from graphmem.ingest.extractors.local.passages import sentences
from graphmem.ingest.extractors.local.reconciling import distinct, paired
from graphmem.model.ontology import Ontology
from graphmem.model.values import Message

_VALUED = (*heads.CLAUSE_RELATIONS, *heads.KEYED_RELATIONS, "age")
_STOPS = " \n.!。！"
Edge = tuple[Name, str, Name | str | None]


def reading(
    message: Message,
    context: Context,
    ontology: Ontology,
    words: Words,
    named: Sequence[Name],
    findings: Sequence[Finding],
) -> Reading:
    findings = distinct(findings)
    namer = Namer(context, words, named, findings)
    statements: list[Statement] = []
    claims = [finding for finding in findings if finding.candidate.relation != "called"]
    for finding, dates in zip(claims, date_all(claims, message), strict=True):
        if edge := _edge(finding, namer, ontology, words):
            statements += _statements(finding, edge, dates, message, ontology, words)
    return Reading(paired(statements), namer.mentions(message.text), namer.aliases())


def _edge(finding: Finding, namer: Namer, ontology: Ontology, words: Words) -> Edge | None:
    one = finding.candidate
    relation = ontology.relation(heads.REVERSED.get(one.relation, one.relation))
    if one.relation in heads.REVERSED:
        target = namer.name(one.subject, relation.object)
        return (namer.subject(one.object, relation.subject), relation.name, target) if one.object else None
    subject = namer.subject(one.subject, relation.subject)
    if one.object is None:
        return None if one.relation in _VALUED else (subject, relation.name, None)
    if one.relation not in _VALUED:
        name = namer.former if finding.verdict.kind in ("ends", "never") else namer.name
        target = name(one.object, relation.object)
        return subject, relation.name, replace(target, type=target.type or "thing")
    if one.relation not in heads.KEYED_RELATIONS:
        return subject, relation.name, one.object.text
    return (
        (subject, *_attribute(one.relation, one.key.text.lower(), one.object.text, words))
        if one.key
        else None
    )


def _attribute(relation: str, key: str, value: str, words: Words) -> tuple[str, str]:
    if relation == "count":
        return f"{words.singular(key)} count", str(words.numbers.get(value.lower(), value))
    return f"{key} version" if relation == "version" else words.attributes.get(key, key), value


def _statements(
    finding: Finding, edge: Edge, dates: Dates, message: Message, ontology: Ontology, words: Words
) -> Iterator[Statement]:
    verdict, relation = finding.verdict, ontology.relation(edge[1])
    low, high = _quote(finding)
    reason = re.search(words.reason, message.text[low:high])
    flags = verdict.flags if verdict.kind in ("holds", "starts", "past") else frozenset()
    for timing in timings(verdict.kind, dates, message.time, event=relation.event):
        # Undated, a plan would take effect today.
        planned = "future" in verdict.flags and verdict.kind in ("starts", "ends")
        doubtful = planned and not (dates.start or dates.end)
        yield Statement(
            *edge,
            span=(low, high),
            kind=timing.kind,
            start=timing.start,
            end=timing.end,
            past=timing.past,
            alongside="alongside" in flags,
            switches="switches" in flags,
            corrects="corrects" in verdict.flags and timing.kind != "never",
            cancels=verdict.kind == "cancels",
            reason=(reason[1].strip() or None) if reason else None,
            confidence=WORTH_KEEPING if doubtful else verdict.confidence,
            level=verdict.level if relation.one else None,
        )


def _quote(finding: Finding) -> tuple[int, int]:
    """The sentence that has the object. If none has it, the whole passage says it."""
    window, (low, high) = finding.tagger.window, finding.place
    first, last = window.characters(window.bounds[-1])
    around = [(a, b) for a, b in sentences(window.parts[-1].text) if a < high and low < b and low < high]
    if around:
        first, last = max(first, around[0][0]), min(last, around[-1][1])
    return first, first + (len(window.parts[-1].text[first:last].rstrip(_STOPS)) or last - first)
