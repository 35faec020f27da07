"""What every part of `Memory` shares: a store, a scope and the settings."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Self, TypeVar

from graphmem.model.names import checked_name
from graphmem.model.ontology import Ontology
from graphmem.settings import Settings
from graphmem.stores import Reader, Store, Writer, open_store

if TYPE_CHECKING:
    from graphmem.ingest.pipeline.runner import Pipeline

T = TypeVar("T")

MAX_SCOPE = 200


class Core:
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
    ) -> None:
        self._scope = checked_name(scope, "scope", MAX_SCOPE)
        self._settings = Settings.load(
            llm=llm, embedder=embedder, ontology=ontology, daily_tokens=daily_tokens, claims_from=claims_from
        )
        self._store = open_store(url)
        self._owns_store = True
        try:
            self._store.check()
        except BaseException:
            self._store.close()
            raise

    @classmethod
    def _over(cls, store: Store, scope: str, settings: Settings) -> Self:
        """A view of a store that someone else opened, and will close."""
        memory = cls.__new__(cls)
        memory._store, memory._settings, memory._owns_store = store, settings, False
        memory._scope = checked_name(scope, "scope", MAX_SCOPE)
        return memory

    @property
    def scope(self) -> str:
        return self._scope

    def in_scope(self, scope: str) -> Self:
        """Another scope of the same store, sharing this one's connections and models."""
        return self._over(self._store, scope, self._settings)

    def scopes(self) -> list[str]:
        """The store's scopes that hold anything."""
        return self._store.scopes()

    def close(self) -> None:
        if self._owns_store:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._store.name!r}, scope={self._scope!r})"

    @property
    def _ontology(self) -> Ontology:
        return self._settings.ontology

    @property
    def _pipeline(self) -> "Pipeline":
        from graphmem.ingest.pipeline.runner import Pipeline

        return Pipeline(self._store, self._scope, self._settings)

    def _read(self, work: Callable[[Reader], T]) -> T:
        return self._store.read(self._scope, work)

    def _write(self, work: Callable[[Writer], T]) -> T:
        return self._store.write(self._scope, work)
