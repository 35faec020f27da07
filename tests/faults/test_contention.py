"""Eight processes write conflicting facts about one entity, from the moment that the scope is made."""

from itertools import pairwise

import pytest

from graphmem import Memory
from tests.faults import workers
from tests.faults.story import periods

pytestmark = pytest.mark.slow

WRITERS = 8


def at_once(processes, url, scope, calls_of_each):
    barrier = processes.Barrier(WRITERS)
    writers = [
        processes.Process(target=workers.make_calls, args=(url, scope, calls, barrier), daemon=True)
        for calls in calls_of_each
    ]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join(180)
    assert [writer.exitcode for writer in writers] == [0] * WRITERS


def test_the_result_is_that_of_one_writer_making_all_the_calls(processes, durable_url, scope):
    calls_of_each = [list(workers.conflicting_writes(number)) for number in range(WRITERS)]
    at_once(processes, durable_url, scope, calls_of_each)
    with Memory("memory://") as alone, Memory(durable_url, scope=scope) as memory:
        for method, arguments, options in (call for calls in calls_of_each for call in calls):
            getattr(alone, method)(*arguments, **options)
        assert periods(memory) == periods(alone)
        assert {"open", "ended", "retracted"} <= {fact.status for fact in memory.timeline()}
        assert [entity.name for entity in memory.entities()].count("Maya") == 1
        assert (len(memory.messages()), memory.check()) == (WRITERS + 1, [])


def test_undated_writes_make_one_unbroken_timeline_at_every_recorded_time(processes, durable_url, scope):
    towns = [[f"Town {writer}-{turn}" for turn in range(4)] for writer in range(WRITERS)]
    calls = [[("add_fact", ("Maya", "lives_in", town), {}) for town in own] for own in towns]
    at_once(processes, durable_url, scope, calls)
    with Memory(durable_url, scope=scope) as memory:
        timeline = memory.timeline("Maya", "lives_in")
        assert sorted(fact.object for fact in timeline) == [town for own in towns for town in own]
        assert all(earlier.valid_to == later.valid_from for earlier, later in pairwise(timeline))
        for fact in timeline:
            assert [then.object for then in memory.facts("Maya", recorded_at=fact.valid_from)] == [
                fact.object
            ]
        assert memory.check() == []
