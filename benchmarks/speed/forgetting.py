"""Forgetting the first of 150 claims about a subject and relation, and the first of 1,500."""

import time
from collections.abc import Iterator
from datetime import timedelta
from statistics import median

from benchmarks.speed.bench import Bench, empty
from benchmarks.speed.chat import START
from benchmarks.speed.figures import Figure, required
from graphmem import Memory

CLAIMS = 150
SOURCES = ("Ana", "Bo", "Cy", "Di", "Ed")
# How many towns the claims go round: one fact said again and again, or a new fact every time.
SHAPES = {"restatements": 1, "changes": 50}


def measure(bench: Bench) -> Iterator[Figure]:
    few = max(bench.scaled(CLAIMS), 2 * len(SOURCES))
    for store in bench.stores:
        # SQLite works in this process, so its CPU time leaves out whatever else the machine is doing.
        clock, unit = (time.process_time, "ms of CPU") if store == "sqlite" else (time.perf_counter, "ms")
        for shape, towns in SHAPES.items():
            took = {}
            for claims in (few, 10 * few):
                with empty(store) as url, Memory(url, embedder="none") as memory:
                    _fill(memory, claims, towns)
                    times = []
                    for source in SOURCES:
                        began = clock()
                        required(memory.forget(entity=source).claims == 1, "forget")
                        times.append(1000 * (clock() - began))
                took[claims] = median(times)
                yield Figure(f"forget the first of {claims:,} {shape}", store, took[claims], unit)
            yield Figure(f"forget at ten times the {shape}", store, took[10 * few] / took[few], "×", 12)


def _fill(memory: Memory, claims: int, towns: int) -> None:
    """Each claim is a write of its own. The first few name who told them, and go with that name."""
    for number in range(claims):
        reason = f"{SOURCES[number]} said so" if number < len(SOURCES) else None
        said_at = START + timedelta(hours=number)
        memory.add_fact("Maya", "lives_in", f"Town {number % towns}", said_at=said_at, reason=reason)
