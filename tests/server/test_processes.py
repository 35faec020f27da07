"""Real servers, stopped and killed."""

import json
import os
import re
import signal
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from graphmem import Memory
from graphmem.model.records import Claim, Job
from tests.support.http_server import eventually
from tests.support.neo4j_server import free_port

ROOT = Path(__file__).parents[2]
LISBON = {"messages": [{"speaker": "Maya", "text": "I live in Lisbon."}]}

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    status = Path(f"/proc/{pid}/status")  # a container may have nobody to reap an orphan
    return status.exists() and "zombie" in status.read_text()


def leased(memory):
    return [job for job in memory._store.reader(memory.scope).scan(Job) if job.leased_until]


def pending(server, scope):
    return server.http.get(f"/v1/scopes/{scope}/backlog").json()["pending"]


@posix
def test_two_servers_one_killed_and_every_acknowledged_message_is_extracted_once(launch, neo4j_url, scope):
    doomed = launch("--url", neo4j_url)
    survivor = launch("--url", neo4j_url, "--linger", "2")  # so that the other takes the first batch
    assert doomed.http.post(f"/v1/scopes/{scope}/process").status_code == 200  # starts its extractor
    acknowledged, killed = {doomed: [], survivor: []}, threading.Event()

    def write(server, client):
        for number in range(20):
            if number == 15:
                killed.wait(120)
            name = f"c{client}n{number}"
            message = {"id": name, "speaker": name, "text": "I live in Lisbon."}
            try:
                answer = server.http.post(f"/v1/scopes/{scope}/messages", json={"messages": [message]})
            except httpx.TransportError:
                assert server is doomed
                return
            assert answer.status_code == 202
            acknowledged[server].append(name)

    with Memory(neo4j_url, scope=scope) as memory, ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(write, server, n) for n, server in enumerate([doomed, survivor] * 3)]
        try:
            eventually(lambda: min(map(len, acknowledged.values())) >= 10 and leased(memory))
            doomed.kill()
            assert memory.backlog().pending > 0
        finally:
            killed.set()
        for writer in writers:
            writer.result()
        eventually(lambda: is_gone(doomed.extractor_pid))
        eventually(lambda: not pending(survivor, scope))

        stored = Counter(message.id for message in memory.messages())
        assert stored.keys() >= {*acknowledged[doomed], *acknowledged[survivor]}
        assert (len(acknowledged[survivor]), set(stored.values()), memory.backlog().failed) == (60, {1}, 0)
        claims = memory._store.reader(scope).scan(Claim, history=True)
        assert Counter(claim.message_id for claim in claims) == stored
        facts = memory.timeline(relation="lives_in")
        assert Counter(evidence.message_id for fact in facts for evidence in fact.evidence) == stored
        assert memory.check() == []


@posix
def test_a_queue_survives_a_kill_and_a_dead_extractor_is_replaced(launch, tmp_path):
    url = tmp_path / "memory.db"
    first = launch("--url", url, "--linger", "3600")
    assert first.http.post("/v1/scopes/a/messages", json=LISBON).status_code == 202
    first.kill()

    second = launch("--url", url)
    eventually(lambda: not pending(second, "a"))
    assert second.http.get("/v1/scopes/a/facts").json()["items"][0]["object"] == "Lisbon"
    extractor = second.extractor_pid
    assert os.getpriority(os.PRIO_PROCESS, extractor) > os.getpriority(os.PRIO_PROCESS, second.process.pid)

    os.kill(extractor, signal.SIGKILL)
    eventually(lambda: second.http.post("/v1/scopes/a/process").status_code == 200)
    assert second.extractor_pid != extractor
    refused = second.http.post("/v1/scopes/a/ingest", files={"file": ("empty.txt", b"")})
    assert (refused.status_code, refused.json()["error"]["message"]) == (422, "empty.txt: it is empty")

    second.process.send_signal(signal.SIGINT)
    assert second.process.wait(30) == 0
    assert is_gone(second.extractor_pid)
    assert "Lisbon" not in first.log + second.log
    assert "Traceback" not in second.log


def assert_down(server):
    assert server.http.get("/healthz").status_code == 200
    assert server.http.get("/readyz").status_code == 503
    refused = server.http.post("/v1/scopes/a/messages", json=LISBON)
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "store_unavailable")
    eventually(lambda: "graphmem_store_up 0" in server.http.get("/metrics").text)


def test_it_starts_while_its_store_is_down(launch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server = launch("--url", f"bolt://neo4j:open-sesame@127.0.0.1:{deaf.getsockname()[1]}")
        assert_down(server)
    assert "open-sesame" not in server.log


def test_it_recovers_by_itself_when_neo4j_comes_back(launch, private_neo4j):
    server = launch("--url", private_neo4j.url, "--linger", "3")
    assert server.http.post("/v1/scopes/a/process").status_code == 200  # both processes hold connections
    assert server.http.post("/v1/scopes/a/messages", json=LISBON).status_code == 202
    private_neo4j.kill()
    assert_down(server)
    private_neo4j.start()
    eventually(lambda: server.http.get("/readyz").status_code == 200)
    eventually(lambda: not pending(server, "a"))
    assert server.http.get("/v1/scopes/a/facts").json()["items"][0]["object"] == "Lisbon"
    assert urlsplit(private_neo4j.url).password not in server.log


def test_the_containers_command_with_the_compose_environment(launch, neo4j_url, scope):
    """Only what names the machine differs: where Neo4j is, its password, and a port that is free."""
    program, *command = json.loads(re.search(r"^CMD (.*)", (ROOT / "Dockerfile").read_text(), re.M)[1])
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["api"]
    environment = {
        name: re.sub(r"\$\{\w+:-(.*)}", r"\1", text) for name, text in service["environment"].items()
    }
    neo4j = urlsplit(neo4j_url)
    environment["GRAPHMEM_URL"] = environment["GRAPHMEM_URL"].replace(
        "neo4j:7687", neo4j.netloc.split("@")[1]
    )
    environment["GRAPHMEM_NEO4J_PASSWORD"] = neo4j.password
    assert program == "graphmem"
    assert service["ports"][0].endswith(f":{command[command.index('--port') + 1]}")

    server = launch("--port", free_port(), command=command, **environment)
    assert "http://0.0.0.0:" in server.log
    assert server.http.get("/readyz").status_code == server.http.get("/").status_code == 200
    assert server.http.get("/v1/scopes").status_code == 401
    server.http.headers.update(
        {"Authorization": f"Bearer {environment['GRAPHMEM_API_KEY']}", "Host": "api:8000"}
    )
    fact = {"subject": "Maya", "relation": "lives_in", "object": "Lisbon"}
    assert server.http.post(f"/v1/scopes/{scope}/facts", json=fact).json()["facts_added"] == 1
    assert server.http.post(f"/v1/scopes/{scope}/process").status_code == 200
    assert environment["GRAPHMEM_API_KEY"] not in server.log
