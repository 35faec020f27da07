"""Vectors for a batch of facts, for which embedding each sentence would take ten times as long as storing."""

from collections.abc import Iterable

from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.model.ontology import Ontology
from graphmem.model.records import FactRow, Vector
from graphmem.model.values import Fact
from graphmem.providers.embedding import pack

FEWEST = 32
"""Fewer facts than this are embedded whole."""


class BatchIndexer(Indexer):
    """A local model's vector is a mean over words, so a sentence's is close to the sum of its parts'.

    A table repeats its subjects, relations and values, and each is embedded once.
    """

    def fact_vectors(self, facts: Iterable[Fact | FactRow], ontology: Ontology) -> list[Vector]:
        facts = list(facts)
        if not (self.embedder and self.is_local and len(facts) >= FEWEST):
            return super().fact_vectors(facts, ontology)
        parts = {fact.id: _parts(fact) for fact in facts}
        texts = sorted({text for own in parts.values() for text in own})
        matrices = self.embedder.embed(texts, together=True)
        if matrices is None:
            return []
        vectors = {text: matrix[:1] for text, matrix in zip(texts, matrices, strict=True)}
        return [
            Vector("fact", owner, pack(sum((vectors[text] for text in rest), vectors[first])))
            for owner, (first, *rest) in parts.items()
        ]


def _parts(fact: Fact | FactRow) -> list[str]:
    """Numbers and dates mean little to the model, and keywords find them."""
    words = [fact.object] if fact.value_type in (None, "text") else []
    return [fact.subject, fact.relation.replace("_", " "), *words]
