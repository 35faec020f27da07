"""What concerns the whole server: its scopes, its health and its metrics."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from graphmem.errors import StoreError, StoreUnavailableError
from graphmem.server.errors import DOCUMENTED
from graphmem.server.routes.common import Json, Page, Paging, api_router
from graphmem.server.service import Shared

router = api_router("server", prefix="")
probes = APIRouter(tags=["server"])


@dataclass(frozen=True)
class Health:
    status: str = "ok"


class ScopesQuery(Paging):
    pending: bool = False


@router.get("/v1/scopes", response_model=Page[str])
def scopes(request: Request, service: Shared, query: Annotated[ScopesQuery, Query()]) -> Json:
    """The scopes that hold anything, or that have `pending` messages, among those that the key is for."""
    found = service.memory.scopes(pending=query.pending)
    return query.page([scope for scope in found if request.state.grant.covers(scope)])


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(service: Shared) -> Response:
    """For Prometheus."""
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@probes.get("/healthz", response_model=Health)
async def health() -> Json:
    """Whether the process is alive, whatever the state of the store."""
    return Json(Health())


@probes.get("/readyz", response_model=Health, responses={503: DOCUMENTED[503]})
def readiness(service: Shared) -> Json:
    """Whether the store answers."""
    try:
        service.memory.ping()
    except StoreError:  # this route needs no key, so it does not say where the store is
        raise StoreUnavailableError("the store does not answer") from None
    return Json(Health())
