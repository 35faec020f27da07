"""The `memory://` store, for tests: each scope is a NetworkX graph that lasts as long as the process.

A record is a node. Each prefix of each of its indexes is a node too, with an edge to the record, so a
look-up is a walk to a node's successors.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from copy import copy, deepcopy
from itertools import count, takewhile
from typing import Any

import networkx as nx

from graphmem import forks
from graphmem.model.records import Item, Job, MessageRow, Record
from graphmem.stores.base import Head, Range, Reader, Store, T, Writer
from graphmem.stores.tables import TABLES, Index, R, Table


class _Scope:
    def __init__(self) -> None:
        self.graph: nx.DiGraph[Hashable] = nx.DiGraph()
        self.head = Head()
        self._sequence = count(1)

    def nodes(self, table: Table[Any], on: Index = (), values: tuple[Any, ...] = ()) -> list[dict[str, Any]]:
        """The records under a prefix, in the order in which they were put."""
        prefix = (table.name, on, values)
        return [self.graph.nodes[key] for key in self.graph.succ[prefix]] if prefix in self.graph else []

    def add(self, table: Table[Any], row: Record, seq: int | None = None) -> None:
        key = _key(table, row)
        self.graph.add_node(key, record=row, seq=seq or next(self._sequence))
        self.graph.add_edges_from((prefix, key) for prefix in _prefixes(table, row))

    def remove(self, table: Table[Any], row: Record) -> dict[str, Any] | None:
        key = _key(table, row)
        if key not in self.graph:
            return None
        node, prefixes = self.graph.nodes[key], list(self.graph.pred[key])
        self.graph.remove_node(key)
        self.graph.remove_nodes_from([prefix for prefix in prefixes if not self.graph.succ[prefix]])
        return node


def _key(table: Table[Any], row: Record) -> Hashable:
    return table.name, tuple(getattr(row, column) for column in table.key)


def _prefixes(table: Table[Any], row: Record) -> Iterator[Hashable]:
    yield table.name, (), ()
    for index in table.indexes:
        values = tuple(takewhile(lambda value: value is not None, (getattr(row, c) for c in index)))
        for size in range(1, len(values) + 1):
            yield table.name, index[:size], values[:size]


def _own(row: Any) -> Any:
    """An item's body and a message's metadata are what a caller could change under us."""
    return deepcopy(row) if isinstance(row, Item) or (isinstance(row, MessageRow) and row.metadata) else row


class NetworkXStore(Store):
    name = "memory://"

    def __init__(self) -> None:
        self._scopes: dict[str, _Scope] = defaultdict(_Scope)
        self._lock = forks.Lock(reentrant=True)

    def check(self) -> None:
        """It is always there."""

    def read(self, scope: str, work: Callable[[Reader], T]) -> T:
        with self._lock:
            return work(_Reader(self._scopes.get(scope) or _Scope(), scope))

    def write(self, scope: str, work: Callable[[Writer], T]) -> T:
        with self._lock:
            writer = _Writer(self._scopes[scope], scope)
            try:
                return writer.run(work)
            except BaseException:
                writer.roll_back()
                raise

    def scopes(self, *, pending: bool = False) -> list[str]:
        with self._lock:
            return sorted(
                name
                for name, scope in self._scopes.items()
                if (_Reader(scope, name).count(Job, state="pending") if pending else scope.head.revision)
            )

    def drop(self, scope: str) -> None:
        with self._lock:
            self._scopes.pop(scope, None)

    def scrub(self) -> None:
        """It has no files."""

    def close(self) -> None:
        """It holds nothing but memory."""


class _Reader(Reader):
    def __init__(self, scope: _Scope, name: str) -> None:
        self._scope, self.scope = scope, name

    def head(self) -> Head:
        return copy(self._scope.head)

    def page(self, kind: type[R], within: Range, /, **match: str) -> list[R]:
        table = TABLES[kind]
        on = table.index_for(match, within.column)[: len(match)]
        rows = [
            row
            for row in self._seek(table, on, [tuple(match[column] for column in on)], current=False)
            if (within.low is None or getattr(row, within.column) >= within.low)
            and (within.high is None or getattr(row, within.column) < within.high)
        ]
        rows.sort(key=lambda row: getattr(row, within.column), reverse=within.descending)
        return rows[: within.limit]

    def changes(self, kind: type[R], cursor: int, limit: int) -> tuple[list[R], int]:
        newer = [node for node in self._scope.nodes(TABLES[kind]) if node["seq"] > cursor]
        nodes = sorted(newer, key=lambda node: node["seq"])[:limit]
        return [_own(node["record"]) for node in nodes], nodes[-1]["seq"] if nodes else cursor

    def cursor(self, kind: type[R]) -> int:
        return max((node["seq"] for node in self._scope.nodes(TABLES[kind])), default=0)

    def count(self, kind: type[R], /, **match: str) -> int:
        return len(self.find(kind, match, history=True))

    def _seek(self, table: Table[R], on: Index, values: list[tuple[Any, ...]], current: bool) -> list[R]:
        rows = [node["record"] for one in values for node in self._scope.nodes(table, on, one)]
        return [_own(row) for row in rows if not current or row.recorded_to is None]


class _Writer(Writer, _Reader):
    def __init__(self, scope: _Scope, name: str) -> None:
        _Reader.__init__(self, scope, name)
        Writer.__init__(self, copy(scope.head))
        self._undo: list[tuple[Table[Any], Record, dict[str, Any] | None]] = []

    def roll_back(self) -> None:
        for table, row, before in reversed(self._undo):
            self._scope.remove(table, row)
            if before:
                self._scope.add(table, before["record"], before["seq"])

    def _put(self, table: Table[Any], rows: list[Record]) -> None:
        self._delete(table, rows)
        for row in rows:
            self._scope.add(table, _own(row))

    def _delete(self, table: Table[Any], rows: list[Record]) -> None:
        self._undo += [(table, row, self._scope.remove(table, row)) for row in rows]

    def _save(self, head: Head) -> None:
        self._scope.head = head
