"""Carry out a request to forget, or preview it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from graphmem.errors import InputError, ModelError, StoreError
from graphmem.ingest.maintenance.forgetting import Erasure, scopes, targets
from graphmem.ingest.maintenance.forgetting.erasing import Eraser, Outcome
from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.ingest.pipeline.intake import new_message
from graphmem.ingest.pipeline.runner import Pipeline
from graphmem.model.arguments import message_ids
from graphmem.model.values import Message
from graphmem.settings import Settings
from graphmem.stores import Reader, Store, Writer
from graphmem.stores.drafts import write_drafted

Finder = Callable[[Reader], targets.Target]


@dataclass(frozen=True)
class Request:
    """The arguments of `Memory.forget`."""

    message: str | Iterable[str] | None
    session: str | None
    entity: str | None
    note: str | None
    everything: bool
    tombstones: bool

    def __post_init__(self) -> None:
        named = sum(one is not None for one in (self.message, self.session, self.entity, self.note))
        if not isinstance(self.everything, bool):
            raise InputError("everything must be True or False")
        if named + self.everything != 1:
            raise InputError(
                "say what to forget: exactly one of message, session, entity, note or everything"
            )
        if not self.tombstones and not self.everything:
            raise InputError("tombstones can be left out only when forgetting everything")

    def finder(self) -> Finder | None:
        """The function that finds the named records; None for the whole scope."""
        if self.message is not None:
            return partial(targets.of_messages, ids=message_ids(self.message))
        if self.session is not None:
            return partial(targets.of_session, session=self.session)
        if self.entity is not None:
            return partial(targets.of_entity, name=self.entity)
        return None if self.note is None else partial(targets.of_note, name=self.note)


def forget(store: Store, scope: str, settings: Settings, request: Request, *, dry_run: bool) -> Erasure:
    find = request.finder()
    if find is None:
        return _forget_scope(store, scope, tombstones=request.tombstones, dry_run=dry_run)

    def erase(writer: Writer) -> Outcome:
        return Eraser(writer, settings.ontology, find(writer), reread=not settings.model).run()

    if dry_run:
        return replace(write_drafted(store, scope, erase, keep=False).erasure, dry_run=True)
    outcome = write_drafted(store, scope, erase)
    warnings = _scrub(store)
    try:
        Indexer(settings.embedder).index_facts(store, scope, settings.ontology, outcome.unindexed)
        if outcome.unread:  # adding a message that is stored and queued extracts it
            again = [new_message(Message._from_row(row, scope)) for row in outcome.unread]
            warnings += Pipeline(store, scope, settings).add(again, wait=True).warnings
    except (ModelError, StoreError) as error:
        warnings += (f"it is erased, but run `graphmem process` and `graphmem reindex`: {error}",)
    return _without_samples(outcome.erasure, warnings)


def _forget_scope(store: Store, scope: str, *, tombstones: bool, dry_run: bool) -> Erasure:
    contents = store.read(scope, scopes.survey)
    if dry_run:
        return replace(contents, dry_run=True)
    if tombstones:
        scopes.empty(store, scope, tombstones=True)
    else:
        store.drop(scope)
    return _without_samples(contents, _scrub(store))


def _scrub(store: Store) -> tuple[str, ...]:
    try:
        store.scrub()
    except StoreError as error:
        return (f"it is erased, but its words may stay in the store's files for now: {error}",)
    return ()


def _without_samples(erasure: Erasure, warnings: tuple[str, ...]) -> Erasure:
    warnings = erasure.warnings + warnings
    return replace(erasure, sample_messages=(), sample_facts=(), sample_entities=(), warnings=warnings)
