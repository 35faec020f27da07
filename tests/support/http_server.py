"""`graphmem serve` as a real process."""

import os
import re
import subprocess
import sys
import time

import httpx


def eventually(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


class Server:
    """`http` is a client for it, and `log` what it has written."""

    def __init__(self, log_file, arguments, environment):
        self._log_file = log_file
        with log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "graphmem", *map(str, arguments)],
                env={**os.environ, **environment},
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self._log_file.read_text(encoding="utf-8")

    @property
    def extractor_pid(self):
        return int(re.findall(r"extraction runs in process (\d+)", self.log)[-1])

    def __enter__(self):
        try:
            port = eventually(self._port)
        except BaseException:
            self.kill()
            raise
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
        return self

    def __exit__(self, *error):
        self.http.close()
        self.process.terminate()
        try:
            self.process.wait(40)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _port(self):
        assert self.process.poll() is None, self.log
        found = re.search(r" at http://\S+:(\d+)", self.log)
        return found and found[1]
