"""Claims that a caller makes outright, with no message and no extractor."""

from dataclasses import dataclass, replace
from datetime import datetime

from graphmem.errors import InputError
from graphmem.ingest import ledger
from graphmem.ingest.entities import Directory
from graphmem.ingest.extractors.base import Name
from graphmem.lookup import find_entity
from graphmem.names import MAX_VALUE, checked_name, digest, relation_name, value_id
from graphmem.ontology import Ontology
from graphmem.records import Claim, ClaimKind, FactRow
from graphmem.resolver import Ties
from graphmem.stores import Writer
from graphmem.times import Time, Window, exact_window, optional_time
from graphmem.values import Report

Value = str | int | float | bool

# Of claims with one `said_at`, an end or a retraction counts as said after what it is about.
_RANK: dict[ClaimKind, int] = {"holds": 0, "starts": 0, "ends": 1, "never": 2}
_AFTER_ANY_SESSION = "\U0010ffff"  # and all of them as said after any message of that time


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
    stating = kind in ("holds", "starts")
    if (object is not None and value is not None) or (object is None and value is None and kind != "ends"):
        raise InputError("give either an object (an entity) or a value, and not both")
    first = None if start is None else exact_window(start, "valid_from" if stating else "at")
    last = None if end is None else exact_window(end, "valid_to" if stating else "at")
    if stating and first and last and last.end <= first.start:
        raise InputError(
            f"the period must end after it starts, but valid_from is {start} and valid_to is {end}"
        )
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


def _spelled(value: Value) -> str:
    return str(value) if isinstance(value, int | float) else value


def state(writer: Writer, ontology: Ontology, *requests: Request) -> Report:
    directory = Directory(writer)
    claims = {c.id: c for c in (_claim(writer, directory, ontology, given) for given in requests)}
    if requests[0].kind == "ends":
        _check_end(writer, ontology, next(iter(claims.values())))
    renamed = directory.save(writer)
    for known in writer.find(Claim, *({"id": one} for one in claims)):
        claims.pop(known.id, None)
    difference = ledger.record(writer, ontology, list(claims.values()), renamed=renamed)
    report = difference.report()
    if requests[0].kind in ("ends", "never") and not report.ended:
        several = any(doubt.claim.id in claims for doubt in difference.doubts)
        why = "several values hold; name the one that ended" if several else "no such fact held"
        return replace(report, warnings=(f"nothing was ended: {why}",))
    return report


def _claim(writer: Writer, directory: Directory, ontology: Ontology, given: Request) -> Claim:
    def identify(name: str, kind: str | None) -> str:
        known = find_entity(writer, name, whole=kind != "person")
        return directory.exact(Name(name, kind, id=known)).id

    relation, value = ontology.relation(given.relation), given.value
    subject_id = identify(given.subject, relation.subject)
    if given.object is not None and given.kind in ("ends", "never"):
        as_value = {"subject_id": subject_id, "relation": relation.name, "object_id": value_id(given.object)}
        value = given.object if writer.find(FactRow, as_value) else None
    if value is not None:
        object_id = value_id(value)
    else:
        object_id = "" if given.object is None else identify(given.object, relation.object)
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
        start=given.start,
        end=given.end,
        alongside=given.alongside,
        category=ontology.category(given.object or value or "") or relation.category,
        reason=given.reason,
        origin="exact",
        session=_AFTER_ANY_SESSION,
        offset=_RANK[given.kind],
    )


def _check_end(writer: Writer, ontology: Ontology, claim: Claim) -> None:
    if claim.end is None or not claim.object_id or claim.said_at != writer.now:
        return  # a claim with its own `said_at` may arrive before the one that it ends
    edge = dict(zip(("subject_id", "relation", "object_id"), Ties(ontology).edge(claim), strict=True))
    held = [row for row in writer.find(FactRow, edge) if row.status in ("open", "ended") and row.valid_from]
    first = min(held, key=lambda row: row.valid_from or writer.now, default=None)
    if (
        first
        and first.valid_from
        and first.valid_from_precision != "unknown"
        and claim.end.end <= first.valid_from
    ):
        raise InputError(
            f"the period must end after it starts, but it starts on {first.valid_from.date()} "
            f"and `at` is {claim.end.end.date()}; retract a fact that never held"
        )
