"""Vectors for a batch of facts, for which embedding each sentence would take ten times as long as storing."""

import re
from collections.abc import Iterable

from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.model.ontology import Ontology
from graphmem.model.records import FactRow, Vector
from graphmem.model.sentences import fact_sentence
from graphmem.model.values import Fact
from graphmem.providers.embedding import pack

FEWEST = 32
"""Fewer facts than this are embedded whole."""


class BatchIndexer(Indexer):
    """A local model's vector is a mean over words, so a sentence's is close to the sum of its parts'.

    A table repeats its subjects and what it says of them, and each is embedded once.
    """

    def fact_vectors(self, facts: Iterable[Fact | FactRow], ontology: Ontology) -> list[Vector]:
        facts = list(facts)
        if not (self.embedder and self.is_local and len(facts) >= FEWEST):
            return super().fact_vectors(facts, ontology)
        parts = {fact.id: (fact.subject, _predicate(fact, ontology)) for fact in facts}
        texts = sorted({text for pair in parts.values() for text in pair})
        matrices = self.embedder.embed(texts, together=True)
        if matrices is None:
            return []
        vectors = dict(zip(texts, matrices, strict=True))
        return [
            Vector("fact", owner, pack(vectors[subject] + vectors[predicate]))
            for owner, (subject, predicate) in parts.items()
        ]


def _predicate(fact: Fact | FactRow, ontology: Ontology) -> str:
    """The sentence without its subject. To the model one number is much like another; keywords find each."""
    text = fact_sentence(fact, ontology).removeprefix(fact.subject).strip()
    return text if fact.value_type in (None, "text") else re.sub(r"\d+", "1", text)
