"""Gather the few excerpts that the reader sees for a question."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import numpy as np

from graphmem.model.names import is_entity
from graphmem.model.records import FactRow, MessageRow
from graphmem.model.sentences import fact_sentence
from graphmem.providers.reader.pages import FACT, Excerpt
from graphmem.queries.ask.question import Question
from graphmem.queries.context.fact_lines import sources
from graphmem.queries.search.excerpts import EXCERPT, best_sentence, sentence_spans
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.search.terms import terms
from graphmem.queries.statements.index import Quote
from graphmem.queries.statements.recall import HITS, recall
from graphmem.queries.statements.relevance import Needs

STATEMENTS, MESSAGES, FACTS = 4, 2, 3
LEAST_NEEDED = 0.03
WHOLE_BYTES = 480


class Source(NamedTuple):
    excerpt: Excerpt
    record: MessageRow | FactRow
    start: int = 0
    """Of the excerpt in its message."""

    @property
    def is_message(self) -> bool:
        return isinstance(self.record, MessageRow)


def gather(searcher: Searcher, question: Question, at: datetime) -> tuple[list[Source], Needs | None]:
    """The best first. Facts count if they came through the API: for the others, their messages say more."""
    ranking = searcher.rank(question.text, ("fact", "message"), HITS, at, question.present)
    needs = recall(searcher, question.text, "question", ranking.messages, now=question.present)
    spans: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for quote in _best_threads(needs) if needs else ():
        spans[quote.message.id].append((quote.start, quote.end))
    for hit in ranking.messages[: MESSAGES if needs else STATEMENTS + MESSAGES]:
        spans.setdefault(hit.id, [])
    related = [row for _, row in ranking.facts if _may_answer(row, question)]
    said, rows = searcher.read(
        lambda reader: (sources(reader, related), reader.find(MessageRow, *({"id": one} for one in spans)))
    )
    found = [
        Source(
            Excerpt(FACT, fact_sentence(row, searcher.ontology)[:EXCERPT], min(row.valid_from or at, at)), row
        )
        for row in [row for row in related if said[row.id] is None][:FACTS]
    ]
    for row in sorted(rows, key=lambda row: list(spans).index(row.id)):
        start, end = _stretch(row.text, spans[row.id] or [best_sentence(row.text, terms(question.text))])
        found.append(Source(Excerpt(row.speaker, row.text[start:end], row.time), row, start))
    return found, needs


def _may_answer(row: FactRow, question: Question) -> bool:
    """It is about someone named, in a relation for which the question's words were not known beforehand."""
    owners = {one for named in question.names if named.owner for one in named.ids}
    if row.subject_id in owners and is_entity(row.object_id) and row.relation.partition("_")[0].endswith("s"):
        return False  # a verb: whom Maya mentors is not Maya's mentor
    named = {one for named in question.names for one in named.ids}
    is_known = any(row.relation in wording.relations for wording in question.language.wordings)
    return not is_known and not named.isdisjoint((row.subject_id, row.object_id))


def _best_threads(needs: Needs) -> list[Quote]:
    """Each with whatever may have changed it since."""
    places: list[int] = []
    for rank, place in enumerate(np.argsort(-needs.needed, kind="stable")[:STATEMENTS].tolist()):
        waiting = [place] if not rank or needs.needed[place] >= LEAST_NEEDED else []
        while waiting:
            if (one := waiting.pop()) not in places:
                places.append(one)
                waiting += needs.changers(one)
    return [
        quote for place in places for quote in (needs.pool.quotes[place], needs.pool.replies[place]) if quote
    ]


def _stretch(text: str, spans: list[tuple[int, int]]) -> tuple[int, int]:
    """A short message whole; of a long one, the sentences of the first span, and what fits around them."""
    sentences = sentence_spans(text)
    start, end = spans[0]
    own = [span for span in sentences if span[0] < end and start < span[1]]
    for near in [*own, *spans[1:], *sorted(sentences, key=lambda span: abs(span[0] - spans[0][0]))]:
        low, high = min(start, near[0]), max(end, near[1])
        if high - low <= WHOLE_BYTES and len(text[low:high].encode()) <= WHOLE_BYTES:
            start, end = low, high
    return start, min(end, start + WHOLE_BYTES)
