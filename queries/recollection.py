"""Choose what goes into a context block, and in which words."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, zip_longest

from graphmem import times
from graphmem.names import fold
from graphmem.ontology import Ontology
from graphmem.queries.context import Block, Line
from graphmem.queries.search.hits import Hit, period_text
from graphmem.queries.search.outdated import is_over
from graphmem.queries.search.ranking import Ranked
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.search.terms import terms
from graphmem.records import AliasRow, Claim, FactRow, MessageRow, Support
from graphmem.sentences import fact_sentence
from graphmem.stores.base import Range, Reader

FACTS_WITH_QUOTES = 3
EXCERPT = 360
RELATIVE_FLOOR = 0.6
"""What scores less than this share of the best hit is not worth its tokens."""

_SENTENCE_START = re.compile(r"(?<=[.!?]\s)|(?<=[。！？\n])")


def recollect(searcher: Searcher, query: str, block: Block, now: datetime | None) -> None:
    """Standing facts come first, from the store alone, so that a short deadline still has them."""
    moment, ontology = now or times.now(), searcher.ontology
    read = searcher.store.read
    standing = read(searcher.scope, lambda reader: _standing(reader, ontology, moment))
    block.fill("standing", standing, 0.5)
    if query.strip():
        limit = min(max(block.budget // 50, 10), 100)
        ranking = searcher.rank(query, ("fact", "message"), limit, moment, now)
        worthy = {ranked.id for ranked in _worthy([ranked for ranked, _ in ranking.facts])}
        rows = [row for _, row in ranking.facts if row.id in worthy]

        def details(reader: Reader) -> tuple[list[Line], list[Hit]]:
            quoted = _latest_evidence(reader, rows[:FACTS_WITH_QUOTES])
            mixed = filter(None, chain.from_iterable(zip_longest(_worthy(ranking.messages), quoted)))
            said = list({ranked.id: ranked for ranked in mixed}.values())
            return _fact_lines(reader, ontology, rows), searcher.message_hits(reader, said, moment)

        facts, hits = read(searcher.scope, details)
        block.fill("facts", facts, 0.5)
        block.fill("messages", _message_lines(hits, query))
        block.fill("facts", facts)
    block.fill("standing", standing)


def _worthy(found: list[Ranked]) -> list[Ranked]:
    """A reply or a root cause may share nothing with the query, so a close follower of a real match stays."""
    best = next((ranked.score for ranked in found if ranked.related), None)
    return [] if best is None else [ranked for ranked in found if ranked.score >= RELATIVE_FLOOR * best]


def _standing(reader: Reader, ontology: Ontology, moment: datetime) -> list[Line]:
    recent = reader.page(MessageRow, Range("position", limit=30, descending=True))
    user = next((row.speaker for row in recent if row.role == "user"), "user")
    groups = []
    for name in ("the project", user):
        aliases = reader.find(AliasRow, {"folded": fold(name)})
        rows = [
            row
            for row in reader.find(FactRow, *({"subject_id": alias.entity_id} for alias in aliases))
            if not ontology.relation(row.relation).event
            and not is_over(row, ontology, moment)
            and (row.valid_from or moment) <= moment
        ]
        groups.append(sorted(rows, key=lambda row: (not ontology.relation(row.relation).one, row.id))[:50])
    return _fact_lines(reader, ontology, list(filter(None, chain.from_iterable(zip_longest(*groups)))))


def _fact_lines(reader: Reader, ontology: Ontology, rows: list[FactRow]) -> list[Line]:
    """Each with its dates, and with the value that ended as it began."""
    slots = ({"subject_id": row.subject_id, "relation": row.relation} for row in rows if row.valid_from)
    replaced = {
        (other.subject_id, other.relation, other.valid_to): other.object
        for other in sorted(reader.find(FactRow, *slots), key=lambda other: other.id)
        if other.status == "ended" and other.valid_to and not ontology.relation(other.relation).event
    }
    lines = []
    for row in rows:
        before = replaced.get((row.subject_id, row.relation, row.valid_from)) if row.valid_from else None
        remarks = period_text(row, ontology) + (f"; replaced {before}" if before else "")
        remarks += "; inferred" if row.inferred else ""
        lines.append(Line(row.id, f"{_excerpt(fact_sentence(row, ontology), set())} ({remarks})"))
    return lines


def _latest_evidence(reader: Reader, rows: list[FactRow]) -> list[Ranked]:
    edges = (
        {
            "subject_id": row.subject_id,
            "relation": row.relation,
            "object_id": row.object_id,
            "fact_id": row.id,
        }
        for row in rows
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
