import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import Memory, ModelError
from graphmem.ingest.extractors.local import LocalExtractor
from graphmem.server.guard import Limits
from tests.support.http_server import eventually


class Bench:
    """Watches the real extractor, and can hold it up or make it fail."""

    def __init__(self, monkeypatch):
        self.open, self.batches, self.fault = threading.Event(), [], lambda texts: None
        read = LocalExtractor.read

        def watched(extractor, batch):
            texts = [message.text for message, _ in batch]
            self.batches.append(texts)
            self.open.wait()
            self.fault(texts)
            return read(extractor, batch)

        monkeypatch.setattr(LocalExtractor, "read", watched)


@pytest.fixture
def bench(start, monkeypatch):
    bench = Bench(monkeypatch)
    yield bench
    bench.open.set()


def say(http, scope, *texts, **query):
    messages = [{"speaker": "Maya", "text": text} for text in texts]
    return http.post(
        f"/v1/scopes/{scope}/messages", json={"messages": messages, "session": "s"}, params=query
    )


def settled(http, scope):
    backlog = http.get(f"/v1/scopes/{scope}/backlog").json()
    return not backlog["pending"] and backlog


def objects(http, scope):
    return {fact["object"] for fact in http.get(f"/v1/scopes/{scope}/facts").json()["items"]}


def test_202_comes_before_extraction_and_reads_go_on_during_it(http, bench):
    accepted = say(http, "a", "I live in Lisbon.")
    assert (accepted.status_code, accepted.json()["messages_added"]) == (202, 1)
    eventually(lambda: bench.batches)
    assert http.get("/v1/scopes/a/backlog").json()["pending"] == 1
    assert http.get("/v1/scopes/a/search?query=Lisbon").json()["items"][0]["text"] == "I live in Lisbon."
    assert objects(http, "a") == set()
    bench.open.set()
    eventually(lambda: settled(http, "a"))
    assert objects(http, "a") == {"Lisbon"}


def test_writes_that_wait_leave_threads_for_reads(http, bench):
    with ThreadPoolExecutor(60) as pool:
        try:
            waiting = [pool.submit(say, http, f"s{n}", "Hello.", wait=True) for n in range(60)]
            eventually(lambda: len(bench.batches) == 2)
            assert objects(http, "s0") == set()
            assert say(http, "other", "Hello.").status_code == 202
        finally:
            bench.open.set()
        assert {one.result().status_code for one in waiting} == {200}


def test_writes_stuck_in_one_scope_leave_threads_for_others(http, monkeypatch):
    free, stuck, add = threading.Event(), [], Memory.add

    def held(memory, *arguments, **options):
        if memory.scope == "locked":
            stuck.append(memory)
            free.wait()
        return add(memory, *arguments, **options)

    monkeypatch.setattr(Memory, "add", held)
    with ThreadPoolExecutor(40) as pool:
        try:
            waiting = [pool.submit(say, http, "locked", "Hello.") for _ in range(40)]
            eventually(lambda: len(stuck) >= 4)
            assert say(http, "other", "Hello.").status_code == 202
            assert len(stuck) == 4
        finally:
            free.set()
        assert {one.result().status_code for one in waiting} == {202}


def test_wait_reports_its_own_facts_and_comes_after_what_was_queued(start):
    http = start(pace={"linger": 3600})
    say(http, "a", "I work at Acme.")
    done = say(http, "a", "I live in Lisbon.", wait=True)
    assert (done.status_code, [fact["object"] for fact in done.json()["added"]]) == (200, ["Lisbon"])
    assert objects(http, "a") == {"Acme", "Lisbon"}


def test_scopes_take_turns(start, bench):
    http = start(pace={"workers": 1, "batch": 2})
    say(http, "big", *["Big."] * 20)
    eventually(lambda: bench.batches)
    say(http, "small", "Small.")
    bench.open.set()
    eventually(lambda: settled(http, "big") and settled(http, "small"))
    assert bench.batches.index(["Small."]) in (1, 2)
    assert len(bench.batches) == 11


def test_a_full_backlog_gives_429_in_that_scope_alone(start, bench):
    http = start(limits=Limits(backlog=3))
    assert say(http, "a", "One.", "Two.").status_code == 202
    refused = say(http, "a", "Three.", "Four.")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
    assert len(http.get("/v1/scopes/a/messages").json()["items"]) == 2
    assert say(http, "b", "One.", "Two.").status_code == 202
    assert say(http, "c", *["Never fits."] * 4).status_code == 413
    bench.open.set()
    eventually(lambda: settled(http, "a"))
    assert say(http, "a", "Three.", "Four.").status_code == 202


def test_a_failing_message_blocks_no_other_and_can_be_retried(http, bench, caplog):
    def fault(texts):
        if "I work at Acme." in texts:
            raise ValueError(texts)

    bench.fault = fault
    bench.open.set()
    say(http, "a", "I work at Acme.", "I live in Lisbon.")
    backlog = eventually(lambda: settled(http, "a"))
    assert (backlog["failed"], backlog["failures"][0]["error"]) == (1, "ValueError")
    assert objects(http, "a") == {"Lisbon"}
    assert "Acme" not in caplog.text
    bench.fault = lambda texts: None
    assert http.post("/v1/scopes/a/process?retry=true").json()["facts_added"] == 1
    assert settled(http, "a")["failed"] == 0


def test_a_missing_model_puts_messages_off_and_fails_none(start, bench):
    def fault(texts):
        if len(bench.batches) < 5:
            raise ModelError("no pipeline")

    http, bench.fault = start(pace={"poll": 0.01}), fault
    bench.open.set()
    say(http, "a", "I live in Lisbon.")
    assert eventually(lambda: settled(http, "a"))["failed"] == 0
    assert objects(http, "a") == {"Lisbon"}
    assert "graphmem_batch_errors_total 4.0" in http.get("/metrics").text


def test_messages_sent_one_by_one_share_a_call_and_an_idle_server_makes_none(start, llm_server):
    llm_server.default = {"claims": []}
    http = start(llm=llm_server.model, pace={"linger": 2, "poll": 0.01})
    for city in ("Lisbon", "Porto", "Braga", "Faro"):
        say(http, "a", f"I moved to {city} last week.")
    eventually(lambda: settled(http, "a"))
    assert len(llm_server.requests) == 1
    assert "Lisbon" in llm_server.requests[0].user
    assert "Faro" in llm_server.requests[0].user
    store, polls = http.app.state.service.memory._store, []
    scopes = store.scopes
    store.scopes = lambda pending: polls.append(pending) or scopes(pending=pending)
    eventually(lambda: len(polls) > 20)
    assert len(llm_server.requests) == 1
