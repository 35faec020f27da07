"""Metrics and logs. Neither holds a query, a body, a key, or an exception's text, which may quote them."""

import logging
import time
import traceback
from typing import TypeVar

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphmem.model.values import Report
from graphmem.server.errors import error_response

T = TypeVar("T")

log = logging.getLogger("graphmem.server")

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_PROBES = {"/healthz", "/readyz", "/metrics"}


class Metrics:
    """No label names a scope: there may be millions, and a key may see only its own."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "graphmem_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self.latency = Histogram(
            "graphmem_request_seconds", "Time to answer.", ["method", "route"], registry=registry
        )
        self.store_up = Gauge("graphmem_store_up", "Whether the last poll succeeded.", registry=registry)
        self.pending = Gauge("graphmem_pending_scopes", "Scopes with pending messages.", registry=registry)
        self.turns = Histogram("graphmem_batch_seconds", "Time to extract one batch.", registry=registry)
        self.faults = Counter("graphmem_batch_errors", "Batches that were put back.", registry=registry)
        self._messages = Counter("graphmem_messages", "New messages stored.", registry=registry)
        self._facts = Counter("graphmem_facts", "Facts changed.", ["change"], registry=registry)
        self._tokens = Counter("graphmem_llm_tokens", "Tokens spent.", registry=registry)

    def counted(self, result: T) -> T:
        """Add up what a task did and spent."""
        if getattr(result, "dry_run", False):
            return result
        if usage := getattr(result, "usage", None):
            self._tokens.inc(usage.prompt_tokens + usage.completion_tokens)
        if isinstance(result, Report):
            self._messages.inc(result.messages_added)
            self._facts.labels("added").inc(result.facts_added)
            self._facts.labels("ended").inc(result.facts_ended)
        return result


def start_logging() -> None:
    """Other libraries' logs stay off: a driver's may quote what it was given."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    for logger in (log, logging.getLogger("uvicorn")):
        logger.addHandler(handler)
    log.setLevel(logging.INFO)


def log_fault(what: str, error: BaseException) -> None:
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s: %s\n%s", what, type(error).__name__, frames.rstrip())


class Monitor:
    """Counts and logs each request, and keeps an unforeseen exception from the web server's own log."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status, start = 0, time.perf_counter()

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        except Exception as error:
            log_fault("a request failed", error)
            if not status:
                await error_response(500, "a fault in graphmem; its log says where")(scope, receive, noting)
        self._record(scope, status, time.perf_counter() - start)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        route = getattr(scope.get("route"), "path_format", "other")
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.latency.labels(method, route).observe(seconds)
        if route not in _PROBES:
            name = scope.get("path_params", {}).get("scope")
            where = f" scope={name[:200]!r}" if name else ""
            log.info("%s %s %d %.0fms%s", method, route, status, seconds * 1000, where)
