"""The current facts that matter most, in a text that changes only when they do."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import log2
from typing import NamedTuple

from graphmem import times
from graphmem.arguments import checked_count
from graphmem.fence import fenced
from graphmem.lookup import find_entity
from graphmem.names import fold, is_entity
from graphmem.notebook import PIN, pin_of, pinned_edge
from graphmem.ontology import Ontology
from graphmem.queries.facts import Selection, holds
from graphmem.queries.search.hits import fact_text
from graphmem.records import AliasRow, Claim, FactRow, Item, MessageRow
from graphmem.resolver import Ties
from graphmem.stores import Reader
from graphmem.stores.base import Range

FRESH = timedelta(days=365)
"""How long a passing fact that was said once stays. Each doubling of its evidence adds as much again."""

_VITAL = {"allergic_to", "has_rule"}
_LASTING = {*_VITAL, "follows_diet", "sibling_of", "parent_of"}
_HALF_LIFE = timedelta(days=180)


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """`text` is fenced, like a context, or empty. `omitted` counts the facts for which there was no room."""

    text: str
    fact_ids: tuple[str, ...] = ()
    omitted: int = 0

    def __str__(self) -> str:
        return self.text


class _Candidate(NamedTuple):
    row: FactRow
    pinned: bool
    lasting: bool
    doublings: float
    last_said: datetime

    def fades_at(self) -> datetime:
        stays = min(FRESH * (1 + self.doublings), times.LATEST - self.last_said)
        return times.LATEST if self.pinned or self.lasting else self.last_said + stays

    def rank(self, newest: datetime) -> tuple[object, ...]:
        age = (newest - self.last_said) / _HALF_LIFE
        weight = 2 - min(age, 1.5) if self.lasting else -age
        weight += self.doublings + 3 * (self.row.relation in _VITAL)
        return not self.pinned, self.row.inferred, -weight, self.row.id


def profile(reader: Reader, ontology: Ontology, entity: str | None, limit: int) -> Profile:
    room = checked_count(limit, "limit", "characters") - len(fenced("")) + 1
    if entity is None:
        ranked = standing_facts(reader, ontology, times.now())
    else:
        known = find_entity(reader, entity)
        ranked = _ranked(reader, ontology, (known,), times.now()) if known else []
    lines = {}
    for row in ranked:
        line = "- " + " ".join(fact_text(row, ontology).split()) + (" [inferred]" if row.inferred else "")
        if len(line) < room:
            lines[row] = line
            room -= len(line) + 1
    # Shown in a fixed order, so that saying a fact again moves nothing.
    shown = sorted(lines, key=lambda row: (row.subject, row.inferred, row.relation, row.object, row.id))
    return Profile(
        text=fenced("\n".join(lines[row] for row in shown)) if shown else "",
        fact_ids=tuple(row.id for row in shown),
        omitted=len(ranked) - len(shown),
    )


def standing_facts(reader: Reader, ontology: Ontology, moment: datetime) -> list[FactRow]:
    """The facts of the user and of the project, and all pinned ones; the most important first."""
    names = {"user", "the project", _last_user(reader)}
    aliases = reader.find(AliasRow, *({"folded": fold(name)} for name in names))
    ids = tuple(sorted({alias.entity_id for alias in aliases if not alias.partial}))
    return _ranked(reader, ontology, ids, moment, every_pin=True)


def _last_user(reader: Reader) -> str:
    for limit in (8, 1000):  # an agent may take many turns in a row
        for row in reader.page(MessageRow, Range("position", limit=limit, descending=True)):
            if row.role == "user":
                return row.speaker
    return "user"


def _ranked(
    reader: Reader, ontology: Ontology, ids: tuple[str, ...], moment: datetime, *, every_pin: bool = False
) -> list[FactRow]:
    pins = {pin.name: pin for pin in reader.find(Item, {"kind": PIN})}
    wanted = Selection(ids)
    matches = wanted.matches(ontology) if ids else []
    matches += [{"object_id": one, "relation": "parent_of"} for one in ids]
    matches += map(pinned_edge, pins.values() if every_pin else ())
    rows = [
        row
        for row in reader.find(FactRow, *matches)
        if (
            row.status in ("open", "ended") and pin_of(row).name in pins
            if ontology.relation(row.relation).event
            else holds(row, moment)
        )
    ]
    said = _times_said(reader, ontology, rows)
    candidates = []
    for row in rows:
        moments = said.get((row.subject_id, row.relation, row.object_id)) or [row.recorded_from]
        candidates.append(
            _Candidate(
                row=wanted.orient(row, ontology) or row,
                pinned=pin_of(row).name in pins,
                lasting=_lasts(row, ontology),
                doublings=log2(len(moments)),
                last_said=max(moments),
            )
        )
    newest = max((one.last_said for one in candidates), default=moment)
    horizon = _newest_claim(reader, min(newest, moment), moment, [one.fades_at() for one in candidates])
    fresh = [one for one in candidates if horizon < one.fades_at()]
    return [one.row for one in sorted(fresh, key=lambda one: one.rank(newest))]


def _lasts(row: FactRow, ontology: Ontology) -> bool:
    """Whether silence is no sign that it is over: we would have heard of another home, or another version."""
    relation = ontology.relations.get(row.relation)
    single = relation.one if relation else not is_entity(row.object_id)
    return not row.inferred and (single or row.relation in _LASTING)


def _times_said(
    reader: Reader, ontology: Ontology, rows: Iterable[FactRow]
) -> dict[tuple[str, str, str], list[datetime]]:
    matches = []
    for row in rows:
        matches.append({"subject_id": row.subject_id, "relation": row.relation})
        if ontology.relation(row.relation).symmetric:
            matches.append({"object_id": row.subject_id, "relation": row.relation})
    ties, said = Ties(ontology), defaultdict(list)
    for claim in reader.find(Claim, *matches):
        if claim.kind in ("holds", "starts"):
            said[ties.edge(claim)].append(claim.said_at)
    return said


def _newest_claim(reader: Reader, known: datetime, moment: datetime, deadlines: list[datetime]) -> datetime:
    """When the scope last heard a claim, if that is after `known` and late enough for a fact to fade.

    Small talk does not count, or the profile would change while the facts did not.
    """
    low, size = min((one for one in deadlines if one > known), default=times.LATEST), 16
    while low < moment:
        rows = reader.page(MessageRow, Range("time", low, moment, size, descending=True))
        if claims := reader.find(Claim, *({"message_id": row.id} for row in rows)):
            return max(claim.said_at for claim in claims)
        if len(rows) < size:
            break
        size *= 8
    return known
