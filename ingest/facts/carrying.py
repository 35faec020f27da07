"""Keep the user's corrections with what they corrected, when a message gets another speaker or time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from msgspec.structs import replace

from graphmem.ingest.facts import by_id
from graphmem.model.notes import PIN, pin_item
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim, FactRow, Item
from graphmem.resolver import Ties
from graphmem.resolver.model import Edge
from graphmem.stores import Writer


class Carrier:
    """Given the claims of the old reading and of the new, it finds the exact claims that must follow.

    Use it before either is stored. `received` says when each of the messages was first stored.
    """

    def __init__(self, writer: Writer, ontology: Ontology, received: Mapping[str, datetime]) -> None:
        self._writer, self._ties, self._received = writer, Ties(ontology), received
        self._slots: dict[tuple[str, str], tuple[list[Claim], list[Claim]]] = {}

    def carry(self, withdrawn: Sequence[Claim], added: Sequence[Claim]) -> tuple[list[Claim], list[Claim]]:
        """The exact claims to withdraw, and those to add. They keep their ids, so `undo` finds them."""
        gone, came, leaving = {}, {}, set(withdrawn)
        pairs = self._changed_edges(withdrawn, added)
        self._copy_pins(pairs)
        for old, new in pairs:
            swap = {old.subject_id: new.subject_id, old.object_id: new.object_id}
            for exact, stays in self._corrections(old, leaving):
                ends = {end: swap.get(one := getattr(exact, end), one) for end in ("subject_id", "object_id")}
                moved = replace(self._anchored(exact), **ends)
                if moved != exact and moved.subject_id != moved.object_id:
                    came[moved.id, self._ties.edge(moved)] = moved
                    if not stays or self._ties.edge(moved) == self._ties.edge(exact):
                        gone[exact.id, self._ties.edge(exact)] = exact
        stored = {
            (c.id, self._ties.edge(c))
            for c in self._writer.find(Claim, *({"id": c.id} for c in came.values()))
        }
        return list(gone.values()), [claim for key, claim in came.items() if key in gone or key not in stored]

    def _changed_edges(self, withdrawn: Sequence[Claim], added: Sequence[Claim]) -> list[tuple[Claim, Claim]]:
        """An old claim and its successor, for each edge that a corrected message spoke of."""
        successors = defaultdict(list)
        for new in added:
            successors[new.message_id, new.relation].append(new)
        pairs: dict[tuple[Edge, Edge], tuple[Claim, Claim]] = {}
        for old in sorted(withdrawn, key=lambda claim: claim.position):
            found = _counterpart(old, successors[old.message_id, old.relation])
            if found and old.subject_id and found.subject_id and _was_corrected(old, found):
                pairs.setdefault((self._ties.edge(old), self._ties.edge(found)), (old, found))
        return list(pairs.values())

    def _corrections(self, old: Claim, withdrawn: set[Claim]) -> Iterator[tuple[Claim, bool]]:
        """The exact claims that were made about it, each with whether other messages still need it there."""
        exacts, stated = self._slot(old.subject_id, old.relation)
        for exact in exacts:
            if exact.recorded_from > self._received[old.message_id or ""] and self._bears_on(exact, old):
                shared = any(self._bears_on(exact, one) for one in stated if one not in withdrawn)
                if not shared or self._ties.edge(exact) == self._ties.edge(old):
                    yield exact, shared

    def _slot(self, subject_id: str, relation: str) -> tuple[list[Claim], list[Claim]]:
        """A subject's exact claims of one relation, and those from messages."""
        if (subject_id, relation) not in self._slots:
            matches = [{end: subject_id, "relation": relation} for end in ("subject_id", "object_id")]
            ties = self._ties
            own = [c for c in self._writer.find(Claim, *matches) if subject_id in ties.ends_of(ties.edge(c))]
            exacts, stated = [c for c in own if c.origin == "exact"], [c for c in own if c.message_id]
            self._slots[subject_id, relation] = exacts, stated
        return self._slots[subject_id, relation]

    def _bears_on(self, exact: Claim, claim: Claim) -> bool:
        """Whether it is about the same fact, or gives another value in its place."""
        ties, edge = self._ties, self._ties.edge(exact)
        if not exact.object_id or edge in (ties.edge(claim), ties.edge(claim, claim.replaces)):
            return True
        return not set(ties.seats(edge)).isdisjoint(ties.seats(ties.edge(claim)))

    def _anchored(self, exact: Claim) -> Claim:
        """A retraction that picked its period by a date would miss it, once the dates have moved."""
        if exact.kind != "never" or exact.sources:
            return exact
        subject, relation, target = self._ties.edge(exact)
        rows = self._writer.find(FactRow, {"subject_id": subject, "relation": relation, "object_id": target})
        retracted = [row for row in rows if row.ended_by == exact.id]
        return by_id.aimed(self._writer, exact, retracted[0]) if len(retracted) == 1 else exact

    def _copy_pins(self, pairs: list[tuple[Claim, Claim]]) -> None:
        heirs = {pin_item(*self._ties.edge(old)).name: pin_item(*self._ties.edge(new)) for old, new in pairs}
        pins = self._writer.find(Item, *({"kind": PIN, "name": name} for name in heirs))
        self._writer.put(heirs[pin.name] for pin in pins)


def _was_corrected(old: Claim, new: Claim) -> bool:
    """Another subject from the same speaker is only a new reading, which the user's word was not about."""
    redated = (old.said_at, old.start, old.end) != (new.said_at, new.start, new.end)
    return old.speaker != new.speaker or (redated and old.subject_id == new.subject_id)


def _counterpart(old: Claim, candidates: list[Claim]) -> Claim | None:
    """The one with the same object, or else the only one: "my sister" is someone else for a new speaker."""
    fitting = [new for new in candidates if new.object_id == old.object_id]
    if not fitting and len(candidates) == 1 and candidates[0].speaker != old.speaker:
        fitting = candidates
    fitting = [new for new in fitting if new.subject_id == old.subject_id] or fitting
    return fitting[0] if len({new.subject_id for new in fitting}) == 1 else None
