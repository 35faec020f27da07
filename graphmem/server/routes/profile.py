"""The profile and the notes."""

from operator import methodcaller
from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from graphmem import Note, Profile
from graphmem.server.routes.common import Across, Arguments, Json, Page, Paging, Size, Time, api_router
from graphmem.server.service import Reads, Writes

router = api_router("standing")


class ProfileQuery(Arguments):
    entity: str | None = None
    limit: Size | None = Field(None, description="Characters.")


class Pin(Arguments):
    fact: str = Field(description="A fact's id.")


class NotesQuery(Paging, Across):
    name: str | None = None
    at: Time | None = None


class NewEntry(Arguments):
    text: str
    name: str | None = None
    limit: Size | None = Field(None, description="The note's size in characters.")


class OldEntry(Arguments):
    old: str = Field(description="Any part of one entry.")
    name: str | None = None


class Replacement(OldEntry):
    new: str


@router.get("/profile", response_model=Profile)
def profile(memory: Reads, query: Annotated[ProfileQuery, Query()]) -> Json:
    """An entity's current facts that matter most; by default those of the user and the project."""
    return Json(memory.profile(**query.given()))


@router.post("/facts/pin", status_code=204)
async def pin(tasks: Writes, body: Pin) -> None:
    """Rank a fact first in the profile for as long as it holds."""
    await tasks.write(methodcaller("pin", body.fact))


@router.post("/facts/unpin", status_code=204)
async def unpin(tasks: Writes, body: Pin) -> None:
    """Let a pinned fact rank like any other."""
    await tasks.write(methodcaller("unpin", body.fact))


@router.get("/notes", response_model=Page[Note])
def notes(request: Request, memory: Reads, query: Annotated[NotesQuery, Query()]) -> Json:
    """All notes, or the one with this `name`; as they are, or as they were `at` a time."""
    return query.page(memory.notes(**query.given(), scopes=query.permitted(request)))


@router.post("/notes", response_model=Note)
async def add_note(tasks: Writes, body: NewEntry) -> Json:
    """Add an entry to a note."""
    return Json(await tasks.write(methodcaller("add_note", **body.given())))


@router.post("/notes/replace", response_model=Note)
async def replace_note(tasks: Writes, body: Replacement) -> Json:
    """Put `new` in place of the whole entry that contains `old`."""
    return Json(await tasks.write(methodcaller("replace_note", **body.given())))


@router.post("/notes/remove", response_model=Note)
async def remove_note(tasks: Writes, body: OldEntry) -> Json:
    """Remove the entry that contains `old`."""
    return Json(await tasks.write(methodcaller("remove_note", **body.given())))
