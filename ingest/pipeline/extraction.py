"""Work off queued messages, batch by batch: extract their claims, and commit the facts."""

import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import TypeVar

from graphmem.errors import ModelError, StoreError
from graphmem.ingest.extractors.base import Extractor
from graphmem.ingest.extractors.llm import LLMExtractor
from graphmem.ingest.extractors.llm.submitted import Replay
from graphmem.ingest.extractors.local import LocalExtractor
from graphmem.ingest.facts.storing import Difference, combine
from graphmem.ingest.maintenance import clock
from graphmem.ingest.pipeline import deferring, intake, queue, readings, turns
from graphmem.ingest.pipeline.batch import Batch
from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.model.records import Job, MessageRow, Vector
from graphmem.model.values import Report
from graphmem.settings import Settings
from graphmem.stores import Reader, Store, Writer

T = TypeVar("T")

BATCH = 256

Progress = Callable[[int], None]
"""Called with the number of messages that have just been dealt with."""

_log = logging.getLogger(__name__)


class Extraction:
    """For one scope: `extract_all` → `extract_batch` → `_extract_and_commit` (`Batch`)."""

    def __init__(self, store: Store, scope: str, settings: Settings) -> None:
        self._store, self._scope, self._settings = store, scope, settings
        self._cached = store.cached(scope)
        self._local = LocalExtractor(settings.ontology)
        self.indexer = Indexer(settings.embedder)
        self.own_lease = timedelta(seconds=300 if settings.model else 30)

    def extract_all(self, jobs: Iterable[Job], progress: Progress | None = None) -> Report:
        report, waiting = Report(), iter(sorted(jobs, key=lambda job: job.position))
        while batch := list(islice(waiting, BATCH)):
            report = combine(report, self.extract_batch(batch))
            if progress:
                progress(len(batch))
        return report

    def extract_batch(self, jobs: Sequence[Job]) -> Report:
        """Extract some jobs. If a model or the store is down they stay pending.

        On any other error the batch is halved, until the one message that causes it is marked as failed.
        """
        try:
            jobs, llm = self._plan(jobs)
            while (report := self._extract_and_commit(jobs, llm or self._local)) is None:
                pass
            return self.with_embedder_warning(
                replace(report, usage=llm.usage, warnings=tuple(llm.warnings)) if llm else report
            )
        except (StoreError, ModelError):
            raise
        except Exception as error:
            if len(jobs) > 1:
                return combine(
                    self.extract_batch(jobs[: len(jobs) // 2]), self.extract_batch(jobs[len(jobs) // 2 :])
                )
            cause = type(error).__name__  # its text may quote the message, and errors are logged
            _log.debug("extraction failed", exc_info=True)
            self.write(partial(queue.fail, job=jobs[0], cause=cause))
            return Report(
                warnings=(f"message {jobs[0].message_id} is stored, but its extraction failed: {cause}",)
            )

    def _plan(self, jobs: Sequence[Job]) -> tuple[Sequence[Job], LLMExtractor | None]:
        """The LLM reads these with the ones that were put off, unless these can be put off too."""
        if not self._settings.model:
            return jobs, None
        if (rows := deferring.deferrable(self.reader, self._settings, jobs)) is None:
            return [*self.take_up_deferred(jobs[0].position), *jobs], self.llm_extractor()
        if rows:
            self.write(partial(deferring.defer, rows=rows))
        return jobs, None

    def take_up_deferred(self, before: int | None) -> list[Job]:
        take_up = partial(deferring.take_up, before=before, lease=self.own_lease)
        return self.write(take_up) if self._settings.model else []

    def _extract_and_commit(self, jobs: Sequence[Job], extractor: Extractor) -> Report | None:
        """Extract outside the lock, then commit in one write.

        None if they must be read again: entities were merged or erased meanwhile, or an earlier turn or an
        agent's answer came in.
        """
        began = self.reader.head()
        rows = self.reader.find(MessageRow, *({"id": job.message_id} for job in jobs))
        rows.sort(key=turns.order)
        ids = [row.id for row in rows]
        answers = readings.answers(self.reader, ids)
        batch = Batch(self.reader, self._settings.ontology, rows, self._settings.zone, began)
        with ThreadPoolExecutor(1, "graphmem-embed") as beside:  # the embedder needs no GIL
            embedding = beside.submit(self.indexer.message_vectors, batch.masked_rows())
            batch.extract(Replay(answers, extractor, self._settings.ontology), jobs)
        vectors = embedding.result()

        def commit(writer: Writer) -> Difference | None:
            head = writer.head()
            arrived = head.messages != began.messages and extractor is self._local
            if head.epoch != began.epoch or (arrived and batch.missed_a_turn(writer)):
                return None
            if head.revision != began.revision and readings.answers(writer, ids) != answers:
                return None
            # Whoever deletes a job has done it: a message is extracted once, however many workers tried.
            left = writer.find(Job, *({"message_id": row.id} for row in rows))
            self.indexer.store(writer, _vectors_of(vectors, left))
            difference = batch.commit(writer, left) if left else Difference()
            if self.indexer.is_local:  # in the same write, since nothing comes back for them after a kill
                added = (entry.row for entry in difference.added)
                self.indexer.store(writer, self.indexer.fact_vectors(added, self._settings.ontology))
            return difference

        difference = self.write(commit)
        if difference is None:
            return None
        if not self.indexer.is_local:
            rows_added = (entry.row for entry in difference.added)
            self.indexer.index_facts(
                self._store, self._scope, self._settings.ontology, rows_added, self.write
            )
        return combine(difference.report(self._scope), self._relink(batch))

    def _relink(self, batch: Batch) -> Report:
        """Read again what was said later about the names that the batch bears on. Not at an LLM's cost."""
        rows = [] if self._settings.model else batch.overtaken()
        if not rows:
            return Report()
        return self.extract_all(self.write(partial(queue.reread, later=rows, length=self.own_lease)))

    @property
    def reader(self) -> Reader:
        return self._cached.reader

    def write(self, work: Callable[[Writer], T]) -> T:
        return self._cached.write(clock.corrected(work, self._settings.ontology))

    def with_embedder_warning(self, report: Report) -> Report:
        problem = self.indexer.problem
        return replace(report, warnings=(*report.warnings, problem)) if problem else report

    def llm_extractor(self) -> LLMExtractor | None:
        settings = self._settings
        if settings.llm is None:
            return None
        return LLMExtractor(
            settings.llm,
            settings.ontology,
            self._store,
            self._scope,
            fallback=self._local,
            instructions=settings.instructions,
            daily_tokens=settings.daily_tokens,
            speaks=lambda message: intake.speaks(message.speaker, message.role, settings.claims_from),
        )


def _vectors_of(vectors: list[Vector], jobs: Sequence[Job]) -> list[Vector]:
    ids = {job.message_id for job in jobs}
    return [vector for vector in vectors if vector.owner_id in ids]
