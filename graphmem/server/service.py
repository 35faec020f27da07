"""What the routes share: one store, one set of models, and the caller's view of one scope."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Annotated, Any, TypeVar

from fastapi import Depends, HTTPException, Path, Request

from graphmem.errors import LimitError
from graphmem.memory import Memory
from graphmem.model.values import Report
from graphmem.server.dispatcher import LLM_PACE, Dispatcher, Pace, pending_messages
from graphmem.server.guard import Limits, require_access
from graphmem.server.monitoring import Metrics
from graphmem.server.threads import Threads
from graphmem.server.workers import ChildWorkshop, Task, Workshop
from graphmem.settings import Settings
from graphmem.stores import open_store

T = TypeVar("T")


class Service:
    def __init__(
        self, url: str | None, options: dict[str, Any], limits: Limits, pace: dict[str, Any]
    ) -> None:
        self.settings, self.limits, self.metrics = Settings.load(**options), limits, Metrics()
        self.store = open_store(url)
        shared = self.store.name != "memory://"
        workshop = ChildWorkshop(url, options) if shared else Workshop(self.store, self.settings)
        usual = LLM_PACE if self.settings.model else Pace()
        self.dispatcher = Dispatcher(self.store, workshop, replace(usual, **pace), self.metrics)
        self.writers = Threads()


@dataclass(frozen=True)
class Desk:
    """One scope, for work that must not run on the threads of reads.

    `write` runs a task in this process. `long` and `slow` run it in the workshop: see `Dispatcher`.
    """

    service: Service
    memory: Memory

    async def write(self, task: Task[T]) -> T:
        return self.service.metrics.counted(await self.aside(partial(task, self.memory)))

    async def aside(self, work: Callable[[], T]) -> T:
        return await self.service.writers.run(self.memory.scope, work)

    async def long(self, task: Task[T]) -> T:
        return await self.service.dispatcher.long(self.memory.scope, task)

    async def slow(self, task: Task[T]) -> T:
        return await self.service.dispatcher.slow(self.memory.scope, task)

    async def add(self, messages: list[dict[str, Any]], session: str | None, *, wait: bool) -> Report:
        task: Task[Report] = methodcaller("add", messages, session=session, wait=wait)
        pending = await self._require_room(len(messages))
        if wait:
            return await self.service.dispatcher.after(pending, self.memory.scope, task, len(messages))
        report = await self.write(task)
        self.service.dispatcher.notify(self.memory.scope)
        return report

    async def _require_room(self, messages: int) -> int:
        """Returns how many are pending. Requests that arrive together may pass the limit together."""
        limit = self.service.limits.backlog
        if messages > limit:
            raise LimitError(f"{messages:,} messages are more than a scope's backlog of {limit:,}")
        pending = await self.aside(partial(pending_messages, self.memory))
        if pending + messages > limit:
            raise HTTPException(429, f"{pending:,} messages wait for extraction, of at most {limit:,}")
        return pending


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _readable(request: Request, scope: Annotated[str, Path(examples=["maya"])]) -> Memory:
    require_access(request.state.grant, scope, writing=False)
    service = await _service(request)
    return Memory._over(service.store, scope, service.settings)


Shared = Annotated[Service, Depends(_service)]
Reads = Annotated[Memory, Depends(_readable)]


async def _read_desk(service: Shared, memory: Reads) -> Desk:
    return Desk(service, memory)


async def _write_desk(request: Request, service: Shared, memory: Reads) -> Desk:
    require_access(request.state.grant, memory.scope, writing=True)
    return Desk(service, memory)


ReadsLong = Annotated[Desk, Depends(_read_desk)]
Writes = Annotated[Desk, Depends(_write_desk)]
