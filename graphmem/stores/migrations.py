"""Bring a store, or an archive's records, from an earlier format to this version's.

A new format is one more entry in `MIGRATIONS`. Tables and indexes that are new in `tables` need no step.
"""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neo4j import Session

Fields = dict[str, Any]


@dataclass(frozen=True)
class Migration:
    """From one format to the next."""

    sqlite: tuple[str, ...] = ()
    """Statements. All migrations run in one transaction."""
    neo4j: tuple[str, ...] = ()
    """Statements that each commit, so that they can work in batches.

    They must be safe to repeat, also by two processes at once: the format's number moves after the last.
    """
    record: Callable[[str, Fields], Fields] | None = None
    """Rewrites a record of an archive, given its table's name."""


MIGRATIONS: dict[int, Migration] = {
    # Claims gained a confidence and a level, and scopes a zone and an ontology. Every old record is valid
    # as it is, but a reader of format 1 would take an unsure claim for a fact.
    2: Migration(),
}
"""By the format that each leads to."""


def latest() -> int:
    """The format that this version writes."""
    return max(MIGRATIONS)


def after(found: int) -> dict[int, Migration]:
    """The migrations that a store or an archive in this format lacks, in order."""
    return {number: MIGRATIONS[number] for number in sorted(MIGRATIONS) if number > found}


def migrate_sqlite(db: sqlite3.Connection, schema: list[str]) -> None:
    """Call it in a write transaction. `schema` adds what is missing, and sets the format's number."""
    if due := after(db.execute("PRAGMA user_version").fetchone()[0]):  # none, if another process was first
        for statement in [*(one for step in due.values() for one in step.sqlite), *schema]:
            db.execute(statement)


def migrate_neo4j(session: "Session", found: int) -> None:
    """Call it once the schema is complete."""
    for number, step in after(found).items():
        for statement in step.neo4j:
            session.run(statement).consume()
        session.run("MATCH (n:GraphmemStore) WHERE n.format < $to SET n.format = $to", to=number).consume()
