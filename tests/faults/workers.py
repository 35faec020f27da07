"""What the tests' own processes do."""

import os
import random
import resource
import signal
import threading
from itertools import count
from pathlib import Path

from graphmem import Memory, StoreError
from graphmem.ingest.pipeline import extraction
from graphmem.stores import Writer

BATCH = 6
TOWNS = ["Paris", "Berlin", "Rome", "Oslo", "Lima"]


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def ingest(url, scope, file, acknowledged, *, fatal_step=None, fatal_delay=None):
    """Die at a step of a write, or some seconds after one. Returns the number of steps."""
    steps = count()

    def step():
        if next(steps) == fatal_step:
            die() if fatal_delay is None else threading.Timer(fatal_delay, die).start()

    def then_step(function):
        def stepping(*arguments):
            result = function(*arguments)
            step()
            return result

        return stepping

    def acknowledge(messages):
        acknowledged.value += messages

    extraction.BATCH = BATCH
    Writer.run = then_step(Writer.run)  # just before the commit
    with Memory(url, scope=scope) as memory:
        Writer.put = then_step(Writer.put)
        memory._store.write = then_step(memory._store.write)  # just after it
        memory.ingest(file, progress=acknowledge)
    return next(steps)


def count_steps(url, scope, file, acknowledged, steps):
    steps.value = ingest(url, scope, file, acknowledged)


def conflicting_writes(number):
    """The calls of one writer. Its dates collide with those of the others."""
    chance = random.Random(number)
    for turn in range(12):
        town, day = chance.choice(TOWNS), f"{chance.randrange(2010, 2020)}-01-01"
        said_at = f"2024-01-{turn + 1:02}T00:00:{number:02}Z"
        method = chance.choice(["add_fact", "add_fact", "add_fact", "end_fact", "retract_fact"])
        when = {"valid_from" if method == "add_fact" else "at": day}
        yield method, ("Maya", "lives_in", town), {**when, "said_at": said_at}
    moved = {"speaker": "Maya", "time": f"2024-02-0{number + 1}", "text": f"I moved to {town} in 2021."}
    yield "add", ([{"id": f"move{number}", **moved}],), {}
    yield "add", ([{"id": "shared", "speaker": "Maya", "time": "2024-03-01", "text": "I work at Acme."}],), {}


def make_calls(url, scope, calls, barrier):
    barrier.wait(60)
    with Memory(url, scope=scope) as memory:
        for method, arguments, options in calls:
            getattr(memory, method)(*arguments, **options)


def numbered_write(memory, number):
    """Facts and messages by turns. Making one again adds nothing."""
    if number % 2:
        memory.add_fact(f"Person {number}", "lives_in", "Paris", said_at="2024-01-01")
    else:
        message = {"id": f"m{number}", "speaker": f"Person {number}", "text": "I live in Paris."}
        memory.add([{**message, "time": "2024-01-01", "session": f"s{number}"}])


def fill_the_disk(path, room, results):
    """Write until no file may grow, try to read, and then make room and write again."""
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Memory(path) as memory:
        numbered_write(memory, 0)
        resource.setrlimit(resource.RLIMIT_FSIZE, (Path(f"{path}-wal").stat().st_size + room, most))
        try:
            for number in range(1, 1000):
                numbered_write(memory, number)
        except StoreError as error:
            seen = {fact.subject for fact in memory.facts()}, memory.check()
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
            numbered_write(memory, number)
            results.put((number, str(error), *seen))
    results.put(None)
