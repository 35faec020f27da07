"""The Neo4j store: connections, transactions and errors. `neo4j_graph` has the shape of the graph."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
import neo4j
from neo4j import ManagedTransaction, exceptions

from graphmem import forks
from graphmem.errors import InputError, StoreError, StoreUnavailableError
from graphmem.model.address import Address
from graphmem.model.records import Record
from graphmem.stores import migrations
from graphmem.stores import neo4j_graph as graph
from graphmem.stores.base import CLOCK_TOLERANCE, Head, Range, Reader, Store, T, Writer
from graphmem.stores.neo4j_address import MALFORMED, server_at, without_frames
from graphmem.stores.tables import TABLES, Index, R, Table

_RETRY_SECONDS = 5
_ROWS_A_STATEMENT = 2000

# Isolation is read-committed, so a writer takes the scope's lock before it reads anything.
_LOCK = """MERGE (h:Scope {scope: $scope}) SET h.locked = true
    RETURN h.record, coalesce(h.seq, 0), datetime.realtime().epochMillis"""
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_INHERITED: list[neo4j.Driver] = []
"""Drivers that were in use during a fork. Collecting one would hang up on the parent's connections."""

logging.getLogger("neo4j").addHandler(logging.NullHandler())  # else its retries print beside our one line


class Neo4jStore(Store):
    records_a_write = 10_000

    def __init__(self, url: Address) -> None:
        self._server = server_at(url)
        self.name = self._server.uri
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()  # in a cluster, reads follow our writes
        self._connected: neo4j.Driver | None = self._connect()
        self._sessions: list[neo4j.Session] = []
        self._ready = False
        self._connecting, self._preparing = forks.Lock(), forks.Lock()
        forks.watch(self)

    def check(self) -> None:
        with self._session() as session:
            session.run("RETURN 1").consume()

    def read(self, scope: str, work: Callable[[Reader], T]) -> T:
        with self._session() as session:
            return session.execute_read(lambda tx: work(_Reader(tx, scope)))

    def write(self, scope: str, work: Callable[[Writer], T]) -> T:
        with self._session() as session:
            return session.execute_write(lambda tx: _Writer(tx, scope).run(work))

    def scopes(self, *, pending: bool = False) -> list[str]:
        nodes = "(n:Job {state: 'pending'})" if pending else "(n:Scope) WHERE n.record IS NOT NULL"
        with self._session() as session:
            return sorted(
                session.execute_read(lambda tx: tx.run(f"MATCH {nodes} RETURN DISTINCT n.scope").value())
            )

    def drop(self, scope: str) -> None:
        def delete_some(tx: ManagedTransaction) -> bool:
            writer = _Writer(tx, scope)
            writer.run(Writer.invalidate)
            seeks = [graph.seek(table, ("seq",), {}) for table in reversed(TABLES.values())]
            for nodes in [*seeks, "MATCH (n:Value {scope: $scope}) WHERE n.id IS NOT NULL"]:
                deleted = writer.rows(
                    f"{nodes} WITH n LIMIT $most DETACH DELETE n RETURN count(*)", most=self.records_a_write
                )
                if deleted[0][0] == self.records_a_write:
                    return True
            writer.rows("MATCH (h:Scope {scope: $scope}) DELETE h")
            return False

        with self._session() as session:
            while session.execute_write(delete_some):
                pass

    def scrub(self) -> None:
        """A client cannot clear the server's transaction logs."""

    def close(self) -> None:
        driver, self._connected = self._connected, None
        if driver:
            driver.close()

    def before_fork(self) -> None:
        if not self._sessions:
            self.close()

    def in_child(self) -> None:
        if self._connected:
            _INHERITED.append(self._connected)
        self._connected, self._sessions, self._preparing = None, [], forks.Lock()

    @property
    def _driver(self) -> neo4j.Driver:
        with self._connecting:
            self._connected = driver = self._connected or self._connect()
        return driver

    def _connect(self) -> neo4j.Driver:
        with suppress(ValueError, exceptions.ConfigurationError):
            return neo4j.GraphDatabase.driver(
                self.name,
                auth=self._server.auth,
                connection_timeout=5,
                connection_acquisition_timeout=30,
                max_transaction_retry_time=_RETRY_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        raise InputError(MALFORMED)

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        options: dict[str, Any] = {"database": self._server.database, "bookmark_manager": self._bookmarks}
        try:
            with forks.postponed, self._driver.session(fetch_size=-1, **options) as session:
                (sessions := self._sessions).append(session)
                try:
                    if not self._ready:
                        self._prepare(session)
                    yield session
                finally:
                    sessions.remove(session)
        except (exceptions.DriverError, exceptions.Neo4jError, OSError) as error:
            raise self._translated(error) from without_frames(error)

    def _translated(self, error: Exception) -> StoreError:
        if isinstance(error, exceptions.AuthError):
            return StoreError(
                f"{self.name} refused the user name or password; "
                "put them in the URL, or in GRAPHMEM_NEO4J_USER and GRAPHMEM_NEO4J_PASSWORD"
            )
        if isinstance(error, exceptions.DriverError | exceptions.TransientError | OSError):
            return StoreUnavailableError(f"cannot reach Neo4j at {self.name}: {_first_line(error)}")
        return StoreError(f"{self.name}: {_first_line(error)}")

    def _prepare(self, session: neo4j.Session) -> None:
        try:
            self._driver.verify_connectivity()  # fails at once, where a transaction would retry
        except ValueError as error:  # an unknown host
            raise OSError(error) from error
        with self._preparing:
            found = session.run("MATCH (n:GraphmemStore) RETURN n.format").value()
            if not found or migrations.after(found[0]):
                _create_schema(session)
            if found:
                self._require_format(found[0])
                migrations.migrate_neo4j(session, found[0])
            self._ready = True


def _create_schema(session: neo4j.Session) -> None:
    def create(tx: ManagedTransaction, statement: str) -> None:
        tx.run(statement).consume()

    for statement in graph.schema():
        try:
            session.execute_write(create, statement)
        except exceptions.ClientError as error:
            if "AlreadyExists" not in (error.code or ""):  # another process got there first
                raise
    session.run("CALL db.awaitIndexes(300)").consume()
    session.execute_write(
        create, f"MERGE (n:GraphmemStore {{name: 'graphmem'}}) ON CREATE SET n.format = {migrations.latest()}"
    )


def _first_line(error: Exception) -> str:
    return (getattr(error, "message", None) or str(error) or type(error).__name__).splitlines()[0].rstrip(":")


def _head(record: str | None) -> Head:
    return msgspec.json.decode(record, type=Head) if record else Head()


class _Reader(Reader):
    def __init__(self, tx: ManagedTransaction, scope: str) -> None:
        self._tx, self.scope = tx, scope

    def rows(self, query: str, **parameters: Any) -> list[list[Any]]:
        return self._tx.run(query, parameters, scope=self.scope).values()

    def head(self) -> Head:
        found = self.rows("MATCH (h:Scope {scope: $scope}) RETURN h.record")
        return _head(found[0][0] if found else None)

    # Records come back as one list: the driver spends far more on a result row than on a list item.

    def page(self, kind: type[R], within: Range, /, **match: str) -> list[R]:
        table, column = TABLES[kind], within.column
        query = graph.seek(table, table.index_for(match, column), {name: f"$match.{name}" for name in match})
        for sign, end in ((">=", "low"), ("<", "high")):
            if getattr(within, end) is not None:
                query += f" AND n.{column} {sign} {graph.typed(table, column, f'${end}')}"
        # Ordering by all of the index's columns lets the index do the sorting.
        order = ", ".join(
            f"n.{name} {'DESC' if within.descending else 'ASC'}" for name in ("scope", *match, column)
        )
        limit = "" if within.limit is None else "LIMIT $limit"
        query += f" WITH n ORDER BY {order} {limit} RETURN collect(n.record)"
        low, high = graph.cell(within.low), graph.cell(within.high)
        return table.decode(self.rows(query, match=match, low=low, high=high, limit=within.limit)[0][0])

    def changes(self, kind: type[R], cursor: int, limit: int) -> tuple[list[R], int]:
        table = TABLES[kind]
        query = (
            f"{graph.seek(table, ('seq',), {})} AND n.seq > $cursor "
            "WITH n ORDER BY n.scope, n.seq LIMIT $limit RETURN collect(n.record), max(n.seq)"
        )
        records, last = self.rows(query, cursor=cursor, limit=limit)[0]
        return table.decode(records), last or cursor

    def cursor(self, kind: type[R]) -> int:
        nodes = graph.seek(TABLES[kind], ("seq",), {})
        return (
            self.rows(f"{nodes} WITH n ORDER BY n.scope DESC, n.seq DESC LIMIT 1 RETURN max(n.seq)")[0][0]
            or 0
        )

    def count(self, kind: type[R], /, **match: str) -> int:
        table = TABLES[kind]
        query = graph.seek(table, table.index_for(match), {name: f"$match.{name}" for name in match})
        return int(self.rows(f"{query} RETURN count(n)", match=match)[0][0])

    def _seek(self, table: Table[R], on: Index, values: list[tuple[Any, ...]], current: bool) -> list[R]:
        nodes = graph.seek(table, table.index_for(on), {column: f"row[{i}]" for i, column in enumerate(on)})
        unclosed = "AND n.recorded_to IS NULL" if current else ""
        query = f"UNWIND $rows AS row {nodes} {unclosed} RETURN collect(n.record)"
        return table.decode(self.rows(query, rows=[list(map(graph.cell, one)) for one in values])[0][0])


class _Writer(Writer, _Reader):
    def __init__(self, tx: ManagedTransaction, scope: str) -> None:
        _Reader.__init__(self, tx, scope)
        record, self._seq, milliseconds = self.rows(_LOCK)[0]
        self._server_time = _UNIX_EPOCH + timedelta(milliseconds=milliseconds)
        Writer.__init__(self, _head(record))

    def clock(self) -> datetime:
        """A machine that is ahead of the server goes by the server, so that others can see its writes."""
        own = super().clock()
        return own if own <= self._server_time + CLOCK_TOLERANCE else self._server_time

    def store_clock(self) -> datetime:
        return self._server_time

    def _put(self, table: Table[Any], rows: list[Record]) -> None:
        self._unlink(table, rows)
        self._send(
            graph.put_query(table), [graph.parameters(row, self._seq + n) for n, row in enumerate(rows, 1)]
        )
        self._seq += len(rows)

    def _delete(self, table: Table[Any], rows: list[Record]) -> None:
        self._unlink(table, rows)
        self._send(graph.delete_query(table), _keys(table, rows))

    def _save(self, head: Head) -> None:
        record = msgspec.json.encode(head).decode()
        self.rows(
            "MATCH (h:Scope {scope: $scope}) SET h.record = $record, h.seq = $seq",
            record=record,
            seq=self._seq,
        )

    def _unlink(self, table: Table[Any], rows: list[Record]) -> None:
        if query := graph.unlink_query(table):
            self._send(query, _keys(table, rows))

    def _send(self, query: str, rows: list[Any]) -> None:
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            self.rows(query, rows=rows[start : start + _ROWS_A_STATEMENT])


def _keys(table: Table[Any], rows: list[Record]) -> list[list[object]]:
    return [[graph.cell(getattr(row, column)) for column in table.key] for row in rows]
