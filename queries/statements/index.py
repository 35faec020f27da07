"""A scope's statements in memory, with their words and vectors."""

import sys
from array import array
from typing import NamedTuple

import numpy as np

from graphmem.model.records import MessageRow, Vector
from graphmem.model.statements import Statement, unpack_statements
from graphmem.queries.search.indexes import Documents, MessageIndex
from graphmem.queries.search.terms import terms
from graphmem.stores.base import Reader


class Quote(NamedTuple):
    """A statement, with what it needs of its message."""

    message: MessageRow
    """Without its text."""
    start: int
    text: str
    kind: str
    lasting: float
    change: float
    terms: tuple[str, ...]

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def overlaps(self, start: int, end: int) -> bool:
        """Whether it shares words with that stretch of its message."""
        return start < self.end and self.start < end

    @property
    def order(self) -> tuple[object, ...]:
        return self.message.time, self.message.session, self.message.position, self.start


class StatementIndex(Documents):
    def __init__(self) -> None:
        super().__init__()
        self.quotes: list[Quote] = []
        self.message = array("i")
        """Each one's message, by its number in the message index."""
        self.live = array("b")
        self._of_message: dict[int, range] = {}
        self._waiting: dict[str, Vector] = {}

    @property
    def bytes(self) -> int:
        return super().bytes + 900 * len(self)

    def of_message(self, number: int) -> range:
        return self._of_message.get(number, range(0))

    def add(self, reader: Reader, vectors: list[Vector], messages: MessageIndex) -> None:
        """Those that are read before their message, as a write lands in between, wait for it."""
        stored = self._waiting | {vector.owner_id: vector for vector in vectors}
        self._waiting = {owner: one for owner, one in stored.items() if owner not in messages.numbers}
        first, rows = len(self), []
        for row in reader.find(MessageRow, *({"id": one} for one in stored if one in messages.numbers)):
            statements = unpack_statements(stored[row.id].data)
            self._replace(messages.numbers[row.id], row, statements)
            rows += [np.frombuffer(one.vector, np.int8)[None] for one in statements]
        self.vectors.add(range(first, len(self)), rows)

    def _replace(self, number: int, row: MessageRow, statements: list[Statement]) -> None:
        for old in self.of_message(number):
            self.live[old] = False
        self._of_message[number] = range(len(self), len(self) + len(statements))
        bare = MessageRow(row.id, "", row.speaker, row.role, row.time, row.session, row.position, row.time)
        for one in statements:
            text = row.text[one.start : one.end]
            words = terms(text)
            self._append(f"{row.id} {one.start}", words)
            self.quotes.append(
                Quote(bare, one.start, text, one.kind, one.lasting, one.change, tuple(map(sys.intern, words)))
            )
            self.message.append(number)
            self.live.append(True)
