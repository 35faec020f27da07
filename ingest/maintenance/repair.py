"""Verify a scope's invariants, and mend what can be derived again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, pairwise

from msgspec.structs import replace

from graphmem.ingest.facts import storing
from graphmem.ingest.pipeline.indexing import Indexer
from graphmem.model import times
from graphmem.model.names import is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.records import AliasRow, Claim, EntityRow, FactRow, Job, Mention, MessageRow, Support
from graphmem.model.times import LATEST
from graphmem.model.values import Report
from graphmem.replay import Seed, row_seed, seed
from graphmem.stores import Reader, Store, Writer

_SEEDS_AT_ONCE = 2000


def check(store: Store, scope: str, ontology: Ontology) -> list[str]:
    def confirmed(find: Callable[[Reader], list[str]]) -> list[str]:
        """Neo4j lets a write land in the middle of a read, so a problem is sought again under the lock."""
        return store.read(scope, find) and store.write(scope, find)

    problems = confirmed(lambda reader: list(_damage(reader)))
    if not problems:  # a claim cannot be resolved without its entities
        for seeds in _seeds(store.reader(scope)):
            problems += confirmed(partial(_differences, ontology=ontology, seeds=seeds))
    return list(dict.fromkeys(problems))


def rebuild(store: Store, scope: str, ontology: Ontology, indexer: Indexer) -> Report:
    """Resolve every claim afresh. What differs is closed, not erased, so past answers stay as they were."""
    store.write(scope, _mend_damage)
    report = Report()
    for seeds in _seeds(store.reader(scope)):
        difference = store.write(scope, partial(_reconcile, ontology=ontology, seeds=seeds))
        indexer.index_facts(store, scope, ontology, (entry.row for entry in difference.added))
        report = storing.combine(report, difference.report(scope))
    return report


def _seeds(reader: Reader) -> Iterator[list[Seed]]:
    seeds = {seed(claim) for claim in reader.scan(Claim)}
    seeds |= set(map(row_seed, reader.scan(FactRow)))
    seeds |= set(map(row_seed, reader.scan(Support)))
    ordered = iter(sorted(seeds, key=lambda one: one[:3]))
    while some := list(islice(ordered, _SEEDS_AT_ONCE)):
        yield some


def _differences(reader: Reader, ontology: Ontology, seeds: list[Seed]) -> list[str]:
    difference = storing.resolve_and_compare(reader, ontology, seeds, times.now())
    return [
        f"fact {row.id} ({row.subject} {row.relation} {row.object}) is not what its claims resolve to"
        if isinstance(row, FactRow)
        else f"fact {row.fact_id} does not have the evidence that its claims resolve to"
        for row in (*difference.outdated, *difference.new)
    ]


def _reconcile(writer: Writer, ontology: Ontology, seeds: list[Seed]) -> storing.Difference:
    difference = storing.resolve_and_compare(writer, ontology, seeds, writer.now)
    storing.retire(writer, difference.outdated, difference.new)
    return difference


def _damage(reader: Reader) -> Iterator[str]:
    for row, lost in _broken_references(reader):
        name = f"claim {row.id}" if isinstance(row, Claim) else f"a record ({type(row).__name__})"
        yield f"{name} refers to {lost}, which is missing"
    for earlier, _ in _overlaps(reader):
        yield f"fact {earlier.id} has two versions recorded for the same time"


def _broken_references(reader: Reader) -> Iterator[tuple[Claim | Mention | AliasRow | Job, str]]:
    entities = {entity.id for entity in reader.scan(EntityRow)}
    messages = {message.id for message in reader.scan(MessageRow)}
    rows: Iterable[Claim | Mention | AliasRow | Job]
    for rows in (reader.scan(Claim), reader.scan(Mention), reader.scan(AliasRow), reader.scan(Job)):
        for row in rows:
            for name in ("subject_id", "object_id", "entity_id"):
                if is_entity(entity := getattr(row, name, "")) and entity not in entities:
                    yield row, f"entity {entity}"
            if (
                row.message_id is not None
                and row.message_id not in messages
                and not isinstance(row, AliasRow)
            ):
                yield row, f"message {row.message_id}"


def _mend_damage(writer: Writer) -> None:
    """Put back an entity that was deleted by hand, from its aliases; withdraw whatever is still cut off."""
    entities = {entity.id for entity in writer.scan(EntityRow)}
    lost = [alias for alias in writer.scan(AliasRow) if alias.entity_id not in entities and not alias.partial]
    writer.put(EntityRow(alias.entity_id, alias.name, alias.recorded_from) for alias in reversed(lost))
    broken = list({row: None for row, _ in _broken_references(writer)})
    writer.delete(row for row in broken if isinstance(row, Job))
    storing.retire(writer, [row for row in broken if not isinstance(row, Job)])
    writer.put(replace(earlier, recorded_to=later.recorded_from) for earlier, later in _overlaps(writer))


def _overlaps(reader: Reader) -> Iterator[tuple[FactRow, FactRow]]:
    versions = defaultdict(list)
    for row in reader.scan(FactRow, history=True):
        versions[row.id].append(row)
    for rows in versions.values():
        for earlier, later in pairwise(sorted(rows, key=lambda row: row.recorded_from)):
            if later.recorded_from < (earlier.recorded_to or LATEST):
                yield earlier, later
