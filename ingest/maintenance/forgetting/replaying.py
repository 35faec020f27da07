"""Replay the writes to one group of tied claims.

Resolving every claim again at every write would take time in the square of their number. Two short cuts cover
the histories that grow long: claims that come after all others, and runs of claims that only say again what
is already known. The last step always resolves everything.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from graphmem.ingest.facts.appending import is_plain, last_asserted, restates
from graphmem.ingest.facts.storing import Difference, compare
from graphmem.model.names import fold, is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, FactRow, Support, is_sure, recorded_by
from graphmem.model.times import EARLIEST
from graphmem.replay import entries, value_names
from graphmem.resolver import Ties, resolve
from graphmem.resolver.model import Edge

Row = FactRow | Support

_GROWTH = 4


class Names:
    """What entities were called over time. Only the old rows know.

    `dropped` has the folded names that entities may no longer be shown by.
    """

    def __init__(
        self, rows: Iterable[Row], current: Mapping[str, str], dropped: Mapping[str, set[str]], now: datetime
    ) -> None:
        self._current, self._now = current, now
        self._history: dict[str, list[tuple[datetime, str]]] = defaultdict(list)
        for since, end, name in sorted(
            (row.recorded_from, end, name)
            for row in rows
            if isinstance(row, FactRow)
            for end, name in ((row.subject_id, row.subject), (row.object_id, row.object))
            if is_entity(end) and not (end in dropped and fold(name) in dropped[end])
        ):
            if not self._history[end] or self._history[end][-1][1] != name:
                self._history[end].append((since, name))
        self.changes = {now} | {since for names in self._history.values() for since, _ in names[1:]}

    def at(self, moment: datetime, claims: Sequence[Claim]) -> dict[str, str]:
        ends = {end for c in claims for end in (c.subject_id, c.object_id, c.replaces or "")}
        return {end: name for end in ends if (name := self._name(end, moment))} | value_names(claims)

    def _name(self, end: str, moment: datetime) -> str | None:
        names = self._history.get(end)
        if moment == self._now or not names:
            return self._current.get(end)
        return next((name for since, name in reversed(names) if since <= moment), names[0][1])


class _Rows:
    """The facts and links so far, with the open facts at hand."""

    def __init__(self, ties: Ties, old: set[Row], since: datetime) -> None:
        self._ties = ties
        self.closed = {row for row in old if row.recorded_to and row.recorded_to < since}
        self.facts: dict[str, FactRow] = {}
        self.links: dict[str, dict[str, Support]] = defaultdict(dict)
        self.open: dict[Edge, FactRow] = {}
        self._seated: dict[Hashable, set[Edge]] = defaultdict(set)
        kept = [replace(row, recorded_to=None) for row in old - self.closed if row.recorded_from < since]
        self.apply(Difference(new=kept), since)

    def all_links(self) -> list[Support]:
        return [link for links in self.links.values() for link in links.values()]

    def touched_by(self, edges: set[Edge]) -> list[FactRow]:
        """The open facts that claims of these edges repeat or compete with."""
        rivals = {other for edge in edges for seat in self._ties.seats(edge) for other in self._seated[seat]}
        return [self.open[edge] for edge in edges | rivals if edge in self.open]

    def apply(self, difference: Difference, moment: datetime) -> None:
        for row in difference.outdated:
            self.closed.add(replace(row, recorded_to=moment))
            if isinstance(row, Support):
                del self.links[row.fact_id][row.claim_id]
            elif self.facts.pop(row.id) == self.open.get(edge := _edge(row)):
                del self.open[edge]
                for seat in self._ties.seats(edge):
                    self._seated[seat].discard(edge)
        for row in difference.new:
            if isinstance(row, Support):
                self.links[row.fact_id][row.claim_id] = row
                continue
            self.facts[row.id] = row
            if row.status == "open":
                self.open[edge := _edge(row)] = row
                for seat in self._ties.seats(edge):
                    self._seated[seat].add(edge)


def _edge(row: FactRow) -> Edge:
    return row.subject_id, row.relation, row.object_id


class Replay:
    def __init__(
        self, ontology: Ontology, claims: Sequence[Claim], old: set[Row], names: Names, since: datetime
    ) -> None:
        self._ontology, self._ties, self._names = ontology, Ties(ontology), names
        self._claims = [claim for claim in claims if is_sure(claim.confidence)]
        self._rows = _Rows(self._ties, old, since)
        self._news: dict[datetime, list[Claim]] = defaultdict(list)
        for claim in self._claims:
            self._news[claim.recorded_from].append(claim)
        # At these moments something happened other than claims being added that say what holds.
        self._eventful = {since, *names.changes}
        self._eventful |= {claim.recorded_to for claim in self._claims if claim.recorded_to}
        self._eventful |= {claim.recorded_from for claim in self._claims if not _only_asserts(claim)}
        self._moments = sorted(moment for moment in self._eventful | self._news.keys() if moment >= since)
        relations = {claim.relation for claim in self._claims}
        self._end_together = any(map(relations.issuperset, self._ties.ends_with.items()))
        self._inferring = any(claim.origin == "inferred" for claim in self._claims)
        self._known: dict[str, Claim] = {}
        self._values: dict[str, str] = {}
        self._horizon = self._last_said = EARLIEST

    def run(self) -> set[Row]:
        """Every version of the group's facts and links."""
        place, reach = 0, 1
        while place < len(self._moments):
            moment = self._moments[place]
            if moment not in self._eventful and self._append(moment):
                place += 1
                continue
            stretch = self._quiet_stretch(place, reach)
            known = [claim for claim in self._claims if recorded_by(claim, stretch[-1])]
            difference = self._compare(stretch[-1], known, self._rows.facts.values(), self._rows.all_links())
            links = _as_restatements(difference, [c for one in stretch for c in self._news[one]])
            if links is None and len(stretch) > 1:
                reach = max(len(stretch) // _GROWTH, 1)
                continue
            self._rows.apply(difference if links is None else Difference(new=links), stretch[-1])
            self._known, self._values, self._horizon, self._last_said = {}, {}, EARLIEST, EARLIEST
            self._learn(known)
            place, reach = place + len(stretch), 1 if links is None else len(stretch) * _GROWTH
        return {*self._rows.closed, *self._rows.facts.values(), *self._rows.all_links()}

    def _quiet_stretch(self, place: int, reach: int) -> list[datetime]:
        """Up to `reach` writes that are not eventful, or else the one write."""
        moments = self._moments[place : place + reach]
        return moments[: next((n for n, one in enumerate(moments) if one in self._eventful), reach) or 1]

    def _append(self, moment: datetime) -> bool:
        """The write path's short cut, `facts.appending`, with its state kept from one write to the next."""
        news, rows = self._news[moment], self._rows
        if self._inferring or not all(map(self._can_append, news)):
            return False
        edges = list(map(self._ties.edge, news))
        if all(map(restates, news, map(rows.open.get, edges))):
            links = (Support(rows.open[e].id, c.id, *e, moment) for e, c in zip(edges, news, strict=True))
            difference = Difference(new=list(links))
        elif self._end_together:
            return False
        else:
            facts = rows.touched_by(set(edges))
            backing = [link for fact in facts for link in rows.links[fact.id].values()]
            evidence = list({link.claim_id: self._known[link.claim_id] for link in backing}.values())
            unchanged = self._compare(moment, evidence, facts, backing, self._values)
            if unchanged.new or unchanged.outdated:  # their claims alone do not explain them
                return False
            difference = self._compare(moment, [*evidence, *news], facts, backing, self._values)
        rows.apply(difference, moment)
        self._learn(news)
        return True

    def _can_append(self, claim: Claim) -> bool:
        starts_last = not claim.start or claim.start.start > self._horizon
        return is_plain(claim) and starts_last and claim.said_at > max(self._horizon, self._last_said)

    def _learn(self, claims: Sequence[Claim]) -> None:
        self._known |= {claim.id: claim for claim in claims}
        for value_id, spelling in value_names(claims).items():
            self._values.setdefault(value_id, spelling)
        self._horizon = max([self._horizon, *map(last_asserted, claims)])
        self._last_said = max([self._last_said, *(claim.said_at for claim in claims)])

    def _compare(
        self,
        moment: datetime,
        claims: Sequence[Claim],
        facts: Iterable[FactRow],
        links: Iterable[Support],
        spelled: Mapping[str, str] = {},
    ) -> Difference:
        ends = (end for claim in claims for end in (claim.object_id, claim.replaces or ""))
        names = self._names.at(moment, claims) | {end: spelled[end] for end in ends if end in spelled}
        return compare(
            entries(resolve(claims, self._ontology).periods, names, lambda _: moment), facts, links
        )


def _only_asserts(claim: Claim) -> bool:
    """Whether it leaves earlier claims standing, so that whatever it changes still shows after later ones."""
    amends = claim.corrects or claim.cancels or claim.origin == "inferred"
    return claim.kind in ("holds", "starts") and not amends


def _as_restatements(difference: Difference, news: Sequence[Claim]) -> list[Row] | None:
    """If the news only added evidence to facts that stay as they were: the links, each dated by its claim."""
    recorded = {claim.id: claim.recorded_from for claim in news}
    links = [row for row in difference.new if isinstance(row, Support) and row.claim_id in recorded]
    if difference.outdated or not len(links) == len(difference.new) == len(news):
        return None
    return [replace(link, recorded_from=recorded[link.claim_id]) for link in links]
