"""Reading one entity and adding one fact, in a store of 100,000 facts and in one ten times as large."""

import random
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.bench import Bench, DataSet
from benchmarks.speed.figures import Figure, required, side_by_side
from benchmarks.speed.loading import Stated, load
from graphmem import Memory

# Each person has these ten facts. There are always 1,000 objects of a kind, so each gathers ever more edges.
RELATIONS = [*["lives_in"] * 2, *["works_at"] * 2, *["likes"] * 3, *["uses"] * 2, "owns"]
OBJECTS = 1000
READ_TARGETS = {"sqlite": 1, "neo4j": 10}
chance = random.Random()


def fill(memory: Memory, numbers: range) -> None:
    def fact(number: int) -> Stated:
        person, place = divmod(number, len(RELATIONS))
        relation = RELATIONS[place]
        thing = f"{relation} {(person * 7 + place * 101) % OBJECTS}"
        return Stated(f"Person {person}", relation, thing, 2010 + place)

    load(memory, [fact(number) for number in numbers])


def pair(bench: Bench, store: str) -> list[DataSet]:
    return [
        DataSet("facts-small", store, bench.scaled(bench.most_facts // 10), fill, 5000),
        DataSet("facts-large", store, bench.scaled(bench.most_facts), fill, 5000, page_cache="6g"),
    ]


def data_sets(bench: Bench) -> list[DataSet]:
    return [data for store in bench.stores for data in pair(bench, store)]


def measure(bench: Bench) -> Iterator[Figure]:
    for store in bench.stores:
        small, large = pair(bench, store)
        with (
            bench.url(small) as small_url,
            bench.url(large) as large_url,
            Memory(small_url, embedder="none") as few,
            Memory(large_url, embedder="none") as many,
        ):
            for data in (small, large):
                _read_through(bench.folder(data))
            yield from _compare(bench, store, {bench.built(small): few, bench.built(large): many})
            command = partial(_command, large_url)
            took = side_by_side({"": command}, rounds=bench.scaled(9), warm_up=1)[""].median
            yield Figure("`graphmem facts`, as a whole process", store, took / 1000, "s", at_most=0.5)


def _read_through(folder: Path) -> None:
    """Into the system's cache, or the larger store would be timed against the disk and the smaller not."""
    for file in folder.rglob("*"):
        if file.is_file() and "transactions" not in file.parts:
            with file.open("rb") as stream:
                while stream.read(2**24):
                    pass


def _compare(bench: Bench, store: str, memories: dict[int, Memory]) -> Iterator[Figure]:
    operations: list[tuple[str, Callable[[Memory, str], object], int, float | None]] = [
        ("facts", Memory.facts, 1500, READ_TARGETS[store]),
        ("timeline", Memory.timeline, 500, READ_TARGETS[store]),
        ("add_fact", _move, 150, None),
    ]
    for name, operation, rounds, target in operations:
        calls = {size: partial(_on_someone, operation, memory, size) for size, memory in memories.items()}
        times = side_by_side(calls, bench.scaled(rounds), warm_up=bench.scaled(rounds))
        for size, took in times.items():
            yield Figure(f"{name}, {size:,} facts, median", store, took.median, "ms", at_most=target)
            yield Figure(f"{name}, {size:,} facts, p95", store, took.p95, "ms")
        few, many = (took.median for took in times.values())
        yield Figure(f"{name}, large against small", store, many / few, "×", at_most=1.3)


def _on_someone(operation: Callable[[Memory, str], object], memory: Memory, size: int) -> None:
    person = f"Person {chance.randrange(size // len(RELATIONS))}"
    required(operation(memory, person), person)


def _move(memory: Memory, person: str) -> object:
    """To a known town, which ends the fact before it. The reason makes it a new claim."""
    town = f"lives_in {chance.randrange(OBJECTS)}"
    return memory.add_fact(person, "lives_in", town, reason=secrets.token_hex(4))


def _command(url: str) -> None:
    output = subprocess.check_output([sys.executable, "-m", "graphmem", "facts", "Person 7", "--url", url])
    required(b"works_at" in output, "the command")
