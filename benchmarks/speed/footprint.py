"""The peak memory of `graphmem ingest`, for an input and for one five times as long."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.bench import Bench, empty
from benchmarks.speed.chat import message, write_lines
from benchmarks.speed.figures import Figure

SIZES = (2000, 10_000)


def measure(bench: Bench) -> Iterator[Figure]:
    for store in bench.stores:
        with empty(store) as url, tempfile.TemporaryDirectory() as folder:
            for size in map(bench.scaled, SIZES):
                # One message in ten is Chinese, so that both networks are loaded.
                messages = (message(number, "en" if number % 10 else "zh") for number in range(size))
                file = write_lines(Path(folder, "chat.jsonl"), messages)
                peak = _peak_megabytes("ingest", file, "--url", url, "--scope", str(size))
                yield Figure(f"peak memory, ingesting {size:,} messages", store, peak, "MB", at_most=1000)


def _peak_megabytes(*arguments: object) -> float:
    # A child's peak starts from its parent's size, so a small process in between does the measuring.
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = subprocess.check_output(
        [sys.executable, "-c", script, sys.executable, "-m", "graphmem", *arguments]
    )
    return int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6
