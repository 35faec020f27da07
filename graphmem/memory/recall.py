"""Search, and context for a prompt."""

from typing import TYPE_CHECKING

from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.memory.core import Core
from graphmem.model.times import Time
from graphmem.providers.embedding import get_embedder
from graphmem.queries.context.block import Context, build_context
from graphmem.queries.search import Hit, Kind

if TYPE_CHECKING:
    from graphmem.queries.search.searcher import Searcher


class Recall(Core):
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        kind: Kind | None = None,
        at: Time | None = None,
        history: bool = False,
        now: Time | None = None,
    ) -> list[Hit]:
        """The messages, facts and entities that match best, or those of one `kind`.

        Facts are those true `at` a time, by default now; `history` lets in all others, marked as outdated.
        Dates in the query count from `now`.
        """
        return self._searcher().search(query, limit=limit, kind=kind, at=at, history=history, now=now)

    def context(
        self,
        query: str = "",
        *,
        budget: int = 1000,
        deadline: float | None = None,
        now: Time | None = None,
        speaker: str | None = None,
    ) -> Context:
        """A fenced block of at most `budget` tokens: standing facts, then what bears on the query.

        After `deadline` seconds it returns what it has, marked as partial. `speaker` is the user
        whose standing facts it opens with, by default the one who spoke last.
        """
        return build_context(
            self._searcher, query, budget=budget, deadline=deadline, now=now, speaker=speaker
        )

    def reindex(self, *, everything: bool = False) -> int:
        """Embed whatever has no vector by this memory's embedder, or `everything`. Returns how many."""
        indexer = Indexer(self._settings.embedder)
        return indexer.reindex(self._store, self._scope, self._ontology, everything=everything)

    def _searcher(self) -> "Searcher":
        from graphmem.queries.search.searcher import Searcher

        return Searcher(self._store, self._scope, self._ontology, get_embedder(self._settings.embedder))
