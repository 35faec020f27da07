"""The claims of `add_fact`, `end_fact` and `retract_fact`, which have no message and no extractor."""

from collections.abc import Container
from dataclasses import dataclass, replace
from datetime import datetime

from msgspec import structs

from graphmem.errors import InputError
from graphmem.ingest.entities.directory import Directory
from graphmem.ingest.extractors.base import Name
from graphmem.ingest.facts import storing
from graphmem.model.names import MAX_VALUE, checked_name, digest, is_entity, relation_name, value_id
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, ClaimKind, FactRow
from graphmem.model.times import LATEST, Time, Window, exact_window, optional_time
from graphmem.model.values import Report
from graphmem.resolver import Pattern, Ties
from graphmem.stores import Writer
from graphmem.stores.lookup import find_entity

Value = str | int | float | bool

# Of claims with one `said_at`, an end or a retraction counts as said after what it is about.
_RANK: dict[ClaimKind, int] = {"holds": 0, "starts": 0, "ends": 1, "never": 2}
_AFTER_ANY_SESSION = "\U0010ffff"  # and all of them as said after any message of that time
_NO_SUCH = "no such fact held"
_SEVERAL = "several values hold; name the one that ended"


@dataclass(frozen=True)
class Request:
    kind: ClaimKind
    subject: str
    relation: str
    object: str | None
    value: str | None
    start: Window | None = None
    end: Window | None = None
    said_at: datetime | None = None
    alongside: bool = False
    reason: str | None = None


def request(
    kind: ClaimKind,
    subject: str,
    relation: str,
    object: str | None,
    value: Value | None,
    *,
    start: Time | None = None,
    end: Time | None = None,
    said_at: Time | None = None,
    alongside: bool = False,
    reason: str | None = None,
) -> Request:
    """Check the arguments of `add_fact`, `end_fact` or `retract_fact`."""
    if (object is not None and value is not None) or (object is None and value is None and kind != "ends"):
        raise InputError("give either an object (an entity) or a value, and not both")
    first, last = _windows(start, end, stating=kind in ("holds", "starts"))
    return Request(
        kind=kind,
        subject=checked_name(subject, "subject").strip(),
        relation=relation_name(relation),
        object=None if object is None else checked_name(object, "object").strip(),
        value=None if value is None else checked_name(_spelled(value), "value", MAX_VALUE),
        start=first,
        end=last,
        said_at=optional_time(said_at, "said_at"),
        alongside=bool(alongside),
        reason=None if reason is None else checked_name(reason, "reason", MAX_VALUE),
    )


def _windows(start: Time | None, end: Time | None, *, stating: bool) -> tuple[Window | None, Window | None]:
    first = None if start is None else exact_window(start, "valid_from" if stating else "at")
    last = None if end is None else exact_window(end, "valid_to" if stating else "at")
    if stating and first and last and last.end <= first.start:
        raise InputError(
            f"the period must end after it starts, but valid_from is {start} and valid_to is {end}"
        )
    return first, last


def _spelled(value: Value) -> str:
    return str(value) if isinstance(value, int | float) else value


def state(writer: Writer, ontology: Ontology, *requests: Request) -> Report:
    """Store exact claims. An end or a retraction is a claim too: the resolver applies it to the fact."""
    directory = Directory(writer)
    claims = {c.id: c for c in (_claim(writer, directory, ontology, given) for given in requests)}
    first = next(iter(claims.values()))
    undoing = first.kind in ("ends", "never")
    # A claim with its own `said_at` may arrive before the one that it is about, so it is taken as it is.
    if undoing and requests[0].said_at is None:
        rows = _facts_meant(writer, ontology, first)
        if not rows and not (first.kind == "ends" and first.end and first.object_id):
            return _nothing_ended(Report(), _NO_SUCH)
        if not first.object_id:
            if len(held := _held_then(rows, first)) != 1:
                return _nothing_ended(Report(), _SEVERAL if held else _NO_SUCH)
            claims = {first.id: (first := _with_object_of(first, held[0]))}
        _check_end(rows, first, ontology)
    renamed = directory.save(writer)
    claims = _not_stored(writer, claims)
    difference = storing.record(writer, ontology, list(claims.values()), renamed=renamed)
    report = difference.report()
    if undoing and not report.ended:
        return _nothing_ended(report, _why_nothing_ended(difference, claims.keys()))
    return report


