"""`context` over HTTP on Neo4j, with 1,000 scopes and 50 clients, during a bulk import and without one."""

import asyncio
import random
import secrets
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import httpx

from benchmarks.speed.bench import Bench, DataSet
from benchmarks.speed.chat import QUERIES, message, write_lines
from benchmarks.speed.figures import Figure, Times
from benchmarks.speed.neighbours import crowd
from graphmem import Memory
from tests.support.http_server import Server, eventually

CLIENTS = 50
# Seconds between a client's requests, on average. With none, the time is mostly that of the queue.
PAUSES = {"a request every 2 s each": 2, "no pause": 0}


def data_sets(bench: Bench) -> list[DataSet]:
    return [crowd(bench, "neo4j")] if "neo4j" in bench.stores else []


def measure(bench: Bench) -> Iterator[Figure]:
    for data in data_sets(bench):
        with (
            bench.url(data) as url,
            tempfile.TemporaryDirectory() as folder,
            Memory(url, scope=f"import-{secrets.token_hex(4)}") as target,
        ):
            try:
                with Server(Path(folder, "log"), ["serve", "--url", url, "--port", 0], {}) as server:
                    file = write_lines(Path(folder, "chat.jsonl"), map(message, range(20_000)))
                    yield from _compare(server, target, file, data.size, 3 if bench.quick else 12)
            finally:
                target._store.drop(target.scope)


def _compare(server: Server, target: Memory, file: Path, scopes: int, seconds: float) -> Iterator[Figure]:
    def phase() -> dict[str, Times]:
        return {pace: asyncio.run(load.run(pause, seconds)) for pace, pause in PAUSES.items()}

    def stored() -> int:
        return target._store.reader(target.scope).head().messages

    load = _Load(str(server.http.base_url), scopes)
    asyncio.run(load.visit_all())
    quiet = phase()
    upload = threading.Thread(target=_upload, args=(server, target.scope, file), daemon=True)
    upload.start()
    eventually(lambda: stored() > 256)  # the models are loaded, and a first batch is done
    before, began = stored(), time.perf_counter()
    busy = phase()
    if not upload.is_alive():
        raise RuntimeError(f"the import stopped before the measurement did:\n{server.log[-2000:]}")
    rate = (stored() - before) / (time.perf_counter() - began)
    server.kill()
    for pace in PAUSES:
        for when, times in (("no import", quiet[pace]), ("during an import", busy[pace])):
            yield Figure(f"{pace}, {when}", "neo4j", len(times) / seconds, "requests/s")
            yield Figure(f"{pace}, {when}, p95", "neo4j", times.p95, "ms")
        yield Figure(f"{pace}, p95 during against without", "neo4j", busy[pace].p95 / quiet[pace].p95, "×", 3)
    yield Figure("the import meanwhile", "neo4j", rate, "messages/s")
    yield Figure("errors", "neo4j", load.errors, "", at_most=0)


def _upload(server: Server, scope: str, file: Path) -> None:
    with suppress(httpx.TransportError):  # the server is killed once the measurement is over
        server.http.post(
            f"/v1/scopes/{scope}/ingest", files={"file": (file.name, file.read_bytes())}, timeout=None
        )


class _Load:
    """Each client has a connection of its own."""

    def __init__(self, address: str, scopes: int) -> None:
        self._address, self._scopes = address, scopes
        self.errors = 0

    async def visit_all(self) -> None:
        async def visit(first: int) -> None:
            async with self._client() as client:
                for scope in range(first, self._scopes, 4):
                    await self._ask(client, scope)

        await asyncio.gather(*map(visit, range(4)))

    async def run(self, pause: float, seconds: float) -> Times:
        times, end = Times(), time.perf_counter() + seconds

        async def converse(chance: random.Random) -> None:
            async with self._client() as client:
                while time.perf_counter() + (wait := chance.uniform(0, 2 * pause)) < end:
                    await asyncio.sleep(wait)
                    times.append(await self._ask(client, chance.randrange(self._scopes)))

        await asyncio.gather(*(converse(random.Random(seed)) for seed in range(CLIENTS)))
        return times

    def _client(self) -> httpx.AsyncClient:
        # Plain HTTP; loading certificates would take each client longer than a request does.
        return httpx.AsyncClient(base_url=self._address, timeout=60, trust_env=False, verify=False)

    async def _ask(self, client: httpx.AsyncClient, scope: int) -> float:
        began = time.perf_counter()
        try:
            reply = await client.get(
                f"/v1/scopes/user{scope}/context", params={"query": random.choice(QUERIES)}
            )
            self.errors += reply.status_code != 200 or not reply.json()["text"]
        except httpx.TransportError:
            self.errors += 1
        return 1000 * (time.perf_counter() - began)
