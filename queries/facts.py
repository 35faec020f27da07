"""Facts and timelines on the three clocks, and why a fact is believed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self, TypeVar

from msgspec.structs import replace

from graphmem.errors import InputError, NotFoundError
from graphmem.model import times
from graphmem.model.names import MAX_NAME, MAX_VALUE, checked_name, is_entity, relation_name, value_id
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, FactRow, Support, Versioned, recorded_by
from graphmem.model.times import EARLIEST, LATEST, Time, optional_time
from graphmem.model.values import Evidence, Explanation, Fact
from graphmem.queries.filtering import Filtered, unfiltered
from graphmem.replay import Entry, Seed, display_names, entries, row_seed, seed, tied_claims
from graphmem.resolver import RULES, Ties, resolve
from graphmem.stores import Reader
from graphmem.stores.lookup import find_entity

R = TypeVar("R", bound=Versioned)


@dataclass(frozen=True)
class Clocks:
    at: datetime | None = None
    known_at: datetime | None = None
    recorded_at: datetime | None = None

    @classmethod
    def read(
        cls, at: Time | None = None, known_at: Time | None = None, recorded_at: Time | None = None
    ) -> Self:
        return cls(
            optional_time(at, "at"),
            optional_time(known_at, "known_at"),
            optional_time(recorded_at, "recorded_at"),
        )

    def moment(self) -> datetime:
        """The valid time that is asked about."""
        return self.at or self.known_at or self.recorded_at or times.now()

    def find(self, reader: Reader, kind: type[R], matches: Sequence[dict[str, str]]) -> list[R]:
        """The records that the store believed at `recorded_at`, or believes now."""
        rows = reader.find(kind, *matches, history=self.recorded_at is not None)
        return [row for row in rows if not self.recorded_at or recorded_by(row, self.recorded_at)]


@dataclass(frozen=True)
class Selection:
    """Which facts are wanted, by ids. An empty part matches anything."""

    subject_ids: tuple[str, ...] = ()
    relation: str | None = None
    object_ids: tuple[str, ...] = ()

    def matches(self, ontology: Ontology) -> list[dict[str, str]]:
        """Index look-ups that cover the selection, with symmetric relations both ways round."""
        relation = {"relation": self.relation} if self.relation else {}
        names = [self.relation] if self.relation else ontology.relations
        symmetric = [name for name in names if ontology.relation(name).symmetric]
        if not self.subject_ids and not self.object_ids:
            return [relation]
        near, far = ("subject_id", "object_id") if self.subject_ids else ("object_id", "subject_id")
        ids = self.subject_ids or self.object_ids
        turned = [{far: one, "relation": name} for one in ids for name in symmetric]
        return [{near: one, **relation} for one in ids] + turned

    def orient(self, row: FactRow, ontology: Ontology) -> FactRow | None:
        """The row, turned round if it is symmetric and asked about from the other end; None if unwanted."""
        if self.relation not in (None, row.relation):
            return None
        if self._fits(row.subject_id, row.object_id):
            return row
        turnable = ontology.relation(row.relation).symmetric and is_entity(row.object_id)
        if turnable and self._fits(row.object_id, row.subject_id):
            return replace(
                row,
                subject_id=row.object_id,
                object_id=row.subject_id,
                subject=row.object,
                object=row.subject,
            )
        return None

    def _fits(self, subject_id: str, object_id: str) -> bool:
        return subject_id in (self.subject_ids or (subject_id,)) and object_id in (
            self.object_ids or (object_id,)
        )


def selection(
    reader: Reader, subject: str | None, relation: str | None, object: str | None, clocks: Clocks
) -> Selection | None:
    """Look the names up; None if the subject is unknown. An object may be an entity or a plain value."""
    name = None if relation is None else relation_name(relation)
    object_ids: tuple[str, ...] = ()
    if object is not None:
        named = len(checked_name(object, "object", MAX_VALUE)) <= MAX_NAME
        entity = find_entity(reader, object, clocks.recorded_at) if named else None
        object_ids = (value_id(object), entity) if entity else (value_id(object),)
    if subject is None:
        return Selection((), name, object_ids)
    subject_id = find_entity(reader, subject, clocks.recorded_at)
    return Selection((subject_id,), name, object_ids) if subject_id else None


def holds(row: FactRow | Fact, start: datetime, end: datetime | None = None) -> bool:
    """Whether the fact is true at `start`, or at some time from then until `end`."""
    if row.status not in ("open", "ended") or row.valid_from is None or row.valid_from == row.valid_to:
        return False
    return start < (row.valid_to or LATEST) and (row.valid_from < end if end else row.valid_from <= start)


def select(
    reader: Reader,
    ontology: Ontology,
    wanted: Selection,
    clocks: Clocks,
    keep: Callable[[FactRow], bool] = lambda _: True,
    *,
    evidence: bool = True,
) -> list[Entry]:
    """The wanted facts of every status as of `known_at` and `recorded_at`, in time order."""
    matches = wanted.matches(ontology)
    if clocks.known_at:
        found = _shown(reader, _replayed(unfiltered(reader), ontology, matches, clocks, clocks.known_at))
    else:
        found = [Entry(row, []) for row in clocks.find(reader, FactRow, matches)]
    turned = [(entry, row) for entry in found if (row := wanted.orient(entry.row, ontology)) and keep(row)]
    if evidence and not clocks.known_at:
        support = supporting_claims(reader, [entry.row for entry, _ in turned], clocks)
        return in_time_order(Entry(row, support[row.id]) for _, row in turned)
    return in_time_order(Entry(row, entry.claims) for entry, row in turned)


def in_time_order(found: Iterable[Entry]) -> list[Entry]:
    def order(entry: Entry) -> tuple[object, ...]:
        row = entry.row
        begin = row.valid_from or row.valid_to or EARLIEST
        return (
            begin,
            row.valid_to or (LATEST if row.status == "open" else begin),
            row.relation,
            row.object,
            row.id,
        )

    return sorted(found, key=order)


def supporting_claims(reader: Reader, rows: Sequence[FactRow], clocks: Clocks) -> dict[str, list[Claim]]:
    """Each fact's evidence, by the fact's id. The rows must be as they are stored, not turned round."""
    keys = [
        {"subject_id": r.subject_id, "relation": r.relation, "object_id": r.object_id, "fact_id": r.id}
        for r in rows
    ]
    links = clocks.find(reader, Support, keys)
    claims = {
        claim.id: claim for claim in clocks.find(reader, Claim, [{"id": link.claim_id} for link in links])
    }
    support: dict[str, list[Claim]] = defaultdict(list)
    for link in links:
        if link.claim_id in claims:  # Neo4j lets a write land between two reads of one transaction
            support[link.fact_id].append(claims[link.claim_id])
    return support


def _replayed(
    reader: Reader, ontology: Ontology, matches: list[dict[str, str]], clocks: Clocks, known_at: datetime
) -> list[Entry]:
    """The facts as of `known_at`: resolve again, from only the claims that had been said by then."""
    recorded_at, seeds = clocks.recorded_at, _seeds(reader, matches, clocks)
    tied, _ = tied_claims(reader, Ties(ontology), seeds, history=recorded_at is not None)
    claims = [c for c in tied if c.said_at <= known_at and (not recorded_at or recorded_by(c, recorded_at))]
    return entries(
        resolve(claims, ontology).periods,
        display_names(reader, claims),
        lambda period: max(claim.recorded_from for claim in (*period.claims, period.ended_by) if claim),
    )


def _shown(reader: Reader, replayed: list[Entry]) -> list[Entry]:
    """Replayed facts are not in the store, so a filtering reader has not seen them."""
    if not isinstance(reader, Filtered):
        return replayed
    matching = {claim.id for claim in reader.from_matching([c for entry in replayed for c in entry.claims])}
    cut = (entry._replace(claims=[c for c in entry.claims if c.id in matching]) for entry in replayed)
    return [entry for entry in cut if entry.claims]


def _seeds(reader: Reader, matches: list[dict[str, str]], clocks: Clocks) -> set[Seed]:
    """The edges from which to gather claims for these index look-ups."""
    anchored = all("subject_id" in match or "object_id" in match for match in matches)
    direct = clocks.find(reader, Claim, matches if anchored else [{}])
    seeds = {
        seed(claim) for claim in direct if anchored or matches[0].get("relation") in (None, claim.relation)
    }
    if any("object_id" in match for match in matches):  # a replaced value may have a fact and no claim
        seeds |= set(map(row_seed, clocks.find(reader, FactRow, matches)))
    return seeds


def facts(
    reader: Reader,
    ontology: Ontology,
    names: tuple[str | None, str | None, str | None],
    clocks: Clocks,
    during: tuple[Time | None, Time | None] | None = None,
) -> list[Fact]:
    start, end = (clocks.moment(), None) if during is None else _period(during, clocks)
    wanted = selection(reader, *names, clocks)
    found = select(reader, ontology, wanted, clocks, lambda row: holds(row, start, end)) if wanted else []
    return [entry.fact(reader.scope) for entry in found]


def timeline(
    reader: Reader, ontology: Ontology, names: tuple[str | None, str | None, str | None], clocks: Clocks
) -> list[Fact]:
    def begun(row: FactRow) -> bool:
        return clocks.at is None or (row.valid_from or EARLIEST) <= clocks.at

    wanted = selection(reader, *names, clocks)
    return (
        [entry.fact(reader.scope) for entry in select(reader, ontology, wanted, clocks, begun)]
        if wanted
        else []
    )


def _period(during: tuple[Time | None, Time | None], clocks: Clocks) -> tuple[datetime, datetime]:
    if clocks.at or not isinstance(during, tuple | list) or len(during) != 2:
        raise InputError("`during` is a pair (start, end), and takes the place of `at`")
    start, end = optional_time(during[0], "during") or EARLIEST, optional_time(during[1], "during") or LATEST
    if end <= start:
        raise InputError(f"the period must end after it starts, but `during` is {during[0]} to {during[1]}")
    return start, end


def why(reader: Reader, ontology: Ontology, fact: Fact | str, clocks: Clocks) -> Explanation:
    identifier = fact.id if isinstance(fact, Fact) else checked_name(fact, "a fact's id")
    versions = reader.find(FactRow, {"id": identifier}, history=True)
    if versions and not clocks.known_at and not clocks.recorded_at:
        last = max(versions, key=lambda row: row.recorded_from)
        clocks = Clocks(recorded_at=last.recorded_from) if last.recorded_to else clocks
    about = fact if isinstance(fact, Fact) else next(iter(versions), None)
    wanted = Selection((about.subject_id,), about.relation) if about else Selection()
    found = (
        select(reader, ontology, wanted, clocks, lambda row: row.id == identifier)
        if about or clocks.known_at
        else []
    )
    if not found:
        raise NotFoundError(f"there is no fact with the id {identifier!r}")
    row, explained = found[0].row, found[0].fact(reader.scope)
    ending = clocks.find(reader, Claim, [{"id": row.ended_by}] if row.ended_by else [])
    return Explanation(
        fact=explained,
        evidence=explained.evidence,
        ended_by=Evidence._from_claim(ending[0], reader.scope) if ending else None,
        rule=row.rule,
        rule_text=RULES.get(row.rule or ""),
    )
