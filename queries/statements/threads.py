"""Say which statements change which. It is arithmetic on what was stored with each, so it calls no model,
and neither the order of arrival nor forgetting can leave a wrong link behind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphmem.queries.search.indexes import MessageIndex
from graphmem.queries.search.keywords import Mask, Numbers, Scores
from graphmem.queries.statements.index import Quote, StatementIndex
from graphmem.queries.statements.odds import Chances, Signals, chances, logit

NEAREST = 4
A_RIVAL = 0.5
"""The cosine that a pair must beat, where it has no other rival. Being the only pair proves nothing."""
UNANNOUNCED = 0.3
"""The most for a link from what does not sound like a change: it may be the same words of another person."""
BARE_BYTES = 36
RARE = 12
"""Statements that share a word may be on one matter, if no more than so many have it."""


@dataclass(frozen=True)
class Pool:
    """Some statements, oldest first. A reply is not among them, but goes with what it answers."""

    numbers: Numbers
    quotes: list[Quote]
    replies: list[Quote | None]
    vectors: Scores

    @property
    def change(self) -> Chances:
        """That each, or its reply, changes something."""
        pairs = zip(self.quotes, self.replies, strict=True)
        return np.array([max(one.change for one in pair if one) for pair in pairs])

    def flags(self, *kinds: str) -> Mask:
        return np.array([quote.kind in kinds for quote in self.quotes], np.bool_)

    def within(self, message_id: str, start: int, end: int) -> list[int]:
        """The places of those that share words with that stretch of a message."""
        return [one for one in self._by_message.get(message_id, ()) if self.quotes[one].overlaps(start, end)]

    @cached_property
    def _by_message(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, quote in enumerate(self.quotes):
            places[quote.message.id].append(place)
        return places


def pool_of(index: StatementIndex, messages: MessageIndex, numbers: Iterable[int], allowed: Mask) -> Pool:
    whole = list({_answered(index, messages, number, allowed) for number in numbers if allowed[number]})
    quotes = dict(zip(whole, index.quotes(whole), strict=True))
    whole.sort(key=lambda number: quotes[number].order)
    replies = [
        next(
            (
                index.quotes([one])[0]
                for one in _next(index, messages, number)
                if allowed[one] and one != number and _answered(index, messages, one, allowed) == number
            ),
            None,
        )
        for number in whole
    ]
    order = np.array(whole, np.intp)
    return Pool(order, [quotes[number] for number in whole], replies, index.vectors.units(order))


def _answered(index: StatementIndex, messages: MessageIndex, number: int, allowed: Mask) -> int:
    """For a reply, the last proposal in the turn before, else its last statement. Any other is its own."""
    if index.kind(number) != "reply":
        return number
    before = index.of_message(messages.previous[index.message[number]])
    others = [one for one in before if allowed[one] and index.kind(one) != "reply"]
    return max(others, key=lambda one: (index.kind(one) == "proposal", one), default=number)


def _next(index: StatementIndex, messages: MessageIndex, number: int) -> range:
    return index.of_message(messages.following[index.message[number]])


def neighbours(index: StatementIndex, messages: MessageIndex, number: int, among: Mask) -> list[int]:
    """Those that may be on its matter: the nearest in meaning first, then by a rare word, or as said next."""
    vector = index.vectors.units(np.array([number]))[0]
    near = index.vectors.nearest(vector, 6 * NEAREST, among)
    found: list[int] = near[np.argsort(-index.vectors.similarity(vector, near))[: NEAREST + 1]].tolist()
    for term in index.quotes([number])[0].terms:
        if index.keywords.postings.count(term) <= RARE:
            found += index.keywords.postings.holders(term).tolist()
    turn = index.message[number]
    for _ in range(5):
        found += index.of_message(turn)
        if (turn := messages.following[turn]) < 0:
            break
    return [one for one in found if among[one] and one != number]


def _products(rows: Scores, others: Scores) -> Scores:
    """`rows @ others.T` below the diagonal, in one thread: BLAS would wait long for a core that is busy."""
    found = np.zeros((len(rows), len(others)), np.float32)
    for number, row in enumerate(rows):
        found[number, :number] = np.vecdot(others[:number], row)
    return found


def links_from(signals: Signals, pool: Pool, language: str) -> Chances:
    """[new, old]: the chance that the one changes the other."""
    links = np.tril(chances(f"{language} link", signals), -1)
    links = np.minimum(links, UNANNOUNCED + pool.change[:, None])
    # "Scrap that" surely changes something, and has too few words to say what. It means the last thing said.
    unexplained = (pool.change - links.max(axis=1)).clip(min=0)
    bare = np.array(
        [quote.lasting * min(1, BARE_BYTES / len(quote.text.encode() or b" ")) ** 3 for quote in pool.quotes]
    )
    return np.asarray(
        links + (np.asarray(signals["takes_back_the_last"]) > 0) * (unexplained * bare)[:, None]
    )


def link_signals(index: StatementIndex, messages: MessageIndex, pool: Pool, remote: Scores) -> Signals:
    """For each pair [new, old]. Only those below the diagonal mean anything."""
    earlier = np.tri(len(pool.numbers), k=-1, dtype=np.bool_)
    cosines = (_products(pool.vectors, pool.vectors) - np.abs(remote[:, None] - remote) / 2) * earlier
    shared = np.log1p(_shared_words(index, pool.quotes))
    turn = np.array([index.message[number] for number in pool.numbers], np.intp)
    conversation = np.array([messages.conversation[one] for one in turn], np.intp)
    together = conversation[:, None] == conversation
    kinds = np.array([quote.kind for quote in pool.quotes])
    change = pool.change
    lasting = logit([quote.lasting for quote in pool.quotes])
    changeable = earlier & (turn[:, None] != turn) & (lasting > 0)
    last_before = together & changeable
    last_before &= last_before[:, ::-1].cumsum(axis=1)[:, ::-1] == 1
    return {
        "meaning": cosines,
        "behind_best_old": cosines - (cosines * changeable).max(axis=1, keepdims=True).clip(min=A_RIVAL),
        "behind_best_new": cosines - cosines.max(axis=0, keepdims=True).clip(min=A_RIVAL),
        "words": shared,
        "words_behind_best": shared - shared.max(axis=1, keepdims=True),
        "new_changes": logit(change)[:, None],
        "meaning_of_a_change": cosines * change[:, None],
        "words_of_a_change": shared * change[:, None],
        "new_lasts": lasting[:, None],
        "old_lasts": lasting[None],
        "old_is_history": pool.flags("event", "lesson")[None],
        "same_kind": kinds[:, None] == kinds,
        "same_message": turn[:, None] == turn,
        "same_conversation": together,
        "takes_back_the_last": last_before * change[:, None],
    }


def _shared_words(index: StatementIndex, quotes: Sequence[Quote]) -> Scores:
    """A word that only the two have counts 1, and less the more others have it."""
    counts = Counter(term for quote in quotes for term in quote.terms)
    columns = {
        term: column for column, term in enumerate(sorted(t for t, count in counts.items() if count > 1))
    }
    held = np.zeros((len(quotes), len(columns)), np.float32)
    for row, quote in zip(held, quotes, strict=True):
        row[[columns[term] for term in quote.terms if term in columns]] = 1
    rarity = np.array([1 / (index.keywords.postings.count(term) - 1) for term in columns], np.float32)
    return _products(held * rarity, held)
