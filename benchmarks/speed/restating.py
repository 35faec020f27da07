"""Adding one more claim to a subject and relation that has 2,000, and the space that restatements take."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.speed.bench import Bench, empty
from benchmarks.speed.chat import START
from benchmarks.speed.figures import Figure, side_by_side
from graphmem import Memory
from graphmem.ingest.facts import exact
from graphmem.stores.tables import TABLES

CLAIMS = 2000
# How many towns the claims go round: one fact said again and again, or a new fact every time.
SHAPES = {"restatements of one fact": 1, "changes among 50 values": 50}


def measure(bench: Bench) -> Iterator[Figure]:
    claims = bench.scaled(CLAIMS)
    for store in bench.stores:
        with empty(store) as url, Memory(url, embedder="none") as opened:
            for shape, towns in SHAPES.items():
                memory = opened.in_scope(shape)
                memory._pipeline.add_exact(*(_claim(number, towns) for number in range(claims)))
                add = partial(_add_next, memory, count(claims), towns)
                took = side_by_side({shape: add}, bench.scaled(30), warm_up=bench.scaled(20))[shape]
                target = 25 if store == "sqlite" else None
                yield Figure(f"one more claim after {claims:,} {shape}", store, took.median, "ms", target)
    if "sqlite" in bench.stores:
        yield from _storage(claims // 4)


def _claim(number: int, towns: int) -> exact.Request:
    said_at = START + timedelta(hours=number)
    return exact.request("holds", "Maya", "lives_in", f"Town {number % towns}", None, said_at=said_at)


def _add_next(memory: Memory, numbers: Iterator[int], towns: int) -> None:
    memory._pipeline.add_exact(_claim(next(numbers), towns))


def _storage(step: int) -> Iterator[Figure]:
    """Each restatement is a write of its own. Every store keeps the same records."""
    sizes, numbers = [], count()
    with empty("sqlite") as url:
        for _ in range(4):
            with Memory(url, embedder="none") as memory:
                for _ in range(step):
                    _add_next(memory, numbers, 1)
                records = sum(
                    1 for kind in TABLES for _ in memory._store.reader("default").scan(kind, history=True)
                )
            sizes.append(Path(url).stat().st_size)
    yield Figure(f"records after {4 * step:,} restatements", "sqlite", records, "")
    for quarter, (before, after) in (("second", sizes[:2]), ("last", sizes[2:])):
        yield Figure(f"a restatement in the {quarter} quarter", "sqlite", (after - before) / step, "bytes")
