"""Reading transcripts into the memory."""

import os
from collections.abc import Callable, Sequence
from typing import IO, TYPE_CHECKING

from graphmem.memory.core import Core
from graphmem.model.times import Time

if TYPE_CHECKING:
    from graphmem.ingest.readers.report import IngestReport


class Importing(Core):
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
