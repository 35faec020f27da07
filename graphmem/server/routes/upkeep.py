"""Erasing, mending and moving a scope."""

from dataclasses import dataclass
from operator import methodcaller

from pydantic import StrictBool

from graphmem import Erasure, Report
from graphmem.server.routes.common import Arguments, Json, api_router
from graphmem.server.service import ReadsLong, Writes

router = api_router("upkeep")


class Forget(Arguments):
    message: str | list[str] | None = None
    session: str | None = None
    entity: str | None = None
    note: str | None = None
    everything: StrictBool = False
    tombstones: StrictBool = True
    dry_run: StrictBool = False


@dataclass(frozen=True)
class Checked:
    problems: list[str]


@router.post("/forget", response_model=Erasure)
async def forget(desk: Writes, body: Forget) -> Json:
    """Erase one of these for good, from history too. `everything` is the whole scope."""
    return Json(await desk.long(methodcaller("forget", **body.given())))


@router.get("/check", response_model=Checked)
async def check(desk: ReadsLong) -> Json:
    """What is wrong with the stored records, if anything."""
    return Json(Checked(await desk.slow(methodcaller("check"))))


@router.post("/rebuild", response_model=Report)
async def rebuild(desk: Writes) -> Json:
    """Mend what `check` finds. Run it also after changing the ontology."""
    return Json(await desk.long(methodcaller("rebuild")))
