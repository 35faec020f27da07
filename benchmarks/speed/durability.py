"""Acknowledged writes that are lost, over 200 forks and 1,000 kills."""

import os
import random
import signal
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import IO

from benchmarks.speed.bench import Bench, empty
from benchmarks.speed.figures import Figure, required
from graphmem import Memory

FORKS, KILLS = 200, 1000
WORKERS, WRITES = 4, 6


def measure(bench: Bench) -> Iterator[Figure]:
    for store in bench.stores:
        with empty(store) as url:
            for what, run, times in (("forks", _forks, FORKS), ("kills", _kills, KILLS)):
                times = bench.scaled(times)
                acknowledged = run(partial(Memory, url, scope=what, embedder="none"), times)
                required(acknowledged, what)
                with Memory(url, scope=what, embedder="none") as memory:
                    lost, problems = acknowledged - {fact.subject for fact in memory.facts()}, memory.check()
                yield Figure(f"writes acknowledged over {times:,} {what}", store, len(acknowledged), "")
                yield Figure(f"writes lost over {times:,} {what}", store, len(lost), "", 0)
                yield Figure(f"problems that check finds after the {what}", store, len(problems), "", 0)


def _forks(opened: Callable[[], Memory], forks: int) -> set[str]:
    """Workers inherit an open memory, which the parent closes once each has written."""
    acknowledged = set()
    for first in range(0, forks, WORKERS):
        with opened() as memory:
            memory.add_fact(f"Parent {first}", "lives_in", "Paris")
            numbers = range(first, min(first + WORKERS, forks))
            workers = [_fork_writer(memory, number, range(WRITES)) for number in numbers]
            acknowledged |= {f"Parent {first}", *(told.readline().strip() for _, told in workers)}
        for process, told in workers:
            with told:
                acknowledged.update(told.read().splitlines())
            required(os.waitpid(process, 0)[1] == 0, "a worker failed, and so it")
    return acknowledged


def _kills(opened: Callable[[], Memory], kills: int) -> set[str]:
    """Each child writes without end, and is killed at a random moment after its first write."""
    acknowledged, chance = set(), random.Random(0)
    with opened() as memory:
        for number in range(kills):
            began = time.perf_counter()
            process, told = _fork_writer(memory, number, count())
            with told:
                acknowledged.add(told.readline().strip())
                time.sleep(chance.uniform(0, (time.perf_counter() - began) / 2))
                os.kill(process, signal.SIGKILL)
                acknowledged.update(told.read().splitlines())
            required(os.WIFSIGNALED(os.waitpid(process, 0)[1]), "a child failed before its kill, and so it")
    return acknowledged


def _fork_writer(memory: Memory, number: int, turns: Iterable[int]) -> tuple[int, IO[str]]:
    """A child's id, and a pipe on which it names the subject of each write that has returned."""
    reading, writing = os.pipe()
    if process := os.fork():
        os.close(writing)
        return process, os.fdopen(reading)
    try:
        os.close(reading)
        for turn in turns:
            memory.add_fact(f"Person {number}-{turn}", "lives_in", "Paris")
            os.write(writing, f"Person {number}-{turn}\n".encode())
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
