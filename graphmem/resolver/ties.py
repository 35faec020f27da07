"""Which edges exclude each other, and so which claims must be resolved together."""

from collections.abc import Container, Hashable, Iterable
from typing import NamedTuple

from graphmem.model.names import is_entity
from graphmem.model.ontology import Ontology
from graphmem.model.records import Claim
from graphmem.resolver.model import Edge

Seed = tuple[str, str, str, str | None]
"""Subject id, relation, object id and replaced object id: all that decides what a claim is tied to."""


class Pattern(NamedTuple):
    """Selects claims, facts and their links alike. None matches anything."""

    subject_id: str | None
    relation: str
    object_id: str | None

    def match(self) -> dict[str, str]:
        return {name: value for name, value in zip(self._fields, self, strict=True) if value is not None}


class Ties:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._relations = ontology.relations
        self._symmetric = {name for name, relation in self._relations.items() if relation.symmetric}
        self._events = {name for name, relation in self._relations.items() if relation.event}
        self._one_subject = {name for name, relation in self._relations.items() if relation.one_subject}
        self._tied_by_object = self._symmetric | self._events | set(ontology.alternatives)
        self._seated_by_object = self._symmetric.union(
            self._one_subject, ontology.opposites, (name for name, _ in ontology.exclusive)
        )
        self._seats: dict[Edge, list[Hashable]] = {}
        self.ends_with = ontology.ends_with

    def edge(self, claim: Claim, object_id: str | None = None) -> Edge:
        """The claim's edge, or the one that it would have with another object."""
        subject, target = claim.subject_id, object_id or claim.object_id
        if claim.relation in self._symmetric and target < subject and is_entity(target):
            return target, claim.relation, subject
        return subject, claim.relation, target

    def ends_of(self, edge: Edge) -> tuple[str, ...]:
        """The entities for which the edge is a value of its relation."""
        return (edge[0], edge[2]) if edge[1] in self._symmetric and is_entity(edge[2]) else (edge[0],)

    def seats(self, edge: Edge) -> list[Hashable]:
        """Two edges exclude each other when they need the same seat."""
        key = edge if edge[1] in self._seated_by_object else (edge[0], edge[1], edge[2][:1])
        if key not in self._seats:
            self._seats[key] = self._find_seats(edge)
        return self._seats[key]

    def _find_seats(self, edge: Edge) -> list[Hashable]:
        subject, name, target = edge
        relation = self._relations.get(name)
        seats: list[Hashable] = []
        if self._ontology.is_single(name, target):
            seats += [("one", name, end) for end in self.ends_of(edge)]
        if name in self._one_subject:
            seats.append(("one_subject", name, target))
        if opposites := self._ontology.opposites.get(name):
            seats.append(("opposites", opposites, subject, target))
        if relation and relation.exclusive and (name, target) in self._ontology.exclusive:
            seats.append(("exclusive", name, subject, self._ontology.exclusive[name, target]))
        return seats

    def is_for_one_value(self, seat: Hashable) -> bool:
        """Whether the seat is a one-valued relation's, and not that of opposites or of exclusive values."""
        return isinstance(seat, tuple) and seat[0] == "one"

    def is_tied_by_subject(self, relation: str) -> bool:
        """Whether all of a subject's values are always resolved together."""
        return relation not in self._tied_by_object

    def alternatives(self, edge: Edge) -> list[Edge]:
        """The other ways in which the two entities could be related "instead"."""
        subject, name, target = edge
        others = [other for other in self._ontology.alternatives.get(name, ()) if other != name]
        return [(a, other, b) for other in others for a, b in ((subject, target), (target, subject))]

    def seed(self, claim: Claim) -> Seed:
        """Claims with the same seed have the same patterns."""
        if claim.relation in self._tied_by_object or claim.relation in self._one_subject:
            return claim.subject_id, claim.relation, claim.object_id, claim.replaces
        return claim.subject_id, claim.relation, "", None

    def patterns(self, subject: str, name: str, target: str, replaces: str | None = None) -> list[Pattern]:
        """Select every claim that a claim with this edge can affect directly, itself included."""
        own = self._subject_patterns(subject, name, target, replaces)
        if name in self._one_subject:
            return own + [Pattern(None, name, end) for end in (target, replaces) if end]
        return own

    def _subject_patterns(self, subject: str, name: str, target: str, replaces: str | None) -> list[Pattern]:
        relation = self._relations.get(name)
        if relation and relation.symmetric and relation.one:
            ends = [end for end in (subject, target, replaces) if end and is_entity(end)]
            return [p for end in ends for p in (Pattern(end, name, None), Pattern(None, name, end))]
        if relation and relation.event:
            return [Pattern(subject, name, target)]
        if name in self._tied_by_object:
            return self._pair_patterns(subject, name, target, replaces)
        return [Pattern(subject, member, None) for member in self._ontology.families.get(name, (name,))]

    def _pair_patterns(self, subject: str, name: str, target: str, replaces: str | None) -> list[Pattern]:
        """Pair by pair, or one new friendship would pull in the whole social graph.

        Only a claim with no object ("we fell out") ties together all the pairs of its subject.
        """
        unnamed = [Pattern(end, name, "") for end in self.ends_of((subject, name, target))]
        if not target:
            turned = [Pattern(None, name, subject)] if name in self._symmetric else []
            return [Pattern(subject, name, None), *turned, *unnamed]
        pairs = [p for other in {target, replaces or target} for p in ((subject, other), (other, subject))]
        family = self._ontology.alternatives.get(name, (name,))
        return [*(Pattern(a, member, b) for member in family for a, b in pairs), *unnamed]

    def search(self, pattern: Pattern) -> Pattern:
        """Where to look for a pattern's claims. One that replaces a pair is stored under another object."""
        if pattern.subject_id is None or pattern.relation in self._events:
            return pattern
        return pattern._replace(object_id=None)

    def selects(self, patterns: Container[Pattern], claim: Claim) -> bool:
        subject, name = claim.subject_id, claim.relation
        ends = (subject, None), (None, claim.object_id), (subject, claim.object_id), (subject, claim.replaces)
        return any((source, name, target) in patterns for source, target in ends)

    def groups(self, claims: Iterable[Claim]) -> list[list[Claim]]:
        """Split claims into the smallest groups that do not affect each other, keeping their order."""
        leaders: dict[Pattern, Pattern] = {}

        def leader(pattern: Pattern) -> Pattern:
            while (above := leaders.setdefault(pattern, pattern)) != pattern:
                leaders[pattern] = leaders[above]  # halve the path
                pattern = above
            return pattern

        keyed = [(self.seed(claim), claim) for claim in claims]
        firsts = {}
        seeds = dict(keyed)
        unnamed = {key[:3] for key in seeds if not key[2]}
        for key in seeds:
            first, *rest = self.patterns(*key)
            firsts[key] = first
            for pattern in rest:
                if pattern.object_id != "" or pattern in unnamed:
                    leaders[leader(pattern)] = leader(first)
        grouped: dict[Pattern, list[Claim]] = {}
        group_of = {key: grouped.setdefault(leader(first), []) for key, first in firsts.items()}
        for key, claim in keyed:
            group_of[key].append(claim)
        return list(grouped.values())
