"""The owner's rights over a memory: to erase it, and to take it away."""

import os
from collections.abc import Iterable
from functools import partial
from typing import IO, Literal

from graphmem.errors import InputError
from graphmem.ingest.maintenance.archive import Restored
from graphmem.ingest.maintenance.forgetting import Erasure
from graphmem.memory.core import Core


class Custody(Core):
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
        from graphmem.ingest.maintenance.forgetting.forget import finder, forget, forget_scope

        find = finder(message, session, entity, note, everything=everything, tombstones=tombstones)
        if find is None:
            return forget_scope(self._store, self._scope, tombstones=tombstones, dry_run=dry_run)
        return forget(self._store, self._scope, self._settings, find, dry_run=dry_run)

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
