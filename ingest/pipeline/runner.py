"""The write path for messages: store and queue them, and have them extracted."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from graphmem.errors import InputError, ModelError, StoreError
from graphmem.ingest.entities.anonymous import merge_user
from graphmem.ingest.facts import batches, exact, spelling
from graphmem.ingest.facts.storing import Difference, combine
from graphmem.ingest.facts.vectors import BatchIndexer
from graphmem.ingest.pipeline import extraction, intake, naming, queue, readings, turns, unread
from graphmem.ingest.pipeline.extraction import Extraction, Progress
from graphmem.ingest.pipeline.intake import NewMessage
from graphmem.ingest.pipeline.redacting import Redactor, redacted_fact
from graphmem.model import times
from graphmem.model.arguments import checked_count
from graphmem.model.names import checked_name
from graphmem.model.records import Job, MessageRow
from graphmem.model.values import Message, Report, Usage
from graphmem.settings import Settings
from graphmem.stores import Reader, Store, Writer
from graphmem.stores.base import Range

BATCH_CHARACTERS = 4_000_000

_LONGEST_LEASE = 86_400


class Pipeline:
    """One scope's write path: `add` → `_store_and_extract` → `intake.accept`, then `Extraction`."""

    def __init__(self, store: Store, scope: str, settings: Settings) -> None:
        self._store, self._scope, self._settings = store, scope, settings
        self.zone, self._extraction = settings.zone, Extraction(store, scope, settings)
        self._write, self._own_lease = self._extraction.write, self._extraction.own_lease
        self._redactor = Redactor(self._reader) if settings.redact else None

    def add_stream(
        self, messages: Iterable[NewMessage], *, edits: bool = True, progress: Progress | None = None
    ) -> Report:
        """Take in a stream, batch by batch. With `edits`, a known id with other text is a new message."""
        report, stream = Report(), intake.identified(messages)
        while batch := _next_batch(stream):
            report = combine(report, self._store_and_extract(batch, edits=edits, wait=True))
            if progress:
                progress(len(batch))
        return combine(report, self._extraction.extract_all(self._extraction.take_up_deferred(None)))

    def add(self, messages: Sequence[NewMessage], *, wait: bool) -> Report:
        """Store all of the messages or none. Without `wait`, their extraction is left in the queue."""
        return self._store_and_extract(list(intake.identified(messages)), edits=False, wait=wait)

    def add_facts(self, facts: batches.Facts) -> Report:
        requests = batches.requests(facts, self.zone, self._store.records_a_write or batches.MAX_FACTS)
        return self.add_exact(*requests) if requests else Report()

    def add_exact(self, *requests: exact.Request) -> Report:
        """Record exact claims, all in one write."""
        if not self._redactor:
            return self._add_exact(requests)
        masked = tuple(map(redacted_fact, requests))
        report = self._add_exact(masked)
        if report.id is None and masked != requests and requests[0].kind in ("ends", "never"):
            # It may have been stored before `redact` was set. If not, nothing is stored now either.
            return self._add_exact([replace(requests[0], reason=masked[0].reason)])
        return report

    def _add_exact(self, requests: Sequence[exact.Request]) -> Report:
        ontology = self._settings.ontology
        slips = spelling.slips(self._reader, ontology, [(r.relation, r.object is not None) for r in requests])
        try:
            report, difference = self._write(
                lambda writer: exact.state(writer, ontology, self.zone, *requests)
            )
        except exact.NoEffectError as rolled_back:
            report, difference = rolled_back.report, Difference()
        added = (entry.row for entry in difference.added)
        BatchIndexer(self._settings.embedder).index_facts(
            self._store, self._scope, ontology, added, self._write
        )
        return self._extraction.with_embedder_warning(replace(report, warnings=report.warnings + slips))

    def process_batch(self, *, limit: int, lease: float) -> Report | None:
        """Extract the oldest pending messages; None if there are none, or another worker has the scope."""
        if not checked_count(limit, "limit", "messages"):
            raise InputError("limit must be 1 or more")
        if not (isinstance(lease, int | float) and 0 <= lease <= _LONGEST_LEASE):
            raise InputError(f"lease must be a number of seconds, from 0 to {_LONGEST_LEASE:,}")
        length = timedelta(seconds=lease)
        jobs = self._write(partial(queue.lease, limit=limit, length=length))
        try:
            return self._extraction.extract_batch(jobs) if jobs else None
        except (StoreError, ModelError):
            with suppress(StoreError):  # not the messages' fault, so it does not count as an attempt
                self._write(partial(queue.release, jobs=jobs))
            raise

    def process(self, *, retry: bool, progress: Progress | None = None) -> Report:
        """Extract every pending message, even a leased one, and with `retry` every failed one."""
        states = ["pending", "failed", "retry"] if retry else ["pending"]
        jobs = self._reader.find(Job, *({"state": state} for state in states))
        return self._extraction.extract_all(jobs + self._extraction.take_up_deferred(None), progress)

    def reextract(
        self, session: str | None = None, progress: Progress | None = None, *, discard_submitted: bool = False
    ) -> Report:
        """Queue the stored messages again, so that an interrupted run can be finished, and extract them."""

        def requeue(writer: Writer, rows: Sequence[MessageRow]) -> list[Job]:
            if discard_submitted:
                writer.delete(readings.find(writer, (row.id for row in rows)))
            return queue.requeue(writer, rows, self._own_lease)

        report, low = Report(), 0
        match = {} if session is None else {"session": checked_name(session, "session")}
        while rows := self._reader.page(MessageRow, Range("position", low, limit=extraction.BATCH), **match):
            jobs = self._write(partial(requeue, rows=rows))
            report, low = combine(report, self._extraction.extract_all(jobs, progress)), rows[-1].position + 1
        return report

    def name_user(self, name: str, session: str | None) -> Report:
        """A kill leaves the messages named and queued, and "user" for another call to merge."""
        jobs = self._write(partial(naming.name_user, name=name, session=session, lease=self._own_lease))
        named, ontology = (
            Report(messages_known=len(jobs), messages_corrected=len(jobs)),
            self._settings.ontology,
        )
        report = combine(named, self._extraction.extract_all(jobs))
        merged = self._write(partial(merge_user, ontology=ontology, name=name, session=session))
        added = (entry.row for entry in merged.added)
        self._extraction.indexer.index_facts(self._store, self._scope, ontology, added, self._write)
        return combine(report, merged.report(self._scope))

    def submit(self, batch: str, claims: object, entities: object) -> Report:
        """Check an agent's answer, store it, and extract its messages from it. A kill leaves them queued."""
        while (jobs := self._store_answer(batch, claims, entities)) is None:
            pass
        return self._extraction.extract_all(jobs)

    def _store_answer(self, batch: str, claims: object, entities: object) -> list[Job] | None:
        """None if it must be checked again: something was forgotten, merged or corrected meanwhile."""
        epoch = self._reader.head().epoch
        rows, answers = unread.check(self._reader, self._settings, batch, claims, entities)

        def keep(writer: Writer) -> list[Job] | None:
            if writer.head().epoch != epoch:
                return None
            writer.put(readings.item(one, readings.ModelReading(answer)) for one, answer in answers.items())
            return queue.requeue(writer, rows, self._own_lease)

        return self._write(keep)

    def estimate(self, messages: Iterable[NewMessage]) -> Usage:
        """What the LLM would be sent for the messages that are not stored yet."""
        extractor = self._extraction.llm_extractor()
        if extractor is None:
            raise InputError("there is no cost to estimate: no LLM is set (--llm, llm= or GRAPHMEM_LLM)")
        usage, stream = Usage(), intake.identified(messages)
        while batch := _next_batch(stream):
            known = {row.id for row in self._reader.find(MessageRow, *({"id": m.id or ""} for m in batch))}
            usage += extractor.estimate(_preview(message) for message in batch if message.id not in known)
        return usage

    def _store_and_extract(self, messages: list[NewMessage], *, edits: bool, wait: bool) -> Report:
        messages = self._redactor.messages(messages) if self._redactor else messages

        def accept(writer: Writer) -> tuple[intake.Accepted, list[Job]]:
            lease = self._own_lease if wait else None
            taken = intake.accept(writer, messages, self._settings.claims_from, edits=edits, lease=lease)
            waiting = queue.adopt(writer, taken.rows, extraction.BATCH, lease) if lease and taken.rows else []
            later = [] if self._settings.model else turns.followers(writer, taken.rows + taken.corrected)
            return taken, waiting + queue.reread(writer, later, lease)

        (rows, corrected, known, report), others = self._write(accept)
        report = combine(report, Report(warnings=intake.future_warnings(rows + corrected, self.zone)))
        if not wait:
            return report
        interrupted = self._reader.find(Job, *({"message_id": one} for one in known))
        jobs = {Job(row.id, row.position) for row in rows} | {*interrupted, *others}
        return combine(report, self._extraction.extract_all(jobs))

    @property
    def _reader(self) -> Reader:
        return self._extraction.reader


def _next_batch(stream: Iterable[NewMessage]) -> list[NewMessage]:
    batch, size = [], 0
    for message in stream:
        batch.append(message)
        size += len(message.text)
        if len(batch) == extraction.BATCH or size >= BATCH_CHARACTERS:
            break
    return batch


def _preview(message: NewMessage) -> Message:
    role = message.role or "user"
    return Message(
        id=message.id or "",
        speaker=message.speaker or role,
        role=role,
        text=message.text,
        time=message.time or times.now(),
        session=message.session,
    )
