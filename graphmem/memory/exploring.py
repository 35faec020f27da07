"""Questions about the graph, and questions in plain language."""

from typing import TYPE_CHECKING

from graphmem.errors import InputError
from graphmem.memory.recall import Recall
from graphmem.model.times import Time
from graphmem.queries.ask import Answer
from graphmem.queries.facts import Clocks
from graphmem.queries.graph import Change, Connection, Entity, Results, Subgraph
from graphmem.queries.graph.changes import changes
from graphmem.queries.graph.entities import Filters, entities
from graphmem.queries.graph.subgraphs import subgraph
from graphmem.queries.graph.walks import During, asked_span, path, related

if TYPE_CHECKING:
    from graphmem.providers.llm import LLM, Meter


class Exploring(Recall):
    def ask(
        self, question: str, *, now: Time | None = None, speaker: str | None = None, use_llm: bool = False
    ) -> Answer:
        """Answer in English or Chinese, with evidence, or say that the answer is not known.

        Dates in the question count from `now`, and "I" is `speaker`. With `use_llm`, what the rules cannot
        answer goes to the LLM.
        """
        from graphmem.queries.ask.asker import ask

        return ask(self._searcher(), question, now, speaker, self._metered_llm() if use_llm else None)

    def changes(
        self,
        since: Time | None = None,
        until: Time | None = None,
        *,
        entity: str | None = None,
        relation: str | None = None,
        known_at: Time | None = None,
        recorded_at: Time | None = None,
        limit: int = 1000,
    ) -> Results[Change]:
        """What began, ended, happened or was corrected in a period: the last `limit` changes, oldest first.

        `until` defaults to `known_at`, else `recorded_at`, else now.
        """
        clocks, names = Clocks.read(None, known_at, recorded_at), (entity, relation)
        return self._read(
            lambda reader: changes(reader, self._ontology, (since, until), names, clocks, limit)
        )

    def related(
        self,
        entity: str,
        depth: int = 1,
        *,
        at: Time | None = None,
        during: During = None,
        known_at: Time | None = None,
        recorded_at: Time | None = None,
        limit: int = 100,
    ) -> Results[Connection]:
        """The entities within `depth` edges, nearest first, each with a chain of facts that held together."""
        clocks = Clocks.read(at, known_at, recorded_at)
        span = asked_span(clocks, during)
        return self._read(
            lambda reader: related(reader, self._ontology, entity, clocks, span, depth=depth, limit=limit)
        )

    def path(
        self,
        a: str,
        b: str,
        *,
        depth: int = 4,
        at: Time | None = None,
        during: During = None,
        known_at: Time | None = None,
        recorded_at: Time | None = None,
    ) -> Results[Connection]:
        """The shortest chains of facts from `a` to `b` that held together, `at` or `during` a time."""
        clocks = Clocks.read(at, known_at, recorded_at)
        span = asked_span(clocks, during)
        return self._read(lambda reader: path(reader, self._ontology, (a, b), clocks, span, depth=depth))

    def entities(
        self,
        *,
        type: str | None = None,
        name: str | None = None,
        mentioned_by: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        at: Time | None = None,
        known_at: Time | None = None,
        recorded_at: Time | None = None,
        limit: int = 100,
    ) -> Results[Entity]:
        """Entities, the most prominent first. `name` is the start of any word of any alias.

        `since` and `until` bound when they were mentioned. With `at`, only those that had a fact then.
        """
        filters = Filters(type=type, name=name, mentioned_by=mentioned_by, since=since, until=until)
        clocks = Clocks.read(at, known_at, recorded_at)
        return self._read(lambda reader: entities(reader, self._ontology, filters, clocks, limit))

    def subgraph(
        self,
        entity: str | None = None,
        depth: int = 1,
        *,
        history: bool = False,
        at: Time | None = None,
        known_at: Time | None = None,
        recorded_at: Time | None = None,
        limit: int = 200,
    ) -> Subgraph:
        """Up to `limit` entities around one, or the best connected, with the facts true `at` a time.

        With `history`, the facts of every time and status.
        """
        clocks = Clocks.read(at, known_at, recorded_at)
        return self._read(
            lambda reader: subgraph(
                reader, self._ontology, entity, clocks, depth=depth, history=history, limit=limit
            )
        )

    def _metered_llm(self) -> "tuple[LLM, Meter]":
        from graphmem.ingest.pipeline.budget import DailyBudget

        if self._settings.llm is None:
            raise InputError("no LLM is configured: pass llm=, or set GRAPHMEM_LLM, as provider/model")
        return self._settings.llm, DailyBudget(self._store, self._scope, self._settings.daily_tokens)
