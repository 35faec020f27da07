"""Search and context. A query may be a whole turn, so each can also be sent as a body."""

from dataclasses import dataclass
from operator import methodcaller
from typing import Annotated

from fastapi import Query
from pydantic import Field

from graphmem.queries.context import Context
from graphmem.queries.search import Hit, Kind
from graphmem.server.routes.common import Arguments, Count, Json, Page, Size, Time, api_router, whole
from graphmem.server.service import Reads, Writes

router = api_router("recall")


class Search(Arguments):
    query: str
    limit: Count = 10
    kind: Kind | None = None
    at: Time | None = None
    history: bool = False
    now: Time | None = None


class Recall(Arguments):
    query: str = ""
    budget: Size = Field(1000, description="Tokens.")
    deadline: float | None = Field(None, ge=0, le=3600, description="Seconds.")
    now: Time | None = None


class ReindexQuery(Arguments):
    everything: bool = False


@dataclass(frozen=True)
class Reindexed:
    embedded: int


@router.get("/search", response_model=Page[Hit])
def search(memory: Reads, query: Annotated[Search, Query()]) -> Json:
    """The messages, facts and entities that match best, or those of one `kind`."""
    return whole(memory.search(**query.given()))


@router.post("/search", response_model=Page[Hit])
def post_search(memory: Reads, body: Search) -> Json:
    """The same, with the query kept out of the URL."""
    return search(memory, body)


@router.get("/context", response_model=Context)
def context(memory: Reads, query: Annotated[Recall, Query()]) -> Json:
    """A fenced block for a prompt: standing facts, then what bears on the query."""
    return Json(memory.context(**query.given()))


@router.post("/context", response_model=Context)
def post_context(memory: Reads, body: Recall) -> Json:
    """The same, with the query kept out of the URL."""
    return context(memory, body)


@router.post("/reindex", response_model=Reindexed)
async def reindex(desk: Writes, query: Annotated[ReindexQuery, Query()]) -> Json:
    """Embed whatever has no vector by the server's embedder, or `everything`."""
    return Json(Reindexed(await desk.long(methodcaller("reindex", **query.given()))))
