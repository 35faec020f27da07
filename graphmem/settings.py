"""What a `Memory` was configured with, apart from its store and scope."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

from graphmem import environment
from graphmem.errors import InputError
from graphmem.model.names import fold
from graphmem.model.ontology import Ontology, load_ontology

if TYPE_CHECKING:
    from graphmem.providers.llm import LLM


@dataclass(frozen=True)
class Settings:
    ontology: Ontology
    model: str | None = None
    embedder: str | None = None
    daily_tokens: int | None = None
    claims_from: frozenset[str] = frozenset()
    """The folded names of assistants whose messages make claims."""

    @classmethod
    def load(
        cls,
        *,
        llm: str | None = None,
        embedder: str | None = None,
        ontology: str | os.PathLike[str] | None = None,
        daily_tokens: int | None = None,
        claims_from: Iterable[str] | None = None,
    ) -> Self:
        """Take each setting from its argument, else from the environment."""
        if claims_from is None:
            claims_from = (environment.get("GRAPHMEM_CLAIMS_FROM") or "").split(",")
        elif isinstance(claims_from, str):
            claims_from = [claims_from]
        budget = str(
            (environment.get("GRAPHMEM_LLM_DAILY_TOKENS") or "") if daily_tokens is None else daily_tokens
        )
        if budget and not budget.isdecimal():
            raise InputError(f"the daily token budget must be a whole number, not {budget!r}")
        return cls(
            ontology=load_ontology(os.fspath(ontology) if ontology else environment.get("GRAPHMEM_ONTOLOGY")),
            model=(environment.get("GRAPHMEM_LLM") if llm is None else llm) or None,
            embedder=embedder or environment.get("GRAPHMEM_EMBEDDER"),
            daily_tokens=int(budget) if budget else None,
            claims_from=frozenset(fold(name) for name in claims_from if name.strip()),
        )

    @cached_property
    def llm(self) -> "LLM | None":
        if self.model is None:
            return None
        from graphmem.providers.llm import LLM

        return LLM(self.model)
