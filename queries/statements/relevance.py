"""Find the statements that a task or a question needs, and what has changed them since."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphmem.queries.search.columns import column
from graphmem.queries.search.indexes import MessageIndex
from graphmem.queries.search.keywords import Mask, Scores, top
from graphmem.queries.search.query import Query
from graphmem.queries.search.ranking import Ranked
from graphmem.queries.statements.index import StatementIndex
from graphmem.queries.statements.odds import Chances, Signals, chances, logit
from graphmem.queries.statements.threads import Pool, link_signals, links_from, neighbours, pool_of

Purpose = Literal["task", "question"]

SEEDS = 40
TWICE_FOLLOWED = 5
LINKED = 0.25
"""The least chance at which one statement may change another, and so must come with it."""
CHANGED = 0.55
"""The least at which the other is shown as its earlier word."""


@dataclass(frozen=True, slots=True)
class Needs:
    """By place in the pool."""

    pool: Pool
    alone: Chances
    """That the query needs it, going by its own words."""
    needed: Chances
    """The same, given its thread."""
    links: Chances
    """[new, old]: that the one changes the other."""
    signals: dict[str, Signals]
    """What each chance came from."""

    def changers(self, place: int) -> list[int]:
        """The likeliest first."""
        links = self.links[:, place]
        return sorted((links >= LINKED).nonzero()[0].tolist(), key=lambda one: -links[one])[:2]

    def is_changed_by(self, old: int, new: int) -> bool:
        return bool(self.links[new, old] >= CHANGED)

    def changes_to(self, message_id: str, start: int, end: int) -> list[int]:
        """Those that probably changed what that stretch of a message says."""
        own = self.pool.within(message_id, start, end)
        return [new for old in own for new in self.changers(old) if self.is_changed_by(old, new)]


@dataclass(frozen=True, slots=True)
class Relevance:
    """One query against one scope. Hold the scope's index lock while using it."""

    index: StatementIndex
    messages: MessageIndex
    query: Query
    vector: Scores
    hits: Sequence[Ranked]
    """The messages that search found."""
    language: str
    purpose: Purpose
    followed: int
    """Of the best, so many have their threads followed."""
    remote: Scores
    """By number, what each statement loses of its cosine, if it was made among strangers to whoever asks."""

    def needs(self, messages: Mask | None, also: Iterable[int] = ()) -> Needs | None:
        """Among the statements of some `messages`. `also` numbers messages whose own must be weighed."""
        index = self.index
        allowed = column(index.live).astype(np.bool_)
        if messages is not None:
            allowed &= messages[column(index.message)]
        keywords = index.keywords.bm25(index.keywords.match(self.query.terms)) * allowed
        numbers = self._seeds(allowed, keywords)
        numbers.update(number for one in also for number in index.of_message(one))
        if not any(allowed[number] for number in numbers):
            return None
        if len(numbers) < allowed.sum():
            numbers |= self._threads(pool_of(index, self.messages, numbers, allowed), allowed, keywords)
        return self._weighed(numbers, allowed, keywords)

    def _threads(self, pool: Pool, allowed: Mask, keywords: Scores) -> set[int]:
        """What may have changed the best; and for a question, what they may have changed."""
        alone = chances(f"{self.language} {self.purpose}", self._own_signals(pool, keywords))
        times, found = column(self.messages.time)[column(self.index.message)], set[int]()
        for rank, number in enumerate(
            pool.numbers[np.argsort(-alone, kind="stable")[: self.followed]].tolist()
        ):
            if self.purpose == "question":
                found.update(neighbours(self.index, self.messages, number, allowed & (times < times[number])))
            for _ in range(2 if rank < TWICE_FOLLOWED else 1):  # a change may have been changed in turn
                later = neighbours(self.index, self.messages, number, allowed & (times >= times[number]))
                found.update(later)
                number = later[0] if later else number
        return found

    def _seeds(self, allowed: Mask, keywords: Scores) -> set[int]:
        index = self.index
        if allowed.sum() <= 3 * SEEDS:
            return set(np.flatnonzero(allowed).tolist())
        near = index.vectors.nearest(self.vector, 10 * SEEDS, allowed)
        if self.remote[near].any():
            near = np.union1d(
                near, index.vectors.nearest(self.vector, 5 * SEEDS, allowed & (self.remote == 0))
            )
        leaning = column(index.lasting)[near] / 8 - self.remote[near]
        closeness = index.vectors.similarity(self.vector, near) + leaning + 2
        found = (self.messages.numbers[hit.id] for hit in self.hits)
        return {
            *near[top(closeness, SEEDS)].tolist(),
            *top(keywords, SEEDS // 5).tolist(),
            *(number for one in found for number in index.of_message(one)[:8]),
        }

    def _weighed(self, numbers: set[int], allowed: Mask, keywords: Scores) -> Needs:
        pool = pool_of(self.index, self.messages, numbers, allowed)
        model = f"{self.language} {self.purpose}"
        linking = link_signals(self.index, self.messages, pool, self.remote[pool.numbers])
        links = links_from(linking, pool, self.language)
        own = self._own_signals(pool, keywords)
        alone = chances(model, own)
        beside = np.asarray(linking["same_message"]) & ~np.eye(len(alone), dtype=np.bool_)
        threaded = {
            "alone": logit(alone),
            "changed": links.max(axis=0),
            "changes": links.max(axis=1),
            "changes_a_needed_one": np.sqrt(_passed_on(links, alone)),
            "changed_by_a_needed_one": np.sqrt(_passed_on(links.T, alone)),
            "beside_a_needed_one": np.sqrt((beside * alone).max(axis=1)),
        }
        signals = {"link": linking, self.purpose: own, f"{self.purpose} thread": threaded}
        return Needs(pool, alone, chances(f"{model} thread", threaded), links, signals)

    def _own_signals(self, pool: Pool, keywords: Scores) -> Signals:
        cosines = np.vecdot(pool.vectors, self.vector) - self.remote[pool.numbers]
        quotes = pool.quotes
        ranks = {hit.id: 2 / (2 + rank) for rank, hit in enumerate(self.hits)}
        answered = np.array([reply is not None for reply in pool.replies])
        return {
            "meaning": cosines,
            "behind_best": cosines - cosines.max(),
            "words": keywords[pool.numbers],
            "search": [ranks.get(quote.message.id, 0) for quote in quotes],
            "lasts": logit([quote.lasting for quote in quotes]),
            "length": np.log([len(quote.text.encode()) / 60 for quote in quotes]).clip(max=0.5),
            "assistant": [quote.message.role != "user" for quote in quotes],
            "constraint": pool.flags("rule", "lesson"),
            "health": pool.flags("health"),
            "event": pool.flags("event"),
            "unsettled": pool.flags("proposal", "reply") & ~answered,
        }


def _passed_on(links: Chances, needed: Chances) -> Chances:
    """What each gains through one link, or through two."""
    once = (links * needed).max(axis=1)
    return np.asarray((links * np.maximum(needed, once)).max(axis=1))
