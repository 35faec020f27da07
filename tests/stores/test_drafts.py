"""A write that is worked out without the lock."""

import random
from contextlib import closing

import pytest

from graphmem.model.records import Job
from graphmem.stores import open_store
from graphmem.stores.base import Range
from graphmem.stores.drafts import write_drafted


@pytest.fixture
def store(store_url):
    with closing(open_store(store_url)) as opened:
        yield opened


def edit_and_look(writer):
    chance, seen = random.Random(0), []
    for _ in range(12):
        jobs = [Job(f"m{n}", n, chance.choice(["pending", "failed"])) for n in chance.sample(range(12), 3)]
        chance.choice([writer.put, writer.put, writer.delete])(jobs)
        first, cursor = writer.changes(Job, 0, 5)
        seen += [
            set(writer.find(Job, {"state": "failed"}, {"message_id": "m1"})),
            writer.page(Job, Range("position", 2, 11, limit=2, descending=True), state="pending"),
            (writer.count(Job), writer.count(Job, state="pending")),
            (first, writer.changes(Job, cursor, 100)[0]),
        ]
    return seen


def test_a_draft_sees_and_stores_what_a_write_would(store, scope):
    direct = f"{scope}-direct"
    for one in (scope, direct):
        store.write(one, lambda writer: writer.put(Job(f"m{n}", n) for n in range(8)))
    before, expected = store.reader(scope).head(), store.write(direct, edit_and_look)
    assert write_drafted(store, scope, edit_and_look, keep=False) == expected
    assert store.reader(scope).head() == before
    assert write_drafted(store, scope, edit_and_look) == expected
    assert list(store.reader(scope).scan(Job)) == list(store.reader(direct).scan(Job))


@pytest.mark.parametrize("interruptions", [1, 2])
def test_a_draft_that_another_write_outdates_is_made_again(store, scope, interruptions):
    waiting = list(range(interruptions))

    def fail_all(writer):
        jobs = writer.find(Job, {"state": "pending"})
        if waiting:
            number = waiting.pop()
            store.write(scope, lambda other: other.put([Job(f"m{number}", number)]))
        writer.put(Job(job.message_id, job.position, "failed") for job in jobs)

    write_drafted(store, scope, fail_all)
    assert [job.state for job in store.reader(scope).scan(Job)] == ["failed"] * interruptions
