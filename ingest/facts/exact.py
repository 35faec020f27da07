"""The claims of `add_fact`, `end_fact` and `retract_fact`, which have no message and no extractor."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

from msgspec import structs

from graphmem.errors import InputError
from graphmem.ingest.entities.directory import Directory
from graphmem.ingest.extractors.base import Name
from graphmem.ingest.facts import by_id, storing, undoing
from graphmem.model.names import MAX_VALUE, checked_name, digest, is_entity, relation_name, value_id
from graphmem.model.ontology import Ontology
from graphmem.model.plain_values import Value, spelled
from graphmem.model.records import Claim, ClaimKind, FactRow, ValueType
from graphmem.model.times import LATEST, Time, Window, exact_window, optional_time
from graphmem.model.values import Fact, Report
from graphmem.resolver import Pattern, Ties
from graphmem.stores import Writer

Outcome = tuple[Report, storing.Difference]

# Of claims with one `said_at`, an end or a retraction counts as said after what it is about.
_RANK: dict[ClaimKind, int] = {"holds": 0, "starts": 0, "ends": 1, "never": 2}
_AFTER_ANY_SESSION = "\U0010ffff"  # and all of them as said after any message of that time
_NO_SUCH = "no such fact held"
_SEVERAL = "several values hold; name the one that ended"


class NoEffectError(Exception):
    """Rolls back an end or a retraction that changed no fact. The caller returns `report`."""

    def __init__(self, why: str) -> None:
        self.report = Report(warnings=(f"nothing was ended: {why}",))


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
    fact_id: str | None = None
    """In place of the names, which are then empty."""
    value_type: ValueType = "text"
    place: str = ""
    """Where it is in a batch: "row 3"."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Have an error say which of a batch's facts it is about."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",) if place else error.args
        raise


def amendment(
    kind: ClaimKind,
    names: tuple[Fact | str | None, str | None, str | None, Value | None],
    fact: Fact | str | None,
    *,
    at: Time | None,
    said_at: Time | None,
    reason: str | None,
) -> Request:
    """Check the arguments of `end_fact` or `retract_fact`. A subject that stands alone is a fact."""
    subject, relation, object, value = names
    start = at if kind == "never" else None
    if fact is None and isinstance(subject, str) and relation is not None:
        return request(
            kind, subject, relation, object, value, start=start, end=at, said_at=said_at, reason=reason
        )
    given = [one for one in (fact, *names) if one is not None]
    if len(given) != 1 or given[0] not in (fact, subject):
        raise InputError("give either a fact (or its id), or a subject and a relation")
    if start is not None:
        raise InputError("`at` picks one of several periods, and so does a fact's id; give only one of them")
    checked = request("ends", "-", "-", None, None, end=at, said_at=said_at, reason=reason)
    identifier = given[0].id if isinstance(given[0], Fact) else checked_name(given[0], "a fact's id")
    return replace(checked, kind=kind, subject="", relation="", fact_id=identifier)


