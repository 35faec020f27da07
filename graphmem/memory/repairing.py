"""Checking and mending a scope."""

from graphmem.ingest.maintenance import repair
from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.memory.core import Core
from graphmem.model.values import Report


class Repairing(Core):
    def check(self) -> list[str]:
        """List broken references, overlapping versions, and facts that differ from a fresh resolve."""
        return repair.check(self._store, self._scope, self._ontology)

    def rebuild(self) -> Report:
        """Mend what `check` finds. Run it also after changing the ontology."""
        return repair.rebuild(self._store, self._scope, self._ontology, Indexer(self._settings.embedder))
