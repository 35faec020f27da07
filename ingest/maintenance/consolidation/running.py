"""One run of consolidation, and its undoing."""

from dataclasses import replace
from functools import partial
from typing import TypeVar

from msgspec import structs

from graphmem.errors import InputError, NotFoundError
from graphmem.ingest.entities import merging
from graphmem.ingest.facts import storing
from graphmem.ingest.maintenance.consolidation import (
    Consolidation,
    Duplicate,
    duplicates,
    journal,
    observations,
    review,
)
from graphmem.ingest.pipeline.budget import DailyBudget
from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.model import times
from graphmem.model.arguments import checked_count
from graphmem.model.ontology import Ontology
from graphmem.model.records import AliasRow, Claim, EntityRow, is_sure
from graphmem.model.values import Fact, Report
from graphmem.providers.llm import LLM, LLMError
from graphmem.settings import Settings
from graphmem.stores import Reader, Store, Writer

New = TypeVar("New", AliasRow, Claim)


class Consolidator:
    def __init__(self, store: Store, scope: str, settings: Settings) -> None:
        self._store, self._scope, self._settings = store, scope, settings
        self._reader, self._ontology = store.reader(scope), settings.ontology
        self._run = times.now().isoformat(timespec="microseconds")

    def run(self, *, dry_run: bool, budget: int, everything: bool) -> Consolidation:
        if checked_count(budget, "budget", "tokens") and self._settings.model is None:
            raise InputError("a budget is for an LLM, and none is set (--llm, llm= or GRAPHMEM_LLM)")
        reader = self._reader
        last = journal.progress(reader)
        start = journal.Progress() if everything else last
        aliases, alias_cursor = _since(reader, AliasRow, start.aliases)
        merged, doubtful = self._merge({alias.entity_id for alias in aliases}, dry_run=dry_run)
        claims, claim_cursor = _since(reader, Claim, start.claims)
        stated = [claim for claim in claims if claim.origin != "inferred" and is_sure(claim.confidence)]
        conflicts = tuple(review.conflicts(reader, self._ontology, stated))
        result = Consolidation(merged=merged, doubtful=doubtful, conflicts=conflicts, dry_run=dry_run)
        if dry_run:
            return result
        subjects = {claim.subject_id for claim in stated} | set(last.waiting)
        self._store.write(
            self._scope, partial(_advance, cursors=(alias_cursor, claim_cursor), subjects=subjects)
        )
        return self._observe(result, self._settings.llm, budget) if budget and self._settings.llm else result

    def undo(self) -> Report:
        return self._indexed(self._store.write(self._scope, partial(_undo, ontology=self._ontology)))

    def _merge(
        self, new_ids: set[str], *, dry_run: bool
    ) -> tuple[tuple[Duplicate, ...], tuple[Duplicate, ...]]:
        """Each merge is a write of its own, so that the scope is never locked for long."""
        merged: list[Duplicate] = []
        doubtful: list[Duplicate] = []
        gone: set[str] = set()
        for ids, reason in duplicates.candidates(self._reader, new_ids).items():
            pair = (
                duplicates.judge(self._reader, self._ontology, ids, reason) if gone.isdisjoint(ids) else None
            )
            if pair is None:
                continue
            listed = duplicates.listed(pair)
            if not pair.clear:
                doubtful.append(listed)
            elif dry_run or self._join(pair):
                merged.append(listed)
                gone.add(pair.entity.id)
        return tuple(merged), tuple(one for one in doubtful if gone.isdisjoint((one.entity_id, one.into_id)))

    def _join(self, pair: duplicates.Pair) -> bool:
        def join(writer: Writer) -> Report | None:
            if any(writer.get(EntityRow, id=one.id) != one for one in (pair.entity, pair.into)):
                return None  # someone else got there first
            journal.log(writer, self._run, merged=[pair.entity.id])
            return merging.merge(writer, self._ontology, pair.entity, pair.into).report(writer.scope)

        report = self._store.write(self._scope, join)
        return report is not None and bool(self._indexed(report))

    def _observe(self, result: Consolidation, llm: LLM, budget: int) -> Consolidation:
        daily = DailyBudget(self._store, self._scope, self._settings.daily_tokens)
        meter, usage = observations.Allowance(budget, daily), result.usage
        drawn: list[Fact] = []
        waiting = journal.progress(self._reader).waiting
        for person in sorted(
            self._reader.find(EntityRow, *({"id": one} for one in waiting)), key=lambda e: e.id
        ):
            try:
                claims, spent = observations.propose(self._reader, self._ontology, person, llm, meter)
            except LLMError as error:
                warning = f"observations stopped, and the next run will go on from here: {error}"
                return replace(
                    result, observations=tuple(drawn), usage=usage + error.usage, warnings=(warning,)
                )
            report = self._store.write(self._scope, partial(self._note, person=person, claims=claims))
            drawn += self._indexed(report).added
            usage += spent
        return replace(result, observations=tuple(drawn), usage=usage)

    def _note(self, writer: Writer, person: EntityRow, claims: list[Claim]) -> Report:
        reached = journal.progress(writer)
        waiting = [one for one in reached.waiting if one != person.id]
        journal.save_progress(writer, structs.replace(reached, waiting=waiting))
        difference = observations.store(writer, self._ontology, claims)
        journal.log(writer, self._run, inferred=[c.id for entry in difference.added for c in entry.claims])
        return difference.report(self._scope)

    def _indexed(self, report: Report) -> Report:
        Indexer(self._settings.embedder).index_facts(self._store, self._scope, self._ontology, report.added)
        return report


def _since(reader: Reader, kind: type[New], cursor: int) -> tuple[list[New], int]:
    found: list[New] = []
    while True:
        rows, cursor = reader.changes(kind, cursor, 2000)
        if not rows:
            return found, cursor
        found += (row for row in rows if row.recorded_to is None)


def _advance(writer: Writer, cursors: tuple[int, int], subjects: set[str]) -> None:
    entities = writer.find(EntityRow, *({"id": one} for one in subjects))
    people = sorted(e.id for e in entities if e.type in (None, "person") and not e.merged_into)
    journal.save_progress(writer, journal.Progress(*cursors, people))


def _undo(writer: Writer, ontology: Ontology) -> Report:
    run = journal.pop_last_run(writer)
    if run is None:
        raise NotFoundError("there is no consolidation to undo")
    inferred = writer.find(Claim, *({"id": one} for one in run.inferred))
    report = storing.record(writer, ontology, withdrawn=inferred).report(writer.scope)
    for identifier in reversed(run.merged):
        entity = writer.get(EntityRow, id=identifier)
        if entity and entity.merged_into:
            report = storing.combine(report, merging.unmerge(writer, ontology, entity).report(writer.scope))
    return report
