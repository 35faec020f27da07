"""`add_facts` against single calls of `add_fact`, with default settings, so that facts are embedded too."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from statistics import median
from typing import Any

from benchmarks.speed.bench import Bench, empty
from benchmarks.speed.chat import name
from benchmarks.speed.figures import Figure, milliseconds
from graphmem import Memory

SINGLE, BATCH, ROUNDS = 100, 2000, 3
Row = dict[str, Any]


def account(number: int) -> Row:
    """Five facts for each customer."""
    customer = number // 5
    fact = [
        {"relation": "seats", "value": customer},
        {"relation": "monthly_price", "value": Decimal(customer).scaleb(-2)},
        {"relation": "renews_on", "value": date(2025, 1, 1) + timedelta(days=customer % 700)},
        {"relation": "plan", "value": ("Starter", "Team", "Enterprise")[customer % 3]},
        {"relation": "located_in", "object": f"Town {customer % 50}"},
    ][number % 5]
    return {"subject": f"{name(customer)} Labs", **fact}


def employee(number: int) -> Row:
    """A new entity for each fact."""
    return {"subject": name(number), "relation": "works_at", "object": f"Company {number % 50}"}


def contact(number: int) -> Row:
    """Nothing repeats, so the embedder reads it all."""
    return {"subject": name(number), "relation": "email", "value": f"{name(number).lower()}@example.com"}


SHAPES: dict[str, Callable[[int], Row]] = {
    "five facts a subject": account,
    "one fact a subject": employee,
    "one text a subject": contact,
}


def measure(bench: Bench) -> Iterator[Figure]:
    for store in bench.stores:
        with empty(store) as url:
            yield from measure_at(url, store, bench.scaled(SINGLE), bench.scaled(BATCH))


def measure_at(url: str, store: str, single: int, batch: int) -> Iterator[Figure]:
    """The two take turns, each in a new scope. The first round only warms up."""
    with Memory(url) as opened:
        for shape, row in SHAPES.items():
            rows, alone, together = list(map(row, range(batch))), [], []
            for turn in range(ROUNDS + 1):
                one, other = (opened.in_scope(f"{shape} {turn} {way}") for way in ("single", "batch"))
                alone.append(single / milliseconds(partial(_singly, one, rows[:single])))
                together.append(batch / milliseconds(other.add_facts, rows))
            slow, fast = 1000 * median(alone[1:]), 1000 * median(together[1:])
            yield Figure(f"add_fact, {shape}", store, slow, "facts/s")
            yield Figure(f"add_facts, {shape}", store, fast, "facts/s")
            yield Figure(f"add_facts against add_fact, {shape}", store, fast / slow, "times", at_least=10)


def _singly(memory: Memory, rows: list[Row]) -> None:
    for row in rows:
        memory.add_fact(**row)