def _not_stored(writer: Writer, claims: dict[str, Claim]) -> dict[str, Claim]:
    stored = {claim.id for claim in writer.find(Claim, *({"id": one} for one in claims))}
    return {key: claim for key, claim in claims.items() if key not in stored}


def _why_nothing_ended(difference: storing.Difference, claim_ids: Container[str]) -> str:
    if any(doubt.claim.id in claim_ids for doubt in difference.doubts):
        return _SEVERAL
    return f"{_NO_SUCH}; it is kept as a past one" if difference.added else _NO_SUCH


def _nothing_ended(report: Report, why: str) -> Report:
    return replace(report, warnings=(f"nothing was ended: {why}",))


def _claim(writer: Writer, directory: Directory, ontology: Ontology, given: Request) -> Claim:
    def identify(name: str, kind: str | None, *, whole: bool) -> str:
        known = find_entity(writer, name, whole=whole)
        return directory.exact(Name(name, kind, id=known)).id

    relation, value = ontology.relation(given.relation), given.value
    subject_id = identify(given.subject, relation.subject, whole=False)  # as a query would take it
    if given.object is not None and given.kind in ("ends", "never"):
        as_value = {"subject_id": subject_id, "relation": relation.name, "object_id": value_id(given.object)}
        value = given.object if writer.find(FactRow, as_value) else None
    if value is not None:
        object_id = value_id(value)
    elif given.object is None:
        object_id = ""
    else:  # the town of Paris is not Paris Hilton
        object_id = identify(given.object, relation.object, whole=relation.object != "person")
    if subject_id == object_id:
        raise InputError(f"{given.subject!r} and {given.object!r} are the same entity")
    said_at = given.said_at or writer.now
    edge = subject_id, relation.name, object_id
    return Claim(
        id="c" + digest(*edge, given.kind, given.start, given.end, said_at, given.alongside, given.reason),
        subject_id=subject_id,
        relation=relation.name,
        object_id=object_id,
        kind=given.kind,
        said_at=said_at,
        recorded_from=writer.now,
        value=value,
        words=given.object if value is None else None,
        start=given.start,
        end=given.end,
        alongside=given.alongside,
        category=ontology.category(given.object or value or "") or relation.category,
        reason=given.reason,
        origin="exact",
        session=_AFTER_ANY_SESSION,
        offset=_RANK[given.kind],
    )


def _facts_meant(writer: Writer, ontology: Ontology, claim: Claim) -> list[FactRow]:
    """Those on the claim's edge or, if it has no object, all of its subject and relation."""
    if claim.object_id:
        return writer.find(FactRow, Pattern(*Ties(ontology).edge(claim)).match())
    ends = ["subject_id", *(["object_id"] if ontology.relation(claim.relation).symmetric else [])]
    return writer.find(FactRow, *({end: claim.subject_id, "relation": claim.relation} for end in ends))


def _held_then(rows: list[FactRow], ending: Claim) -> list[FactRow]:
    """The facts that held just before the end, or else the open ones."""
    end = ending.end.start if ending.end else ending.said_at
    real = [row for row in rows if row.status in ("open", "ended") and row.valid_from]
    held = [row for row in real if (row.valid_from or end) < end < (row.valid_to or LATEST)]
    return held or [row for row in real if row.status == "open"]


def _with_object_of(claim: Claim, row: FactRow) -> Claim:
    other = row.object_id if row.subject_id == claim.subject_id else row.subject_id
    return structs.replace(claim, object_id=other, value=None if is_entity(other) else row.object)


def _check_end(rows: list[FactRow], claim: Claim, ontology: Ontology) -> None:
    edge = Ties(ontology).edge(claim)
    starts = [
        (row.valid_from, row.valid_from_precision)
        for row in rows
        if row.status in ("open", "ended") and row.valid_from and (row.subject_id, row.object_id) == edge[::2]
    ]
    if claim.kind == "ends" and claim.end and starts:
        start, precision = min(starts)
        if precision != "unknown" and claim.end.end <= start:
            raise InputError(
                f"the period must end after it starts, but it starts on {start.date()} "
                f"and `at` is {claim.end.end.date()}; retract a fact that never held"
            )
