"""A `Memory` that is open across `fork`, as under gunicorn's preload."""

import gc
import multiprocessing
import os
import threading
from contextlib import contextmanager
from itertools import count

import pytest

from graphmem import Memory, StoreError, forks
from graphmem.providers.llm import LLM, load_litellm
from graphmem.queries.context.deadlines import finishes_within

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded, use of fork:DeprecationWarning"),
]


def forked(work, *arguments):
    child = multiprocessing.get_context("fork").Process(target=work, args=arguments, daemon=True)
    child.start()
    return child


def assert_succeed(*children):
    for child in children:
        child.join(120)
        child.kill()
    assert [child.exitcode for child in children] == [0] * len(children)


@contextmanager
def repeating(work):
    stop = threading.Event()

    def repeat():
        for number in count():
            work(number)
            if stop.is_set():
                return

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_children_keep_their_writes_although_the_parent_closes(durable_url, scope):
    closed, halfway = (
        multiprocessing.get_context("fork").Event(),
        multiprocessing.get_context("fork").Barrier(4),
    )

    def write(worker):
        for number in range(6):
            if number == 3:
                halfway.wait(120)
                assert closed.wait(120)
            memory.add_fact(f"Person {worker}-{number}", "lives_in", "Paris")

    with Memory(durable_url, scope=scope, embedder="none") as memory:
        memory.add_fact("Maya", "lives_in", "Paris")
        children = [forked(write, worker) for worker in range(3)]
        halfway.wait(120)
    closed.set()
    assert_succeed(*children)
    with Memory(durable_url, scope=scope, embedder="none") as again:
        assert (len(again.facts()), again.check()) == (19, [])


@pytest.mark.slow
def test_a_fork_beside_a_busy_thread_harms_neither_side(durable_url, scope):
    acknowledged = []

    def write(name):
        memory.add_fact(name, "lives_in", "Paris")
        assert memory.search(name, kind="fact")
        acknowledged.append(name)

    def write_and_close(name):
        write(name)
        memory.close()
        gc.collect()

    with Memory(durable_url, scope=scope, embedder="local") as memory:
        write("Maya")
        with repeating(lambda number: write(f"Parent {number}")):
            assert_succeed(*(forked(write_and_close, f"Child {number}") for number in range(3)))
        write("Tom")
        assert {fact.subject for fact in memory.facts()} == {*acknowledged, "Child 0", "Child 1", "Child 2"}


def test_a_fork_waits_for_work_that_overran_its_deadline():
    entered, go, done = threading.Event(), threading.Event(), []

    def work():
        entered.set()
        go.wait(60)
        done.append(True)

    assert not finishes_within(0, work)
    assert entered.wait(60)
    threading.Timer(0.1, go.set).start()
    assert_succeed(forked(done.pop))


def test_a_child_of_a_fork_that_could_not_wait_refuses_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(forks, "PATIENCE_SECONDS", 0)
    reading, go = threading.Event(), threading.Event()

    def write():
        with pytest.raises(StoreError, match="forked during a transaction"):
            memory.add_fact("Tom", "lives_in", "Oslo")

    with Memory(tmp_path / "m.db", embedder="none") as memory:
        with repeating(lambda _: memory._read(lambda reader: (reader.head(), reading.set(), go.wait(60)))):
            assert reading.wait(60)
            child = forked(write)
            go.set()
        assert_succeed(child)
        assert memory.add_fact("Maya", "lives_in", "Paris").facts_added == 1


def test_a_child_does_not_talk_to_the_llm_over_its_parents_connections(llm_server):
    llm_server.default = "Yes."
    llm = LLM(llm_server.model)

    def clients():
        litellm = load_litellm()
        return [litellm.module_level_client, *litellm.in_memory_llm_clients_cache.cache_dict.values()]

    def ask():
        assert llm.complete("", "Hello", 20).text == "Yes."
        assert not any(mine is theirs for mine in clients() for theirs in parents)

    llm.complete("", "Hello", 20)
    parents = clients()
    assert len(parents) > 1
    assert_succeed(forked(ask))
