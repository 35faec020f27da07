"""Keep the indexes of the scopes searched most recently, within a bound, and up to date."""

import weakref
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from graphmem import environment, forks
from graphmem.model.ontology import Ontology
from graphmem.model.records import AliasRow, FactRow, MessageRow, Vector
from graphmem.model.statements import STATEMENTS
from graphmem.providers.embedding import Embedder, check_model
from graphmem.queries.context.key_facts import KeyFacts
from graphmem.queries.search.indexes import AliasIndex, FactIndex, Feed, MessageIndex
from graphmem.queries.search.sources import Sources
from graphmem.queries.statements.index import StatementIndex
from graphmem.stores.base import Reader, Store

EMPTY_SCOPE_BYTES = 10_000


class ScopeIndex:
    """Hold `lock` to refresh or to read it. `key_facts` has its own, so as not to wait for a first load."""

    def __init__(self, scope: str, ontology: Ontology, embedder: Embedder | None) -> None:
        self.lock = forks.Lock()
        self.key_facts, self.key_facts_lock = KeyFacts(ontology, scope), forks.Lock()
        self.sources = Sources()
        self.counted_bytes = 0
        self._ontology, self._embedder = ontology, embedder
        self._start("")

    def _start(self, epoch: str) -> None:
        self._epoch, self._revision, self._model_checked = epoch, 0, False
        self._feed = Feed()
        self.messages, self.facts, self.aliases = MessageIndex(), FactIndex(self._ontology), AliasIndex()
        self.statements = StatementIndex()

    @property
    def bytes(self) -> int:
        parts = (self.messages, self.statements, self.facts, self.aliases, self.key_facts, self.sources)
        return EMPTY_SCOPE_BYTES + sum(part.bytes for part in parts)

    def refresh(self, reader: Reader) -> None:
        head = reader.head()
        if head.epoch != self._epoch or head.revision < self._revision:
            self._start(head.epoch)
        if head.revision == self._revision:
            return
        if self._embedder and not self._model_checked:
            self._model_checked = check_model(reader, self._embedder)
        for messages in self._feed.batches(reader, MessageRow):
            self.messages.add(messages)
        for facts in self._feed.batches(reader, FactRow):
            self.facts.add(facts)
        for aliases in self._feed.batches(reader, AliasRow):
            self.aliases.add(aliases)
        if self._model_checked:
            for vectors in self._feed.batches(reader, Vector):
                self.messages.add_vectors([vector for vector in vectors if vector.kind == "message"])
                self.facts.add_vectors([vector for vector in vectors if vector.kind == "fact"])
                self.statements.add(reader, [one for one in vectors if one.kind == STATEMENTS], self.messages)
        self._revision = head.revision


_Key = tuple[weakref.ref[Store], str, Ontology, Embedder | None]


class IndexCache:
    """The scope in use always stays, even if it alone is over the bound."""

    def __init__(self) -> None:
        self.bytes = 0
        self._lock = forks.Lock()
        self._indexes: OrderedDict[_Key, ScopeIndex] = OrderedDict()
        self._store_gone = False

    @contextmanager
    def updating(
        self, store: Store, scope: str, ontology: Ontology, embedder: Embedder | None
    ) -> Iterator[ScopeIndex]:
        """The scope's index as it was left. Its size is counted again afterwards."""
        key = (weakref.ref(store, self._note_store_gone), scope, ontology, embedder)
        with self._lock:
            index = self._indexes[key] = self._indexes.get(key) or ScopeIndex(scope, ontology, embedder)
            self._indexes.move_to_end(key)
        yield index
        size = index.bytes
        with self._lock:
            if self._indexes.get(key) is index:
                self.bytes += size - index.counted_bytes
                index.counted_bytes = size
            self._trim()

    def _note_store_gone(self, store: object) -> None:
        self._store_gone = True  # the collector calls this anywhere, so it must take no lock

    def _trim(self) -> None:
        if self._store_gone:
            self._store_gone = False
            for key in [key for key in self._indexes if key[0]() is None]:
                self.bytes -= self._indexes.pop(key).counted_bytes
        bound = environment.search_cache_bytes()
        while self.bytes > bound and len(self._indexes) > 1:
            self.bytes -= self._indexes.popitem(last=False)[1].counted_bytes


CACHE = IndexCache()
