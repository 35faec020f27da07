"""Wait for work only until a deadline. Work that overruns finishes in the background, and so warms caches."""

import atexit
import threading
import time
from collections.abc import Callable

from graphmem import forks

MAX_OVERRUNNING = 32
EXIT_WAIT_SECONDS = 5

_overrunning: set[threading.Thread] = set()


def finishes_within(seconds: float, work: Callable[[], None]) -> bool:
    """An error that comes in time is raised here. While a stalled store holds many threads, none is added."""
    _overrunning.difference_update([thread for thread in list(_overrunning) if not thread.is_alive()])
    if len(_overrunning) >= MAX_OVERRUNNING:
        return False
    errors: list[Exception] = []

    def run() -> None:
        try:
            with forks.postponed:  # it may be importing or loading, which a child could not finish
                work()
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=run, name="graphmem-deadline", daemon=True)
    thread.start()
    thread.join(min(seconds, threading.TIMEOUT_MAX))
    if thread.is_alive():
        _overrunning.add(thread)
        return False
    if errors:
        raise errors[0]
    return True


@atexit.register
def _let_work_end() -> None:
    """A thread that is inside native code when the interpreter stops can abort the process."""
    until = time.monotonic() + EXIT_WAIT_SECONDS
    for thread in list(_overrunning):
        thread.join(max(until - time.monotonic(), 0))
