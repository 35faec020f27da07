"""Make `fork` safe.

A child has only the thread that forked. It inherits the others' locks and half-done work, and shares the
parent's connections. So a fork waits until no other thread is in a `postponed` block, and stores disconnect
before it. Each process then connects again on its next call.
"""

# These two lock themselves for a fork. Hooks run in reverse order, so importing them first lets the threads
# that we wait for go on using them.
import concurrent.futures.thread  # noqa: F401
import logging  # noqa: F401
import os
import threading
import weakref
from typing import Protocol

PATIENCE_SECONDS = 180
"""How long a fork waits. It is longer than a store waits for a lock or an answer."""


class Connected(Protocol):
    def before_fork(self) -> None:
        """Close the connections that no thread is using."""

    def in_child(self) -> None:
        """Keep off any connection that was still in use."""


class _Gate:
    """Any number of threads may be inside at once, and each may enter again."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._depths: dict[int, int] = {}
        self._forks = 0
        self._connected: weakref.WeakSet[Connected] = weakref.WeakSet()

    def __enter__(self) -> None:
        me = threading.get_ident()
        with self._changed:
            while self._forks and me not in self._depths:
                self._changed.wait()
            self._depths[me] = self._depths.get(me, 0) + 1

    def __exit__(self, *_: object) -> None:
        me = threading.get_ident()
        with self._changed:
            self._depths[me] -= 1
            if not self._depths[me]:
                del self._depths[me]
                self._changed.notify_all()

    def watch(self, connected: Connected) -> None:
        with self._changed:
            self._connected.add(connected)

    def _shut(self) -> None:
        self._changed.acquire()
        self._forks += 1
        self._changed.wait_for(lambda: self._depths.keys() <= {threading.get_ident()}, PATIENCE_SECONDS)
        for one in list(self._connected):
            one.before_fork()

    def _open_in_parent(self) -> None:
        self._forks -= 1
        self._changed.notify_all()
        self._changed.release()

    def _open_in_child(self) -> None:
        self._changed, self._forks = threading.Condition(), 0
        self._depths = {one: depth for one, depth in self._depths.items() if one == threading.get_ident()}
        for one in list(self._connected):
            one.in_child()


postponed = _Gate()
"""A context in which no other thread forks. Inside it, never wait for a thread that has yet to enter."""

watch = postponed.watch

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=postponed._shut,
        after_in_parent=postponed._open_in_parent,
        after_in_child=postponed._open_in_child,
    )


class Lock:
    """A lock that no child inherits in its locked state."""

    def __init__(self, *, reentrant: bool = False) -> None:
        self._lock = threading.RLock() if reentrant else threading.Lock()

    def __enter__(self) -> None:
        postponed.__enter__()
        try:
            self._lock.acquire()
        except BaseException:
            postponed.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        self._lock.release()
        postponed.__exit__()
