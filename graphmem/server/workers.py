"""Where extraction and other long work runs.

Extraction holds the GIL, so in the server's own process it would slow every read. It runs in one child
process of low priority instead, with a thread for each caller. Only `memory://` cannot be shared that way.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.managers import BaseManager
from typing import Any, TypeVar

from graphmem.errors import GraphmemError
from graphmem.memory import Memory
from graphmem.model.address import Address
from graphmem.server.monitoring import log, log_fault, start_logging

T = TypeVar("T")

Task = Callable[[Memory], T]
"""It and its result must be picklable."""

_NICENESS = 5  # a quarter of a contested core; at 10, a busy machine all but stops extraction


class LocalWorker:
    """Runs tasks in this process."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def run(self, scope: str, task: Task[T]) -> T:
        try:
            return task(self._memory.in_scope(scope))
        except GraphmemError:
            raise
        except Exception as error:
            log_fault("a task failed", error)  # the traceback does not cross to another process
            raise RuntimeError("a task failed") from None

    def close(self) -> None:
        """Whoever opened the memory closes it."""


class ProcessWorker:
    """Runs tasks in a child process, which it starts on first use and again after it has died."""

    def __init__(self, url: Address | None, options: dict[str, Any]) -> None:
        self._arguments = (url, options)
        self._lock = threading.Lock()
        self._manager: Any = None
        self._remote: Any = None
        self._closed = False

    def run(self, scope: str, task: Task[T]) -> T:
        remote = None
        try:
            remote = self._connected()
            result: T = remote.run(scope, task)
        except (EOFError, ConnectionError) as error:
            self._stop(remote)
            raise GraphmemError("the extraction process stopped; stored messages stay queued") from error
        return result

    def close(self) -> None:
        self._closed = True
        self._stop(self._remote)

    def _connected(self) -> Any:
        with self._lock:
            if self._closed:
                raise GraphmemError("the server is stopping")
            if self._remote is None or not self._manager._process.is_alive():
                self._manager = _Manager(ctx=multiprocessing.get_context("spawn"))
                self._manager.start(_prepare_child)
                self._remote = self._manager.worker(*self._arguments)
                log.info("extraction runs in process %d", self._manager._process.pid)
            return self._remote

    def _stop(self, remote: Any) -> None:
        with self._lock:
            if remote is not None and remote is self._remote:
                self._remote = None
                self._manager.shutdown()


def _open(url: Address | None, options: dict[str, Any]) -> LocalWorker:
    return LocalWorker(Memory(url, connect=False, **options))


class _Manager(BaseManager):
    pass


_Manager.register("worker", _open, exposed=["run"])


def _prepare_child() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the server lets the batch in hand finish
    start_logging()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
