"""Erase messages, entities and scopes for good. Start at `forget`.

`targets` finds the records, and `erasing` deletes them. `names` removes the names that only they gave,
and `history` rewrites the facts without them, by `replaying` the writes. `leftovers` lists what still has
an entity's name. `scopes` empties a whole scope.
"""

from dataclasses import dataclass

from graphmem.model.values import Fact, Message

SAMPLE = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Erasure:
    """How much was erased. Only a dry run has samples, so that no log of a real one can keep the words."""

    messages: int = 0
    claims: int = 0
    facts: int = 0
    entities: int = 0
    note_entries: int = 0
    sample_messages: tuple[Message, ...] = ()
    sample_facts: tuple[Fact, ...] = ()
    sample_entities: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    dry_run: bool = False
