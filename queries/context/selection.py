"""Choose what goes into a context block, and in which words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import zip_longest
from typing import TypeVar

from graphmem.model import times
from graphmem.model.notes import DEFAULT_NOTE
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, FactRow, Support
from graphmem.model.sentences import fact_sentence
from graphmem.queries.context.block import Block, Line
from graphmem.queries.context.key_facts import KeyFact
from graphmem.queries.notes import notes
from graphmem.queries.search.hits import Hit, period_text
from graphmem.queries.search.ranking import Ranked
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.search.terms import terms
from graphmem.resolver import Pattern
from graphmem.stores.base import Reader

T = TypeVar("T")

FACTS_WITH_QUOTES = 3
EXCERPT = 360
SHORTEST_LINE = 8  # tokens
# What scores less than this share of the best hit is not worth its tokens.
MESSAGE_FLOOR = 0.6
FACT_FLOOR = 0.75

_TASTES = ("likes", "dislikes")  # too many, and too slight, to look up what each replaced
_SENTENCE_START = re.compile(r"(?<=[.!?]\s)|(?<=[。！？\n])")


def fill_block(
    searcher: Searcher, query: str, block: Block, given: times.Time | None, speaker: str | None
) -> None:
    """The profile comes first, from the store alone, so that a short deadline still has it."""
    now = times.present(given, searcher.zone)
    moment, ontology = now or times.now(), searcher.ontology

    def opening(reader: Reader) -> tuple[list[Line], set[str], list[Line]]:
        ranked = searcher.key_facts(reader, moment, speaker)
        rows = _balanced(ranked)[: block.budget // SHORTEST_LINE]
        firm = {row.id for row, is_firm in ranked if is_firm}
        replaced = _replaced(reader, ontology, [row for row in rows if row.relation not in _TASTES])
        return _fact_lines(ontology, searcher.zone, rows, replaced), firm, _notes(reader)

    profile, firm, noted = searcher.read(opening)
    block.fill("profile", [line for line in profile if line.id in firm], 0.6)
    block.fill("profile", profile, 0.25)
    block.fill("notes", noted, 0.5)
    if query.strip():
        limit = min(max(block.budget // 50, 10), 100)
        ranking = searcher.rank(query, ("fact", "message"), limit, moment, now)
        kept = {ranked.id for ranked in _near_the_best([ranked for ranked, _ in ranking.facts], FACT_FLOOR)}
        rows = [row for _, row in ranking.facts if row.id in kept]

        def details(reader: Reader) -> tuple[list[Line], list[Hit]]:
            quoted = _latest_evidence(reader, rows[:FACTS_WITH_QUOTES])
            mixed = _interleaved(_near_the_best(ranking.messages, MESSAGE_FLOOR), quoted)
            said = list({ranked.id: ranked for ranked in mixed}.values())
            lines = _fact_lines(ontology, searcher.zone, rows, _replaced(reader, ontology, rows))
            return lines, searcher.message_hits(reader, said, moment)

        facts, hits = searcher.read(details)
        block.fill("facts", facts, 0.5)
        block.fill("messages", _message_lines(hits, query))
        block.fill("facts", facts)
    block.fill("notes", noted)
    block.fill("profile", profile)


def _interleaved(*lists: list[T]) -> list[T]:
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]


def _near_the_best(found: list[Ranked], floor: float) -> list[Ranked]:
    """Hits that score at least `floor` times the best real match. They need not match the query."""
    best = next((ranked.score for ranked in found if ranked.related), None)
    return [] if best is None else [ranked for ranked in found if ranked.score >= floor * best]


def _balanced(ranked: list[KeyFact]) -> list[FactRow]:
    """The firm ones first. Subjects take turns, so that a talkative user does not crowd out the project."""
    tiers: dict[bool, dict[str, list[FactRow]]] = {True: defaultdict(list), False: defaultdict(list)}
    for row, firm in ranked:
        tiers[firm][row.subject_id].append(row)
    return [row for by_subject in tiers.values() for row in _interleaved(*by_subject.values())]


def _notes(reader: Reader) -> list[Line]:
    return [
        Line(f"{note.name} {number}", entry if note.name == DEFAULT_NOTE else f"{note.name}: {entry}")
        for note in notes(reader)
        for number, entry in enumerate(note.entries)
    ]


def _fact_lines(
    ontology: Ontology, zone: tzinfo, rows: list[FactRow], replaced: dict[str, str]
) -> list[Line]:
    lines = []
    for row in rows:
        before = replaced.get(row.id)
        remarks = period_text(row, ontology, zone) + (f"; replaced {before}" if before else "")
        remarks += "; inferred" if row.inferred else ""
        lines.append(Line(row.id, f"{_excerpt(fact_sentence(row, ontology), set())} ({remarks})"))
    return lines


def _replaced(reader: Reader, ontology: Ontology, rows: list[FactRow]) -> dict[str, str]:
    """The value that ended as each fact began. Among many values, only if one claim did both."""
    dated = [row for row in rows if row.valid_from and not ontology.relation(row.relation).event]
    successor = _replacing_claims(reader, ontology, dated)
    slots = {(row.subject_id, row.relation) for row in dated if ontology.relation(row.relation).one}
    slots |= {(claim.subject_id, claim.relation) for claim in successor.values()}
    ended: dict[tuple[str, str, datetime | None], list[FactRow]] = defaultdict(list)
    for old in reader.find(FactRow, *(Pattern(subject, name, None).match() for subject, name in slots)):
        if old.status == "ended":
            ended[old.subject_id, old.relation, old.valid_to].append(old)

    def gave_way(old: FactRow, row: FactRow) -> bool:
        ender = successor.get(old.ended_by or "")
        by_its_claim = ender is not None and ender.object_id == row.object_id
        return old.object_id != row.object_id and (ontology.relation(row.relation).one or by_its_claim)

    return {
        row.id: old.object
        for row in dated
        for old in sorted(ended[row.subject_id, row.relation, row.valid_from], key=lambda old: old.id)
        if gave_way(old, row)
    }


def _replacing_claims(reader: Reader, ontology: Ontology, rows: list[FactRow]) -> dict[str, Claim]:
    """By id, the claims that began one of these many-valued facts in place of another."""
    among_many = [row for row in rows if not ontology.relation(row.relation).one]
    edges = (Pattern(row.subject_id, row.relation, row.object_id).match() for row in among_many)
    return {
        claim.id: claim
        for claim in reader.find(Claim, *edges)
        if claim.replaces or claim.switches or (claim.relation, claim.object_id) in ontology.exclusive
    }


def _latest_evidence(reader: Reader, rows: list[FactRow]) -> list[Ranked]:
    edges = (
        Pattern(row.subject_id, row.relation, row.object_id).match() | {"fact_id": row.id} for row in rows
    )
    links = sorted(reader.find(Support, *edges), key=lambda link: (link.recorded_from, link.claim_id))
    latest = {link.fact_id: link.claim_id for link in links}
    said_in = {
        claim.id: claim.message_id for claim in reader.find(Claim, *({"id": key} for key in latest.values()))
    }
    return [Ranked(message, 0, True) for row in rows if (message := said_in.get(latest.get(row.id, "")))]


def _message_lines(hits: list[Hit], query: str) -> Iterator[Line]:
    wanted = terms(query)
    for hit in hits:
        warning = f" [{hit.outdated}]" if hit.outdated else ""
        day = hit.time.date().isoformat() if hit.time else ""
        yield Line(hit.id, f"{day} {hit.speaker}: {_excerpt(hit.text, wanted)}{warning}")


def _excerpt(text: str, wanted: set[str]) -> str:
    """Of a long text, the stretch from the sentence that has most of the wanted terms."""
    if len(text) <= EXCERPT:
        return text
    starts = [0, *(found.start() for found in _SENTENCE_START.finditer(text, 0, 20_000))]
    spans = zip(starts, [*starts[1:], starts[-1] + EXCERPT], strict=True)
    start = max(spans, key=lambda span: len(wanted & terms(text[span[0] : span[1]])))[0]
    end = start + EXCERPT
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
