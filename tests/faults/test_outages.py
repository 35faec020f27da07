"""A Neo4j that is killed in mid-write, a full disk under SQLite, and an LLM that hangs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC
from itertools import count

import pytest

from graphmem import Memory, StoreUnavailableError
from graphmem.ingest.facts import exact
from tests.faults import workers
from tests.support.http_server import eventually
from tests.support.llm_batches import claim
from tests.support.llm_server import Answer

pytestmark = pytest.mark.slow


def people(numbers):
    return {f"Person {number}" for number in numbers}


def assert_each_once(memory, numbers):
    facts = memory.timeline()
    assert sorted(fact.subject for fact in facts) == sorted(people(numbers))
    assert all(len(fact.evidence) == 1 for fact in facts)
    assert sorted(m.id for m in memory.messages()) == sorted(f"m{n}" for n in numbers if n % 2 == 0)
    assert (memory.check(), memory.backlog().pending) == ([], 0)


def test_neo4j_is_killed_in_mid_write_and_the_same_memory_carries_on(private_neo4j):
    numbers, acknowledged = count(), []

    def write_until_refused():
        for number in numbers:
            try:
                workers.numbered_write(memory, number)
            except StoreUnavailableError:
                return number
            acknowledged.append(number)
        return None

    def write_and_kill(writer):
        exact.state(writer, memory._ontology, UTC, exact.request("holds", "Ghost", "lives_in", "Paris", None))
        private_neo4j.kill()

    with Memory(private_neo4j.url) as memory, ThreadPoolExecutor() as pool:
        writers = [pool.submit(write_until_refused) for _ in range(4)]
        try:
            eventually(lambda: len(acknowledged) >= 20 or any(writer.done() for writer in writers))
            with pytest.raises(StoreUnavailableError, match="cannot reach Neo4j"):
                memory.in_scope("other")._write(write_and_kill)
        finally:
            private_neo4j.kill()
        refused = [writer.result() for writer in writers]
        assert len(acknowledged) >= 20

        private_neo4j.start()
        assert people(acknowledged) <= {fact.subject for fact in memory.facts()}
        assert (memory.check(), memory.scopes()) == ([], ["default"])
        for number in refused:
            workers.numbered_write(memory, number)
        assert_each_once(memory, acknowledged + refused)


@pytest.mark.parametrize("room", range(0, 600_000, 50_000))
def test_a_full_disk_refuses_the_write_and_loses_nothing(processes, tmp_path, room):
    """A limit on the size of files stands in for the disk. Each amount of room stops another write."""
    path, results = tmp_path / "graphmem.db", processes.Queue()
    process = processes.Process(target=workers.fill_the_disk, args=(path, room, results), daemon=True)
    process.start()
    refused, error, subjects, problems = results.get(timeout=120)
    process.join(60)
    assert str(path) in error and "disk" in error and "\n" not in error
    assert people(range(refused)) <= subjects and problems == []
    with Memory(path) as memory:
        assert_each_once(memory, range(refused + 1))


def test_an_llm_that_hangs_blocks_nobody_and_loses_nothing(llm_server, store_url, scope, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_LLM_TIMEOUT", "0.5")
    asked, others_done = threading.Event(), threading.Event()

    def hang(_):
        asked.set()
        return Answer({"claims": []}, delay=600)

    llm_server.default = hang
    moved = {"id": "m1", "speaker": "Maya", "time": "2024-06-17", "text": "I moved to Lisbon last week."}
    with Memory(store_url, scope=scope, llm=llm_server.model) as memory, ThreadPoolExecutor() as pool:
        complete = memory._settings.llm.complete

        def hang_until_others_are_done(*arguments, **options):
            try:
                return complete(*arguments, **options)
            finally:
                assert others_done.wait(60), "the call holds a lock that the others need"

        monkeypatch.setattr(memory._settings.llm, "complete", hang_until_others_are_done)
        adding = pool.submit(memory.add, [moved])
        assert asked.wait(120)
        assert [hit.id for hit in memory.search("Lisbon", kind="message")] == ["m1"]
        assert memory.add_fact("Maya", "works_at", "Acme").facts_added == 1
        others_done.set()

        assert any("did not answer in 0.5 s" in warning for warning in adding.result(120).warnings)
        assert [fact.object for fact in memory.facts("Maya", "lives_in")] == ["Lisbon"]
        assert (memory.backlog().retry, memory.check()) == (1, [])

        llm_server.script({"claims": [claim("moved to Lisbon", "lives_in", "Lisbon", kind="starts")]})
        assert memory.process(retry=True).usage.calls == 1
        assert sorted((f.object, len(f.evidence)) for f in memory.timeline()) == [("Acme", 1), ("Lisbon", 1)]
        assert (memory.backlog().retry, memory.check()) == (0, [])
