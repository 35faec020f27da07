"""The rate of bulk ingest with the local extractor."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.locomo import sessions
from benchmarks.speed.bench import Bench, empty
from benchmarks.speed.chat import message, write_lines
from benchmarks.speed.figures import Figure, milliseconds, required
from graphmem import Memory

PART = 512
PARTS = 5
WARM_UP = 2
"""So many parts are not counted: a new Neo4j is still compiling itself, on the embedder's core."""


def measure(bench: Bench) -> Iterator[Figure]:
    part = bench.scaled(PART)
    messages = list(_locomo(bench.locomo) if bench.locomo else map(message, range(part * PARTS)))
    parts = [some for n in range(PARTS) if (some := messages[n * part : (n + 1) * part])]
    counted = sum(map(len, parts[WARM_UP:]))
    for store in bench.stores:
        times = []
        with empty(store) as url, Memory(url) as memory, tempfile.TemporaryDirectory() as folder:
            for number, some in enumerate(parts):
                file = write_lines(Path(folder, f"{number}.jsonl"), some)
                times.append(milliseconds(memory.ingest, file))
            required(memory.facts(), "extraction")
        yield Figure("ingest", store, 1000 * counted / sum(times[WARM_UP:]), "messages/s")


def _locomo(path: Path) -> Iterator[dict]:
    for number, sample in enumerate(json.loads(path.read_text("utf-8"))):
        for session, turns in sessions(sample["conversation"]):
            for turn in turns:
                yield turn | {"id": f"{number}:{turn['id']}", "session": f"{number}:{session}"}
