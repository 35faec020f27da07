"""Mending and tidying: merges, splits and consolidation."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from graphmem.ingest.entities import merging, splitting
from graphmem.ingest.facts.storing import Difference
from graphmem.ingest.maintenance.consolidation import Consolidation
from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.memory.core import Core
from graphmem.model.arguments import message_ids
from graphmem.model.values import Report
from graphmem.stores import Writer

if TYPE_CHECKING:
    from graphmem.ingest.maintenance.consolidation.running import Consolidator


class Upkeep(Core):
    def merge(self, entity: str, into: str) -> Report:
        """Join two entities that are one. `into` keeps its name and id, and gains the other's."""
        return self._regroup(lambda writer: merging.merge_named(writer, self._ontology, entity, into))

    def split(self, entity: str, name: str, *, messages: str | Iterable[str] | None = None) -> Report:
        """Move what some `messages` say of an entity to the one called `name`, which is made if it is new.

        Without `messages`, `name` is one of the entity's names: what was said under it leaves, and a merge
        that brought it is undone.
        """
        ids = None if messages is None else message_ids(messages)
        return self._regroup(lambda writer: splitting.split(writer, self._ontology, entity, name, ids))

    def consolidate(
        self, *, dry_run: bool = False, budget: int = 0, everything: bool = False
    ) -> Consolidation:
        """Merge clear duplicates, and list doubtful ones and conflicts, in what is new or in `everything`.

        With an LLM, it spends up to `budget` tokens on observations about people. A dry run spends none.
        """
        return self._consolidator().run(dry_run=dry_run, budget=budget, everything=everything)

    def undo_consolidation(self) -> Report:
        """Take back the merges and observations of the last run that made any and is not undone."""
        return self._consolidator().undo()

    def _consolidator(self) -> "Consolidator":
        from graphmem.ingest.maintenance.consolidation.running import Consolidator

        return Consolidator(self._store, self._scope, self._settings)

    def _regroup(self, work: Callable[[Writer], Difference]) -> Report:
        difference = self._write(work)
        added = (entry.row for entry in difference.added)
        Indexer(self._settings.embedder).index_facts(self._store, self._scope, self._ontology, added)
        return difference.report()
