"""Bulk ingest of chat by two checkouts, turn about, each in a process of its own with default settings.

git worktree add /tmp/earlier COMMIT
python -m benchmarks.checkouts /tmp/earlier . --chat FOLDER
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.chat import conversations, messages

_INGEST = """
import resource, sys, time
from graphmem import Memory
with Memory(sys.argv[1]) as memory:
    memory.add(["I live in Leeds."])  # loads the models
    began = time.monotonic()
    count = memory.ingest(sys.argv[2]).messages_added
print(count / (time.monotonic() - began), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def _ingest(checkout: Path, file: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", _INGEST, str(Path(folder, "chat.db")), str(file)]
        printed = subprocess.check_output(command, cwd=checkout, env={**os.environ, "PYTHONPATH": "."})
    rate, megabytes = map(float, printed.split())
    return rate, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--chat", type=Path, required=True, help="the public text: see training/README.md")
    parser.add_argument("--set", default="topical_chat", help="one of benchmarks.chat's")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    lines = [
        json.dumps({**message, "session": str(number)}, default=str)
        for number, turns in enumerate(conversations(args.set, args.chat))
        for message in messages(turns, day=number * 30)
    ]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "chat.jsonl")
        file.write_text("\n".join(lines), "utf-8")
        rounds = [[_ingest(checkout, file) for checkout in args.checkouts] for _ in range(args.rounds)]
    for checkout, runs in zip(args.checkouts, zip(*rounds, strict=True), strict=True):
        rates, peaks = zip(*runs, strict=True)
        print(f"{checkout}: {len(lines)} messages, {median(rates):.0f} a second, peak {max(peaks):.0f} MB")


if __name__ == "__main__":
    main()
