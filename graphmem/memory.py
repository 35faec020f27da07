"""`Memory`: every operation of the library. Each method delegates to `ingest` or `queries`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO, TYPE_CHECKING, Any, Literal, Self, TypeVar

from graphmem.errors import InputError
from graphmem.ingest import notes as editing
from graphmem.ingest.entities import merging, splitting
from graphmem.ingest.facts import exact
from graphmem.ingest.facts.storing import Difference
from graphmem.ingest.maintenance import clock, repair
from graphmem.ingest.maintenance.archive import Restored
from graphmem.ingest.maintenance.consolidation import Consolidation, Review
from graphmem.ingest.maintenance.forgetting import Erasure
from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.model.address import hidden
from graphmem.model.arguments import message_ids
from graphmem.model.names import checked_name
from graphmem.model.notes import DEFAULT_NOTE, Note
from graphmem.model.ontology import Ontology
from graphmem.model.times import Time
from graphmem.model.values import Backlog, Explanation, Fact, Message, Report
from graphmem.providers.embedding import get_embedder
from graphmem.queries import facts, messages
from graphmem.queries.ask import Answer
from graphmem.queries.context.block import Context, build_context
from graphmem.queries.context.digest import Digest, drafts, fit
from graphmem.queries.context.profile import Profile, profile
from graphmem.queries.facts import Clocks
from graphmem.queries.graph import Change, Connection, Entity, Results, Subgraph
from graphmem.queries.graph.changes import changes
from graphmem.queries.graph.entities import Filters, entities
from graphmem.queries.graph.subgraphs import subgraph
from graphmem.queries.graph.walks import During, asked_span, path, related
from graphmem.queries.notes import notes
from graphmem.queries.search import Hit, Kind
from graphmem.settings import Settings
from graphmem.stores import Reader, Store, Writer, open_store

if TYPE_CHECKING:
    from graphmem.ingest.maintenance.consolidation.running import Consolidator
    from graphmem.ingest.pipeline.runner import Pipeline
    from graphmem.ingest.readers.report import IngestReport
    from graphmem.providers.llm import LLM, Meter
    from graphmem.queries.search.searcher import Searcher

T = TypeVar("T")

MAX_SCOPE = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Info:
    """`url` is the store's, without any password. `llm` is the model's name, if one is set."""

    url: str
    llm: str | None


class Memory:
    """One scope of a store. Safe to share between threads.

    `url` is a SQLite file's path, `neo4j://…`, `bolt://…` or `memory://`; by default `GRAPHMEM_URL`, else
    a file in the user's data folder. `llm` is a LiteLLM model, without which extraction is local.
    `ontology` is a file of further relations, `daily_tokens` the scope's LLM budget, and `claims_from`
    names assistants whose messages make claims. With `connect=False`, the store is first reached on use.
    """

    def __init__(
        self,
        url: str | os.PathLike[str] | None = None,
        *,
        scope: str = "default",
        llm: str | None = None,
        embedder: str | None = None,
        ontology: str | os.PathLike[str] | None = None,
        daily_tokens: int | None = None,
        claims_from: Iterable[str] | None = None,
        connect: bool = True,
    ) -> None:
        url = hidden(url)
        self._scope = checked_name(scope, "scope", MAX_SCOPE)
        self._settings = Settings.load(
            llm=llm, embedder=embedder, ontology=ontology, daily_tokens=daily_tokens, claims_from=claims_from
        )
        self._store = open_store(url)
        self._owns_store = True
        try:
            if connect:
                self._store.check()
        except BaseException:
            self._store.close()
            raise

    @property
    def scope(self) -> str:
        """Whose memory this is."""
        return self._scope

    def info(self) -> Info:
        """Which store and LLM this memory uses."""
        return Info(url=self._store.name, llm=self._settings.model)

    def in_scope(self, scope: str) -> Self:
        """Another scope of the same store, sharing this one's connections and models."""
        return self._over(self._store, scope, self._settings)

    def scopes(self, *, pending: bool = False) -> list[str]:
        """The store's scopes that hold anything, or only those with messages `pending` extraction."""
        return self._store.scopes(pending=pending)

    def ping(self) -> None:
        """Raise StoreError unless the store answers and has a format that this version reads."""
        self._store.check()

    def close(self) -> None:
        """Close the store's connections. A view from `in_scope` leaves them open."""
        if self._owns_store:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if not hasattr(self, "_store"):  # a traceback from `__init__` that shows local variables
            return f"{type(self).__name__}()"
        return f"{type(self).__name__}({self._store.name!r}, scope={self._scope!r})"

    # Add messages

    def add(
        self,
        messages: Iterable[Mapping[str, Any] | Message | str],
        *,
        session: str | None = None,
        wait: bool = True,
    ) -> Report:
        """Store messages and extract their facts. Either all are stored, or none.

        A message has `text` (or `content`), and may have `speaker`, `role`, `time`, `id` and `session`.
        With `wait=False` it returns once they are durable; `process` or a server extracts them.
        """
        from graphmem.ingest.pipeline.intake import new_messages

        return self._pipeline.add(new_messages(messages, session), wait=wait)

    def ingest(
        self,
        source: str | os.PathLike[str] | Sequence[str | os.PathLike[str] | IO[bytes]] | IO[bytes],
        *,
        time: Time | None = None,
        tz: str | None = None,
        format: str | None = None,
        me: str | None = None,
        date_order: str | None = None,
        name: str | None = None,
        dry_run: bool = False,
        estimate: bool = False,
        progress: Callable[[int], None] | None = None,
    ) -> "IngestReport":
        """Add what is new in a file, a folder, a zip or a binary stream, or in a list of them.

        `tz` is the zone of local times, and `time` dates transcripts that have no date in their text or
        path. `date_order` is "dmy", "mdy" or "ymd". `me` names the anonymous "user". `name` is a stream's
        file name. `dry_run` stores nothing; nor does `estimate`, which puts the LLM's cost in `usage`.
        `progress` is called with the number of messages just dealt with.

        Broken records are listed in the report's `problems`. If nothing can be read, this raises InputError.
        """
        from graphmem.ingest.pipeline.importing import Import

        run = Import(source, time=time, tz=tz, format=format, me=me, date_order=date_order, name=name)
        if estimate:
            return run.estimate(self._pipeline, progress)
        return run.preview(progress) if dry_run else run.into(self._pipeline, progress)

    def process(self, *, retry: bool = False, progress: Callable[[int], None] | None = None) -> Report:
        """Extract the pending messages, and with `retry` also those whose extraction failed."""
        return self._pipeline.process(retry=retry, progress=progress)

    def process_batch(self, *, limit: int = 32, lease: float = 120) -> Report | None:
        """Extract up to `limit` pending messages, keeping other workers off the scope for `lease` seconds.

        Returns None if none are pending, or another worker has the scope.
        """
        return self._pipeline.process_batch(limit=limit, lease=lease)

    def reextract(
        self, *, session: str | None = None, progress: Callable[[int], None] | None = None
    ) -> Report:
        """Read the stored messages again with today's extractor. History and the user's corrections stay."""
        return self._pipeline.reextract(session, progress)

    def backlog(self) -> Backlog:
        """How many messages wait for extraction, and which ones failed."""
        return self._read(messages.backlog)

    # State facts

    def add_fact(
        self,
        subject: str,
        relation: str,
        object: str | None = None,
        *,
        value: exact.Value | None = None,
        valid_from: Time | None = None,
        valid_to: Time | None = None,
        said_at: Time | None = None,
        alongside: bool = False,
        reason: str | None = None,
    ) -> Report:
        """State a fact about an entity or a plain `value`. With `alongside`, it displaces nothing."""
        return self._pipeline.add_exact(
            exact.request(
                "holds" if valid_from is None else "starts",
                subject,
                relation,
                object,
                value,
                start=valid_from,
                end=valid_to,
                said_at=said_at,
                alongside=alongside,
                reason=reason,
            )
        )

    def end_fact(
        self,
        subject: str,
        relation: str,
        object: str | None = None,
        *,
        value: exact.Value | None = None,
        at: Time | None = None,
        said_at: Time | None = None,
        reason: str | None = None,
    ) -> Report:
        """Say that a fact stopped being true, at `at` or else now."""
        return self._pipeline.add_exact(
            exact.request("ends", subject, relation, object, value, end=at, said_at=said_at, reason=reason)
        )

    def retract_fact(
        self,
        subject: str,
        relation: str,
        object: str | None = None,
        *,
        value: exact.Value | None = None,
        at: Time | None = None,
        said_at: Time | None = None,
        reason: str | None = None,
    ) -> Report:
        """Say that a fact was never true: its period that contains `at`, or else its latest."""
        return self._pipeline.add_exact(
            exact.request(
                "never", subject, relation, object, value, start=at, end=at, said_at=said_at, reason=reason
            )
        )

    # Read facts and messages

    def facts(
        self,
        subject: str | None = None,
        relation: str | None = None,
        object: str | None = None,
        *,
        at: Time | None = None,
        during: tuple[Time | None, Time | None] | None = None,
        known_at: Time | None = None,
        recorded_at: Time | None = None,
    ) -> list[Fact]:
        """The facts that are true at `at`, or at any time `during` a half-open period.

        `known_at` counts only what had been said by then, and `recorded_at` only what had been stored.
        `at` defaults to `known_at`, else `recorded_at`, else now.
        """
        names, clocks = (subject, relation, object), Clocks.read(at, known_at, recorded_at)
        return self._read(lambda reader: facts.facts(reader, self._ontology, names, clocks, during))

    def timeline(
        self,
        subject: str | None = None,
        relation: str | None = None,
        object: str | None = None,
        *,
        at: Time | None = None,
        known_at: Time | None = None,
        recorded_at: Time | None = None,
    ) -> list[Fact]:
        """Facts of every status, in time order. With `at`, only those that had begun by then."""
        names, clocks = (subject, relation, object), Clocks.read(at, known_at, recorded_at)
        return self._read(lambda reader: facts.timeline(reader, self._ontology, names, clocks))

    def why(
        self, fact: Fact | str, *, known_at: Time | None = None, recorded_at: Time | None = None
    ) -> Explanation:
        """The quotes behind a fact (or a fact's id), and the claim and rule that ended it."""
        clocks = Clocks.read(None, known_at, recorded_at)
        return self._read(lambda reader: facts.why(reader, self._ontology, fact, clocks))

    def messages(
        self,
        *,
        session: str | None = None,
        speaker: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Message]:
        """Stored messages, oldest first."""
        return self._read(
            lambda reader: messages.messages(
                reader, session=session, speaker=speaker, since=since, until=until, limit=limit, offset=offset
            )
        )

    def conversation(self, message_id: str, *, around: int = 3) -> list[Message]:
        """A message, with up to `around` others of its session on each side."""
        return self._read(lambda reader: messages.conversation(reader, message_id, around))

    # Explore the graph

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

    # Search and ask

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

    def ask(
        self, question: str, *, now: Time | None = None, speaker: str | None = None, use_llm: bool = False
    ) -> Answer:
        """Answer in English or Chinese, with evidence, or say that the answer is not known.

        Dates in the question count from `now`, and "I" is `speaker`. With `use_llm`, what the rules cannot
        answer goes to the LLM.
        """
        from graphmem.queries.ask.asker import ask

        return ask(self._searcher(), question, now, speaker, self._metered_llm() if use_llm else None)

    # Text for a prompt

    def context(
        self,
        query: str = "",
        *,
        budget: int = 1000,
        deadline: float | None = None,
        now: Time | None = None,
        speaker: str | None = None,
    ) -> Context:
        """A fenced block of at most `budget` tokens: the profile, the notes, and what matches the query.

        After `deadline` seconds it returns what it has, marked as partial. `speaker` is the user
        whose profile it opens with, by default the one who spoke last.
        """
        return build_context(
            self._searcher, query, budget=budget, deadline=deadline, now=now, speaker=speaker
        )

    def profile(self, entity: str | None = None, *, limit: int = 2000) -> Profile:
        """An entity's current facts that matter most, in at most `limit` characters.

        By default it is about the user and the project. The text stays the same until the facts change.
        """
        return self._read(lambda reader: profile(reader, self._ontology, self._scope, entity, limit))

    def pin(self, fact: Fact | str) -> None:
        """Rank a fact (or a fact's id) first in the profile for as long as it holds."""
        self._write(lambda writer: editing.set_pin(writer, fact, pinned=True))

    def unpin(self, fact: Fact | str) -> None:
        """Let a pinned fact rank, and fade, like any other."""
        self._write(lambda writer: editing.set_pin(writer, fact, pinned=False))

    def digest(
        self,
        *,
        session: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        budget: int = 1000,
    ) -> Digest:
        """A dated log of a session or a period, in at most `budget` tokens. An LLM, if set, words it."""
        lines = self._read(lambda reader: drafts(reader, self._ontology, session, since, until))
        if self._settings.llm is None:
            return fit(lines, budget)
        from graphmem.queries.context.llm_digest import reworded

        return reworded(lines, budget, *self._metered_llm())

    # Notes

    def notes(self, *, name: str | None = None, at: Time | None = None) -> list[Note]:
        """All notes, or the one with this name; as they are, or as they were `at` a time."""
        return self._read(lambda reader: notes(reader, name, at))

    def add_note(self, text: str, *, name: str = DEFAULT_NOTE, limit: int | None = None) -> Note:
        """Add an entry to a note. `limit` sets the note's size in characters, which is 2,200 at first."""
        return self._write(lambda writer: editing.add_note(writer, name, text, limit))

    def replace_note(self, old: str, new: str, *, name: str = DEFAULT_NOTE) -> Note:
        """Put `new` in place of the whole entry that contains `old`."""
        return self._write(lambda writer: editing.replace_note(writer, name, old, new))

    def remove_note(self, old: str, *, name: str = DEFAULT_NOTE) -> Note:
        """Remove the entry that contains `old`. Earlier versions of the note keep it."""
        return self._write(lambda writer: editing.remove_note(writer, name, old))

    # Merge and split entities

    def merge(self, entity: str, into: str) -> Report:
        """Merge two entities that are the same. `into` keeps its name and id, and gains the other's."""
        return self._write_and_index(lambda writer: merging.merge_named(writer, self._ontology, entity, into))

    def split(self, entity: str, name: str, *, messages: str | Iterable[str] | None = None) -> Report:
        """Move what some `messages` say of an entity to the one called `name`, which is made if it is new.

        Without `messages`, `name` is one of the entity's names: what was said under it leaves, and a merge
        that brought it is undone.
        """
        ids = None if messages is None else message_ids(messages)
        return self._write_and_index(
            lambda writer: splitting.split(writer, self._ontology, entity, name, ids)
        )

    def consolidate(
        self, *, dry_run: bool = False, budget: int = 0, everything: bool = False
    ) -> Consolidation:
        """Merge clear duplicates, and list doubtful ones and conflicts, in what is new or in `everything`.

        With an LLM, it spends up to `budget` tokens on observations about people. A dry run spends none.
        """
        return self._consolidator().run(dry_run=dry_run, budget=budget, everything=everything)

    def review(self, *, limit: int = 100) -> Review:
        """List unsure claims, claims that could have ended several facts, and likely duplicates.

        Each list has at most `limit` items, and claims come newest first. It changes nothing.
        """
        from graphmem.ingest.maintenance.consolidation.review import review

        return review(self._store.reader(self._scope), self._ontology, limit)

    def undo_consolidation(self) -> Report:
        """Take back the merges and observations of the last run that made any and is not undone."""
        return self._consolidator().undo()

    # Forget, back up and repair

    def forget(
        self,
        *,
        message: str | Iterable[str] | None = None,
        session: str | None = None,
        entity: str | None = None,
        note: str | None = None,
        everything: bool = False,
        tombstones: bool = True,
        dry_run: bool = False,
    ) -> Erasure:
        """Erase one of these for good, from history too, as if it had never been said.

        An entity goes with every message that it spoke or that names it. `everything` is the whole scope.
        Text-free tombstones keep a later import from bringing messages back; only `everything` can go
        without them. A dry run changes nothing, and has samples of what would go.
        """
        from graphmem.ingest.maintenance.forgetting.forget import Request, forget

        request = Request(message, session, entity, note, everything, tombstones)
        return forget(self._store, self._scope, self._settings, request, dry_run=dry_run)

    def export(
        self, target: str | os.PathLike[str] | IO[bytes], *, format: Literal["jsonl", "markdown"] = "jsonl"
    ) -> None:
        """Write the scope to a path or a binary stream: as an archive for `restore`, or as Markdown."""
        from graphmem.ingest.maintenance.archive.layout import lines
        from graphmem.queries.markdown import markdown
        from graphmem.stores.snapshots import Render, write_snapshot

        renderers: dict[str, Render] = {
            "jsonl": partial(lines, scope=self._scope),
            "markdown": partial(markdown, ontology=self._ontology, scope=self._scope),
        }
        if format not in tuple(renderers):
            raise InputError(f"format must be jsonl or markdown, not {format!r}")
        write_snapshot(self._store, self._scope, renderers[format], target)

    def restore(self, source: str | os.PathLike[str] | IO[bytes]) -> Restored:
        """Fill this empty scope from an archive's path or a binary stream, wholly or not at all."""
        from graphmem.ingest.maintenance.archive.restoring import restore

        return restore(self._store, self._scope, source)

    def check(self) -> list[str]:
        """List broken references, overlapping versions, and facts that differ from their claims."""
        return repair.check(self._store, self._scope, self._ontology)

    def rebuild(self) -> Report:
        """Repair what `check` finds. Run it also after changing the ontology."""
        return repair.rebuild(self._store, self._scope, self._ontology, Indexer(self._settings.embedder))

    def reindex(self, *, everything: bool = False) -> int:
        """Embed whatever has no vector by this memory's embedder, or `everything`. Returns how many."""
        indexer = Indexer(self._settings.embedder)
        return indexer.reindex(self._store, self._scope, self._ontology, everything=everything)

    # Internals. Imports inside methods keep `import graphmem` and the command line quick to start.

    @classmethod
    def _over(cls, store: Store, scope: str, settings: Settings) -> Self:
        """A view of a store that someone else opened, and will close."""
        memory = cls.__new__(cls)
        memory._store, memory._settings, memory._owns_store = store, settings, False
        memory._scope = checked_name(scope, "scope", MAX_SCOPE)
        return memory

    @property
    def _ontology(self) -> Ontology:
        return self._settings.ontology

    @property
    def _pipeline(self) -> "Pipeline":
        """The write path for this scope."""
        from graphmem.ingest.pipeline.runner import Pipeline

        return Pipeline(self._store, self._scope, self._settings)

    def _read(self, work: Callable[[Reader], T]) -> T:
        return self._store.read(self._scope, work)

    def _write(self, work: Callable[[Writer], T]) -> T:
        return self._store.write(self._scope, clock.corrected(work, self._ontology))

    def _searcher(self) -> "Searcher":
        """The search path for this scope."""
        from graphmem.queries.search.searcher import Searcher

        return Searcher(self._store, self._scope, self._ontology, get_embedder(self._settings.embedder))

    def _metered_llm(self) -> "tuple[LLM, Meter]":
        from graphmem.ingest.pipeline.budget import DailyBudget

        if self._settings.llm is None:
            raise InputError("no LLM is configured: pass llm=, or set GRAPHMEM_LLM, as provider/model")
        return self._settings.llm, DailyBudget(self._store, self._scope, self._settings.daily_tokens)

    def _consolidator(self) -> "Consolidator":
        from graphmem.ingest.maintenance.consolidation.running import Consolidator

        return Consolidator(self._store, self._scope, self._settings)

    def _write_and_index(self, work: Callable[[Writer], Difference]) -> Report:
        """Run a write, and embed the facts that it added."""
        difference = self._write(work)
        added = (entry.row for entry in difference.added)
        Indexer(self._settings.embedder).index_facts(self._store, self._scope, self._ontology, added)
        return difference.report()
