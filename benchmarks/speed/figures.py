"""Take times, and hold them against targets."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median, quantiles
from typing import TypeVar

K = TypeVar("K")


@dataclass(frozen=True)
class Figure:
    measure: str
    store: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        return too_high or (self.at_least is not None and self.value < self.at_least)

    def __str__(self) -> str:
        limits = (("at most", self.at_most), ("at least", self.at_least))
        target = "".join(f"  ({words} {limit:g})" for words, limit in limits if limit is not None)
        number = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f"{self.store:7}{self.measure:62}{number:>8} {self.unit}{target}{'  MISSED' * self.missed}"


class Times(list[float]):
    """In milliseconds."""

    @property
    def median(self) -> float:
        return median(self)

    @property
    def p95(self) -> float:
        return quantiles(self, n=20, method="inclusive")[-1]


def milliseconds(call: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - began)


def side_by_side(calls: Mapping[K, Callable[[], object]], rounds: int, warm_up: int = 0) -> dict[K, Times]:
    """The calls take turns, and swap places each round, so that the machine's moods fall on all alike."""
    times = {label: Times() for label in calls}
    for number in range(-warm_up, rounds):
        for label in list(calls)[:: 1 if number % 2 else -1]:
            took = milliseconds(calls[label])
            if number >= 0:
                times[label].append(took)
    return times


def required(found: object, what: str) -> None:
    """A fast answer counts only if it is an answer."""
    if not found:
        raise RuntimeError(f"{what} found nothing")
