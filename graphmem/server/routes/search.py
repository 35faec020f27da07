"""Search, context and answers. A query may be a whole turn, so it can also be sent as a body."""

from dataclasses import dataclass
from operator import methodcaller
from typing import Annotated, Literal

from anyio import to_thread
from fastapi import Query, Request
from pydantic import Field

from graphmem import Answer, Context, Digest, Hit
from graphmem.server.routes.common import (
    Arguments,
    Count,
    Filtering,
    Json,
    Page,
    Period,
    Size,
    Time,
    api_router,
    whole,
)
from graphmem.server.service import Reads, ReadsLong, Writes

router = api_router("recall")


class Search(Filtering):
    query: str
    limit: Count = 10
    kind: Literal["message", "fact", "entity"] | None = None
    at: Time | None = None
    history: bool = False
    now: Time | None = None


class Recall(Filtering):
    query: str = ""
    budget: Size = Field(1000, description="Tokens.")
    deadline: float | None = Field(None, ge=0, le=3600, description="Seconds.")
    now: Time | None = None
    speaker: str | None = Field(None, description="The user whose standing facts it opens with.")
    project: str | None = Field(None, description='Which project "the project" is.')


class Question(Filtering):
    question: str
    now: Time | None = None
    speaker: str | None = Field(None, description='Who "I" is.')
    use_llm: bool = False


class DigestQuery(Period):
    session: str | None = None
    budget: Size = Field(1000, description="Tokens.")


class ReindexQuery(Arguments):
    everything: bool = False


@dataclass(frozen=True)
class Reindexed:
    embedded: int


@router.get("/search", response_model=Page[Hit])
def search(request: Request, memory: Reads, query: Annotated[Search, Query()]) -> Json:
    """The messages, facts and entities that match best, or those of one `kind`."""
    return whole(memory.search(**query.given(), scopes=query.permitted(request)))


@router.post("/search", response_model=Page[Hit])
def post_search(request: Request, memory: Reads, body: Search) -> Json:
    """The same, with the query kept out of the URL."""
    return search(request, memory, body)


@router.get("/context", response_model=Context)
def context(request: Request, memory: Reads, query: Annotated[Recall, Query()]) -> Json:
    """A fenced block for a prompt: standing facts, then what bears on the query."""
    return Json(memory.context(**query.given(), scopes=query.permitted(request)))


@router.post("/context", response_model=Context)
def post_context(request: Request, memory: Reads, body: Recall) -> Json:
    """The same, with the query kept out of the URL."""
    return context(request, memory, body)


@router.get("/ask", response_model=Answer)
async def ask(request: Request, tasks: ReadsLong, query: Annotated[Question, Query()]) -> Json:
    """Answer in English or Chinese, with evidence, or say that the answer is not known."""
    task = methodcaller("ask", **query.given(), scopes=query.permitted(request))
    return Json(await (tasks.run(task) if query.use_llm else to_thread.run_sync(task, tasks.memory)))


@router.post("/ask", response_model=Answer)
async def post_ask(request: Request, tasks: ReadsLong, body: Question) -> Json:
    """The same, with the question kept out of the URL."""
    return await ask(request, tasks, body)


@router.get("/digest", response_model=Digest)
async def digest(tasks: ReadsLong, query: Annotated[DigestQuery, Query()]) -> Json:
    """A dated summary of a session or a period. It calls the LLM, if the server has one."""
    return Json(await tasks.run(methodcaller("digest", **query.given())))


@router.post("/reindex", response_model=Reindexed)
async def reindex(tasks: Writes, query: Annotated[ReindexQuery, Query()]) -> Json:
    """Embed whatever has no vector by the server's embedder, or `everything`."""
    return Json(Reindexed(await tasks.run_exclusive(methodcaller("reindex", **query.given()))))
