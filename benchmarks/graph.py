"""Time the graph queries on 5,000 people who all work at one hub: python benchmarks/graph.py [URL]."""

import sys
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from graphmem import Memory
from graphmem.model.names import entity_id, fold
from graphmem.model.records import AliasRow, EntityRow, FactRow, Record

PEOPLE = 5000
THEN = datetime(2020, 1, 1, tzinfo=UTC)


def records() -> Iterator[Record]:
    """Written straight to the store, since only reading is timed."""
    names = [f"Person {number}" for number in range(PEOPLE)]
    for name in ["Acme", *names]:
        yield EntityRow(entity_id(name), name, THEN)
        yield AliasRow(fold(name), entity_id(name), name, THEN)
    for number, name in enumerate(names):
        for relation, other in (("works_at", "Acme"), ("reports_to", names[number // 8])):
            if other != name:
                ends = entity_id(name), relation, entity_id(other)
                yield FactRow(f"f{number}{relation}", *ends, name, other, "open", THEN, valid_from=THEN)


def main() -> None:
    with Memory(sys.argv[1] if sys.argv[1:] else "memory://", scope=f"bench-{uuid.uuid4().hex}") as memory:
        queries: dict[str, Callable[[], object]] = {
            "entities()": memory.entities,
            "entities(name=)": lambda: memory.entities(name="person 49"),
            "related(hub, 2)": lambda: memory.related("Acme", 2),
            "path through the hub": lambda: memory.path("Person 4999", "Person 3000"),
            "subgraph(hub, 2, history=True)": lambda: memory.subgraph("Acme", 2, history=True),
            "subgraph()": memory.subgraph,
            "changes()": memory.changes,
        }
        memory._write(lambda writer: writer.put(records()))
        try:
            for name, query in queries.items():
                print(f"{name:32}{min(seconds(query) for _ in range(3)) * 1000:7.0f} ms")
        finally:
            memory._store.drop(memory.scope)


def seconds(query: Callable[[], object]) -> float:
    start = time.perf_counter()
    query()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
