"""Choose what goes into a context block."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from graphmem.model import times
from graphmem.providers.secrets.known import secrets_of
from graphmem.queries.context.block import Block, Line
from graphmem.queries.context.fact_lines import fact_lines, note_lines, sources
from graphmem.queries.context.key_facts import KeyFact, Source, last_user
from graphmem.queries.context.quote_lines import Offer, Quoter
from graphmem.queries.filtering import unfiltered
from graphmem.queries.search.projects import find_project
from graphmem.queries.search.ranking import near_the_best
from graphmem.queries.search.searcher import Searcher
from graphmem.queries.statements.recall import HITS, recall
from graphmem.queries.statements.relevance import Needs
from graphmem.stores.base import Reader

T = TypeVar("T")

FACT_TOKENS, STATEMENT_TOKENS = 8, 30
MOST_FOLLOWED = 60
# What scores less than this share of the best hit is not worth its tokens.
FACT_FLOOR = 0.75
BEFORE_FACTS = 0.02
"""What was said, if it is worth this much, comes before the facts that were drawn from statements."""


@dataclass(frozen=True, slots=True)
class Request:
    query: str
    now: times.Time | None
    speaker: str | None
    project: str | None


class _Fact(NamedTuple):
    line: Line
    source: Source | None
    firm: bool = False
    pinned: bool = False
    quoted: bool = False
    """A statement says it too."""


def fill_blocks(searchers: Sequence[Searcher], request: Request, early: Block | None, whole: Block) -> None:
    """`early` is for a deadline that passes. It gets what the store alone can give."""
    asked = bool(request.query.strip())
    if asked and not early:  # the index will be needed, and can then give the profile too
        for searcher in searchers:
            searcher.index()
    scopes = [_Scope(one, request, whole.budget, passing=bool(early) or not asked) for one in searchers]
    user = scopes[0].user
    for block in filter(None, (early, whole)):
        block.user, block.names_scopes = user, len(scopes) > 1
    if early:
        _fill(early, scopes, [])
    offers = [offer for scope in scopes for offer in scope.search(user)] if asked else []
    _fill(whole, scopes, sorted(offers, key=lambda offer: -offer.worth))


def _fill(block: Block, scopes: list["_Scope"], offers: list[Offer]) -> None:
    profile = _interleaved(*(scope.profile for scope in scopes))
    found = _interleaved(*(scope.found for scope in scopes))
    noted = _interleaved(*(scope.notes for scope in scopes))

    def lines(facts: list[_Fact], test: Callable[[_Fact], bool] = bool) -> list[Line]:
        return [fact.line for fact in facts if test(fact)]

    block.fill("profile", lines(profile, lambda fact: fact.pinned), 0.6)
    block.fill("profile", lines(profile, lambda fact: fact.firm and not fact.quoted), 0.6)
    block.fill("notes", noted, 0.5)
    block.fill("facts", lines(found, lambda fact: not fact.quoted), 0.5)
    block.fill("said", (offer.line for offer in offers if offer.worth >= BEFORE_FACTS))
    block.fill("facts", lines(found), 0.3)
    block.fill("said", (offer.line for offer in offers))
    block.fill("facts", lines(found))
    block.fill("notes", noted)
    block.fill("profile", lines(profile))


class _Scope:
    """What one scope has for the block."""

    def __init__(self, searcher: Searcher, request: Request, budget: int, *, passing: bool) -> None:
        """Without `passing`, the profile has no tastes or other passing facts."""
        if project := request.project:
            named = searcher.read_without_waiting(lambda reader: find_project(reader, project))
            searcher = replace(searcher, project=named)
        self._searcher, self._request, self._budget, self._passing = searcher, request, budget, passing
        self._now = times.present(request.now, searcher.zone)
        self._moment = self._now or times.now()
        self.profile, self.notes, self.user = searcher.read_without_waiting(self._opening)
        self.found: list[_Fact] = []

    def _opening(self, reader: Reader) -> tuple[list[_Fact], list[Line], str]:
        searcher = self._searcher
        ranked = _balanced(searcher.key_facts(reader, self._moment, self._request.speaker))
        ranked = [one for one in ranked[: self._budget // FACT_TOKENS] if one.firm or self._passing]
        self._secrets = secrets_of(unfiltered(reader))
        lines = fact_lines(reader, searcher, [fact.row for fact in ranked], self._secrets)
        profile = [
            _Fact(line, one.source, one.firm, one.pinned) for line, one in zip(lines, ranked, strict=True)
        ]
        return profile, note_lines(reader, self._secrets), self._request.speaker or last_user(reader)

    def search(self, user: str) -> list[Offer]:
        """From here on, tastes and other passing facts count only if they match."""
        searcher, query = self._searcher, self._request.query
        limit = min(max(self._budget // 50, 10), 100)
        ranking = searcher.rank(query, ("fact", "message"), max(limit, HITS), self._moment, self._now)
        kept = {one.id for one in near_the_best([ranked for ranked, _ in ranking.facts[:limit]], FACT_FLOOR)}
        others = searcher.project.others if searcher.project else ()
        rows = [row for _, row in ranking.facts if row.id in kept and row.subject not in others]
        reader = searcher.reader()
        lines, said = fact_lines(reader, searcher, rows, self._secrets), sources(reader, rows)
        found = [_Fact(line, said[line.id]) for line in lines]

        self.profile = [fact for fact in self.profile if fact.firm]
        behind = {fact.source.message_id for fact in self.profile + found if fact.source}
        fitting = min(self._budget // STATEMENT_TOKENS, MOST_FOLLOWED)
        needs = recall(
            searcher,
            query,
            "task",
            ranking.messages,
            now=self._now,
            also=behind,
            followed=fitting,
            speaker=self._request.speaker,
        )
        self.profile, self.found = (
            _unchanged(self._of_the_project(some), needs) for some in (self.profile, found)
        )
        quoter = Quoter(searcher, user, self._moment, self._secrets)
        return quoter.offers(reader, needs, ranking.messages[:limit], query, self._budget // 12)

    def _of_the_project(self, facts: list[_Fact]) -> list[_Fact]:
        """In another project's conversation, the extractor may have taken "the project" for this one."""
        if self._searcher.project is None:
            return facts
        index = self._searcher.index()
        with index.lock:
            concerns, numbers = self._searcher.of_the_project(index), index.messages.numbers
            said = (fact.source and numbers.get(fact.source.message_id) for fact in facts)
            return [fact for fact, one in zip(facts, said, strict=True) if one is None or concerns[one]]


def _unchanged(facts: list[_Fact], needs: Needs | None) -> list[_Fact]:
    """Leave out a fact whose statement was changed in words that the extractor missed."""
    if needs is None:
        return facts
    return [
        fact._replace(quoted=bool(fact.source and needs.pool.within(*fact.source)))
        for fact in facts
        if fact.pinned or not (fact.source and needs.changes_to(*fact.source))
    ]


def _interleaved(*lists: list[T]) -> list[T]:
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]


def _balanced(ranked: list[KeyFact]) -> list[KeyFact]:
    """The firm ones first. Subjects take turns, so that a talkative user does not crowd out the project."""
    tiers: dict[bool, dict[str, list[KeyFact]]] = {True: defaultdict(list), False: defaultdict(list)}
    for fact in ranked:
        tiers[fact.firm][fact.row.subject_id].append(fact)
    return [fact for by_subject in tiers.values() for fact in _interleaved(*by_subject.values())]
