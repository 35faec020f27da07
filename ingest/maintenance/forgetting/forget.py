"""Carry out a request to forget, or rehearse it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from graphmem.errors import InputError, ModelError, StoreError
from graphmem.ingest.maintenance.dry_run import rehearse
from graphmem.ingest.maintenance.forgetting import Erasure, scopes, targets
from graphmem.ingest.maintenance.forgetting.erasing import Eraser, Outcome
from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.ingest.pipeline.intake import new_message
from graphmem.ingest.pipeline.runner import Pipeline
from graphmem.model.arguments import message_ids
from graphmem.model.values import Message
from graphmem.settings import Settings
from graphmem.stores import Reader, Store, Writer

Finder = Callable[[Reader], targets.Target]


def finder(
    message: str | Iterable[str] | None,
    session: str | None,
    entity: str | None,
    note: str | None,
    *,
    everything: bool,
    tombstones: bool,
) -> Finder | None:
    """What finds the one thing that was named; None for the whole scope."""
    if not isinstance(everything, bool):
        raise InputError("everything must be True or False")
    if sum(one is not None for one in (message, session, entity, note)) + everything != 1:
        raise InputError("say what to forget: exactly one of message, session, entity, note or everything")
    if not tombstones and not everything:
        raise InputError("tombstones can be left out only when forgetting everything")
    if message is not None:
        return partial(targets.of_messages, ids=message_ids(message))
    if session is not None:
        return partial(targets.of_session, session=session)
    if entity is not None:
        return partial(targets.of_entity, name=entity)
    return None if note is None else partial(targets.of_note, name=note)


def forget(store: Store, scope: str, settings: Settings, find: Finder, *, dry_run: bool) -> Erasure:
    def erase(writer: Writer) -> Outcome:
        return Eraser(writer, settings.ontology, find(writer)).run()

    if dry_run:
        return replace(rehearse(store, scope, erase).erasure, dry_run=True)
    outcome = store.write(scope, erase)
    warnings = _scrub(store)
    try:
        Indexer(settings.embedder).index_facts(store, scope, settings.ontology, outcome.unindexed)
        if outcome.unread:  # adding a message that is stored and queued extracts it
            again = [new_message(Message._from_row(row)) for row in outcome.unread]
            warnings += Pipeline(store, scope, settings).add_at_once(again, wait=True).warnings
    except (ModelError, StoreError) as error:
        warnings += (f"it is erased, but run `graphmem process` and `graphmem reindex`: {error}",)
    return _wordless(outcome.erasure, warnings)


def forget_scope(store: Store, scope: str, *, tombstones: bool, dry_run: bool) -> Erasure:
    contents = store.read(scope, scopes.survey)
    if dry_run:
        return replace(contents, dry_run=True)
    if tombstones:
        scopes.empty(store, scope, tombstones=True)
    else:
        store.drop(scope)
    return _wordless(contents, _scrub(store))


def _scrub(store: Store) -> tuple[str, ...]:
    try:
        store.scrub()
    except StoreError as error:
        return (f"it is erased, but its words may stay in the store's files until the next forget: {error}",)
    return ()


def _wordless(erasure: Erasure, warnings: tuple[str, ...]) -> Erasure:
    warnings = erasure.warnings + warnings
    return replace(erasure, sample_messages=(), sample_facts=(), sample_entities=(), warnings=warnings)
