"""Peak memory and speed of reading a large ChatGPT export: python benchmarks/reading.py [--megabytes 500]

The export is generated in a temporary folder and read by `graphmem ingest --dry-run` in a process of its own.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

LIMIT_MEGABYTES = 300
WORDS = ["we", "moved", "the", "project", "to", "Postgres", "last", "week", "because", "成都", "café", "🙂"]


def conversation(rng: random.Random, length: int) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    parent = None
    for n in range(length):
        key = str(uuid.UUID(int=rng.getrandbits(128)))
        text = " ".join(rng.choices(WORDS, k=250 if n % 2 else 25))
        message = {
            "id": key,
            "author": {"role": "assistant" if n % 2 else "user", "name": None, "metadata": {}},
            "create_time": 1_700_000_000.5 + n,
            "content": {"content_type": "text", "parts": [text]},
            "metadata": {"request_id": key},
            "recipient": "all",
        }
        mapping[key] = {"id": key, "message": message, "parent": parent, "children": []}
        parent = key
    return {"title": "Plans", "mapping": mapping, "current_node": parent, "id": parent}


def write_export(path: Path, megabytes: int) -> int:
    """One line, as real exports are. The first conversation is very long. Returns the number of messages."""
    rng, messages = random.Random(0), 0
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            length = rng.randint(2, 60) if messages else 5000
            file.write((b", " if messages else b"[") + json.dumps(conversation(rng, length)).encode())
            messages += length
        file.write(b"]")
    return messages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "conversations.json")
        written = write_export(path, megabytes)
        command = ["ingest", str(path), "--dry-run", "--json"]
        started = time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, "-c", "from graphmem.cli import main; main()", *command]
        )
        seconds = time.perf_counter() - started
    read = json.loads(output)["messages_read"]
    peak = (
        resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        * (1 if sys.platform == "darwin" else 1024)
        / 1e6
    )
    print(
        json.dumps(
            {
                "megabytes": megabytes,
                "messages": read,
                "seconds": round(seconds),
                "peak_megabytes": round(peak),
            }
        )
    )
    if read != written or peak >= LIMIT_MEGABYTES:
        sys.exit(f"expected {written} messages in under {LIMIT_MEGABYTES} MB")


if __name__ == "__main__":
    main()
