"""Ends and retractions that name a fact by its id, and so must spare its other periods."""

from datetime import tzinfo

from msgspec.structs import replace

from graphmem.errors import InputError, NotFoundError
from graphmem.model.names import digest
from graphmem.model.periods import fact_line
from graphmem.model.records import Claim, FactRow, Support
from graphmem.model.times import EARLIEST, LATEST, Window
from graphmem.replay import Entry
from graphmem.resolver import Pattern, source
from graphmem.stores import Reader


def required_fact(reader: Reader, identifier: str) -> FactRow:
    if row := reader.get(FactRow, id=identifier):
        return row
    raise NotFoundError(
        f"there is no fact with the id {identifier!r} now; give a current id, or a subject and a relation"
    )


def identified(claim: Claim, row: FactRow) -> Claim:
    """The same words about another period of the edge are another claim. An id is no name of the object."""
    return replace(claim, id="c" + digest(claim.id, row.id), words=None)


def _refusal(row: FactRow, claim: Claim) -> str | None:
    """Why the claim cannot apply to the fact, if that is plain before resolving."""
    if row.status in ("retracted", "overruled"):
        return f"it is already {row.status}"
    if claim.kind == "never":
        return None
    if row.valid_from is None:
        return "it is already over, and has no known start"
    if (claim.end.end if claim.end else claim.said_at) <= row.valid_from:
        hint = "state an earlier start first, or " if row.valid_from_precision == "unknown" else ""
        return f"the period must end after it starts; {hint}retract a fact that never held"
    return None


def aimed(reader: Reader, claim: Claim, row: FactRow) -> Claim:
    """The claim, with what the resolver needs to tell this period from the edge's others.

    The fact's id would not do: it changes when its start does, or its message is read again.
    """
    start = row.valid_from or EARLIEST
    followed = any(
        r.status in ("open", "ended") and (r.valid_from or start) > start for r in _periods(reader, row)
    )
    within = Window(start, (row.valid_to if followed else None) or LATEST, "instant")
    if claim.kind == "ends":
        return replace(claim, within=within)
    links = reader.find(Support, _edge(row) | {"fact_id": row.id})
    evidence = reader.find(Claim, *({"id": link.claim_id} for link in links))
    return replace(claim, within=within, sources=tuple(sorted(set(map(source, evidence)))))


class Amendment:
    """One end or retraction: `claim` is to be stored, and `confirm` called afterwards."""

    def __init__(self, reader: Reader, claim: Claim, row: FactRow, zone: tzinfo) -> None:
        self._zone = zone
        self._reader, self._row, self._ending = reader, row, claim.kind == "ends"
        if cause := _refusal(row, claim):
            raise self._refused(cause)
        self._others = {one.id: one for one in _periods(reader, row) if one.id != row.id}
        self.claim = aimed(reader, claim, row)

    def confirm(self) -> None:
        """Raise, and so roll the write back, unless it did what was asked."""
        now = {one.id: one for one in _periods(self._reader, self._row)}
        row = now.get(self._row.id)
        for other in self._others.values():
            if _lost(other, now):
                raise self._refused(f"the same words support {self._line(other)}, which would go too")
        if self._ending and row and (row.status, row.valid_to) == (self._row.status, self._row.valid_to):
            raise self._refused("it is already over by then")
        if row is None or row.ended_by != self.claim.id:
            raise self._refused("it was stated after this was said (`said_at`, or else now)")

    def _refused(self, cause: str) -> InputError:
        verb = "ended" if self._ending else "retracted"
        return InputError(f"{self._line(self._row)} cannot be {verb}: {cause}")

    def _line(self, row: FactRow) -> str:
        return fact_line(Entry(row, []).fact(self._reader.scope), self._zone)


def _lost(row: FactRow, now: dict[str, FactRow]) -> bool:
    """A period may live on under another id, as when it grows back over the retracted one."""
    if row.status not in ("open", "ended") or row.valid_from is None:
        return False
    return not any(
        one.status in ("open", "ended")
        and (one.valid_from or LATEST) <= row.valid_from <= (one.valid_to or LATEST)
        for one in now.values()
    )


def _periods(reader: Reader, row: FactRow) -> list[FactRow]:
    return reader.find(FactRow, _edge(row))


def _edge(row: FactRow) -> dict[str, str]:
    return Pattern(row.subject_id, row.relation, row.object_id).match()
