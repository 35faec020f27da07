"""A machine whose clock is wrong."""

import io
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from graphmem import Memory
from graphmem.model import times
from graphmem.stores import Writer
from tests.support.maintenance import held, stored

pytestmark = pytest.mark.usefixtures("no_embedder")

YEAR = timedelta(days=365)


@contextmanager
def clock_off_by(error, memory=None):
    """With `memory`, its store's own clock is as wrong."""

    def wrong(*_):
        return datetime.now(UTC) + error

    with patch.object(times, "now", wrong):
        if memory is None:
            yield
            return
        writer = memory._store.write(memory.scope, type)
        with patch.object(writer, "store_clock", wrong), patch.object(writer, "clock", Writer.clock):
            yield


@pytest.mark.parametrize("store_too", [False, True])
@pytest.mark.parametrize("error", [timedelta(minutes=5), YEAR])
def test_writes_after_one_with_a_fast_clock_are_recorded_when_they_happen(memory, error, store_too):
    memory.add_fact("Maya", "lives_in", "Rome")
    earlier = times.now()
    with clock_off_by(error, memory if store_too else None):
        memory.add_fact("Maya", "lives_in", "Paris")
        memory.add_fact("Maya", "likes", "tea")
        memory.add_note("Be brief.")
        memory.add(["Hello."], wait=False)
    before = times.now()
    (berlin,) = memory.add_fact("Maya", "lives_in", "Berlin").added
    now = times.now()

    assert before <= berlin.recorded_from <= now
    assert held(memory, "Maya") == held(memory, "Maya", recorded_at=now) == ["Berlin", "tea"]
    assert held(memory, "Maya", recorded_at=earlier) == ["Rome"]
    assert [fact.object for fact in memory.timeline("Maya", "lives_in")] == ["Rome", "Paris", "Berlin"]
    assert earlier < memory.messages()[0].time < now
    assert memory.notes(at=now)[0].entries == ("Be brief.",)
    assert memory.check() == []
    memory.export(archive := io.BytesIO())
    assert memory.in_scope(f"{memory.scope}-copy").restore(io.BytesIO(archive.getvalue())).messages == 1


def test_an_undated_fact_takes_its_right_place_among_dated_ones(memory):
    with clock_off_by(YEAR, memory):
        memory.add_fact(
            "Maya", "lives_in", "Oslo", valid_from=datetime.now(UTC) + YEAR / 2, said_at="2020-01-01"
        )
        memory.add_fact("Maya", "lives_in", "Paris")
    memory.add_note("Be brief.")
    assert (held(memory, "Maya"), memory.check()) == (["Paris"], [])


def test_on_neo4j_a_fast_machine_goes_by_the_servers_clock(neo4j_url, scope):
    with Memory(neo4j_url, scope=scope) as memory:
        with clock_off_by(YEAR):
            memory.add_fact("Maya", "lives_in", "Paris")
        assert held(memory, "Maya") == held(memory, "Maya", recorded_at=times.now()) == ["Paris"]


def test_a_slow_machine_rewrites_no_history(memory):
    memory.add_fact("Maya", "lives_in", "Paris")
    before = stored(memory)
    with clock_off_by(-YEAR):
        memory.add_note("Be brief.")
    assert set(before) < set(stored(memory))


def test_nor_does_a_clock_that_is_set_back_into_the_history(memory):
    for days in (30, 20, 10):
        with clock_off_by(-timedelta(days), memory):
            memory.add_fact("Maya", "likes", f"day {days}")
    before = stored(memory)
    for error in (-timedelta(25), -50 * YEAR):
        with clock_off_by(error, memory):
            memory.add_note(f"Off by {error}.")
    assert set(before) < set(stored(memory))