def request(
    kind: ClaimKind,
    subject: str,
    relation: str,
    object: str | None,
    value: Value | None,
    *,
    value_type: str | None = None,
    start: Time | None = None,
    end: Time | None = None,
    said_at: Time | None = None,
    alongside: bool = False,
    reason: str | None = None,
) -> Request:
    """Check the arguments of `add_fact`, `end_fact` or `retract_fact`."""
    if (object is not None and value is not None) or (object is None and value is None and kind != "ends"):
        raise InputError("give either an object (an entity) or a value, and not both")
    if value is None and value_type is not None:
        raise InputError("value_type goes with a value, and an object is an entity")
    text, own_type = (None, None) if value is None else spelled(value, value_type)
    first, last = _windows(start, end, stating=kind in ("holds", "starts"))
    return Request(
        kind=kind,
        subject=checked_name(subject, "subject").strip(),
        relation=relation_name(relation),
        object=None if object is None else checked_name(object, "object").strip(),
        value=text,
        value_type=own_type or "text",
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


def state(writer: Writer, ontology: Ontology, zone: tzinfo, *requests: Request) -> Outcome:
    """Store exact claims: any number that state facts, or one end or retraction. One id undoes them all."""
    first = requests[0]
    if first.fact_id:
        return _amend_by_id(writer, ontology, zone, first, by_id.required_fact(writer, first.fact_id))
    if first.kind in ("ends", "never"):
        return _amend_by_name(writer, ontology, first)
    directory, claims = Directory(writer), []
    directory.preload_exact({name for given in requests for name in (given.subject, given.object) if name})
    for number, given in enumerate(requests):
        with located(given.place):
            claim = _claim(writer, directory, ontology, given)
        # Those without `said_at` are all said at this instant, in their order.
        claims.append(claim if given.said_at else structs.replace(claim, position=number))
    return _record(writer, ontology, directory, claims)


def _record(writer: Writer, ontology: Ontology, directory: Directory, claims: list[Claim]) -> Outcome:
    renamed = directory.save(writer)
    stored = {claim.id for claim in writer.find(Claim, *({"id": claim.id} for claim in claims))}
    new = {claim.id: claim for claim in claims if claim.id not in stored}
    difference = storing.record(writer, ontology, list(new.values()), renamed=renamed)
    return replace(difference.report(writer.scope), id=undoing.log(writer, new)), difference


def _amend_by_id(writer: Writer, ontology: Ontology, zone: tzinfo, given: Request, row: FactRow) -> Outcome:
    target, value = (row.object_id, None) if is_entity(row.object_id) else (None, row.object)
    named = replace(given, subject=row.subject_id, relation=row.relation, object=target, value=value)
    claim = by_id.identified(_claim(writer, Directory(writer), ontology, named), row)
    if row.ended_by == claim.id:  # the same call again, with its `said_at`
        return Report(), storing.Difference()
    change = by_id.Amendment(writer, claim, row, zone)
    outcome = _record(writer, ontology, Directory(writer), [change.claim])
    change.confirm()
    return outcome


def _amend_by_name(writer: Writer, ontology: Ontology, given: Request) -> Outcome:
    """A claim with its own `said_at` may arrive before the one that it is about, so it is taken as it is."""
    directory = Directory(writer)
    claim = _claim(writer, directory, ontology, given)
    if given.said_at is None:
        claim = _checked_against_facts(writer, ontology, claim)
    report, difference = _record(writer, ontology, directory, [claim])
    if report.ended:
        return report, difference
    why = _SEVERAL if any(doubt.claim.id == claim.id for doubt in difference.doubts) else _NO_SUCH
    if given.said_at is None and not report.added:
        raise NoEffectError(why)
    kept = "it is kept as a past one" if report.added else "the claim is kept, as it has `said_at`"
    return replace(report, warnings=(f"nothing was ended: {why}; {kept}",)), difference


def _checked_against_facts(writer: Writer, ontology: Ontology, claim: Claim) -> Claim:
    """The claim, with the object that it means. Raises if it means no fact, or cannot apply to it."""
    rows = _facts_meant(writer, ontology, claim)
    if not claim.object_id:
        if len(held := _held_then(rows, claim)) != 1:
            raise NoEffectError(_SEVERAL if held else _NO_SUCH)
        claim = _with_object_of(claim, held[0])
    elif not rows and (claim.kind == "never" or not claim.end):
        raise NoEffectError(_NO_SUCH)
    elif not rows and (others := _other_values(writer, ontology, claim)):
        # A dated end may tell of a past fact. But if other values held, the name is more likely a slip.
        raise NoEffectError(f"{_NO_SUCH}, only {', '.join(others[:5])}")
    _check_end(rows, claim, ontology)
    return claim


def _other_values(writer: Writer, ontology: Ontology, ending: Claim) -> list[str]:
    """Those that held, or may have, when the claim's is said to have ended."""
    end = ending.end.end if ending.end else ending.said_at
    rows = _held_then(_facts_meant(writer, ontology, structs.replace(ending, object_id="")), ending)
    begun = [row for row in rows if row.valid_from_precision == "unknown" or (row.valid_from or end) < end]
    return sorted(row.object if row.subject_id == ending.subject_id else row.subject for row in begun)


def _claim(writer: Writer, directory: Directory, ontology: Ontology, given: Request) -> Claim:
    def identify(name: str, kind: str | None, *, whole: bool) -> str:
        known = directory.meant_by(name, whole=whole)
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
        value_type=given.value_type,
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
