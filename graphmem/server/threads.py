"""Threads that no one scope can use up."""

import asyncio
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread

T = TypeVar("T")

_IN_ALL = 24
_FOR_ONE_SCOPE = 4


class Threads:
    """For work that may block, on a lock or an LLM. Reads have other threads, and never wait for these."""

    def __init__(self) -> None:
        self._all = CapacityLimiter(_IN_ALL)
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, scope: str, work: Callable[[], T]) -> T:
        async with self._shares.setdefault(scope, asyncio.Semaphore(_FOR_ONE_SCOPE)):
            return await to_thread.run_sync(work, limiter=self._all)
