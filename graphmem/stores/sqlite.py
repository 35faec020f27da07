"""The default store: one SQLite file. A row is its indexed columns and the record as JSON."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from graphmem import forks
from graphmem.errors import StoreError, StoreUnavailableError, StoreVersionError
from graphmem.model.records import Record
from graphmem.model.times import EARLIEST
from graphmem.stores import migrations
from graphmem.stores.base import Head, Range, Reader, Store, T, Writer
from graphmem.stores.tables import TABLES, Index, R, Table, encode

_APPLICATION_ID = int.from_bytes(b"gmem")
_BUSY_SECONDS = 120
_SCRUB_TRIES, _SCRUB_PAUSE = 20, 0.05
_MICROSECOND = timedelta(microseconds=1)

_INHERITED: dict[Path, list[sqlite3.Connection]] = {}
"""Connections that were in use during a fork. SQLite takes the parent's locks on their files for ours."""


class SQLiteStore(Store):
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path.absolute()
        self._idle: list[sqlite3.Connection] = []
        self._lent: list[sqlite3.Connection] = []
        self._writing = forks.Lock()  # threads queue here, as SQLite's own waiting is not fair
        self._ready = False
        self._log_has_erased = False
        forks.watch(self)

    def check(self) -> None:
        with self._connection() as db:
            self._require_format(db.execute("PRAGMA user_version").fetchone()[0])

    def read(self, scope: str, work: Callable[[Reader], T]) -> T:
        with self._connection() as db, _transaction(db, "DEFERRED"):
            return work(_Reader(db, scope))

    def write(self, scope: str, work: Callable[[Writer], T]) -> T:
        with self._writing, self._connection() as db:
            with _transaction(db, "IMMEDIATE"):
                result = _Writer(db, scope).run(work)
            if self._log_has_erased:
                with suppress(sqlite3.Error):  # the write has landed
                    self._empty_log(db)
            return result

    def scopes(self, *, pending: bool = False) -> list[str]:
        query = (
            "SELECT DISTINCT scope FROM Job WHERE state = 'pending'" if pending else "SELECT scope FROM Head"
        )
        with self._connection() as db:
            return sorted(scope for (scope,) in db.execute(query))

    def drop(self, scope: str) -> None:
        with self._writing, self._connection() as db, _transaction(db, "IMMEDIATE"):
            for name in ["Head", *(table.name for table in TABLES.values())]:
                db.execute(f"DELETE FROM {name} WHERE scope = ?", (scope,))

    def scrub(self) -> None:
        with self._writing, self._connection() as db:
            db.execute("VACUUM")  # secure_delete misses the copies that a page split leaves behind
        for _ in range(_SCRUB_TRIES):
            with self._writing, self._connection() as db:
                if self._empty_log(db):
                    return
            time.sleep(_SCRUB_PAUSE)
        raise StoreUnavailableError(f"{self.name}: a long read keeps erased text in the log")

    def close(self) -> None:
        with forks.postponed:
            self.before_fork()

    def before_fork(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def in_child(self) -> None:
        if self._lent:
            _INHERITED.setdefault(self._path.resolve(), []).extend(self._lent)
            self._writing = forks.Lock()

    def _empty_log(self, db: sqlite3.Connection) -> bool:
        """It does not wait for readers, since every writer would wait with it."""
        db.execute("PRAGMA busy_timeout = 0")
        try:
            self._log_has_erased = bool(db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
        finally:
            db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
        return not self._log_has_erased

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with forks.postponed:
                try:
                    db = self._idle.pop()
                except IndexError:
                    db = self._connect()
                self._lent.append(db)
                try:
                    yield db
                finally:
                    self._lent.remove(db)
                    self._idle.append(db)
        except sqlite3.Error as error:
            passing = isinstance(error, sqlite3.OperationalError)
            raise (StoreUnavailableError if passing else StoreError)(f"{self.name}: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        if _INHERITED and self._path.resolve() in _INHERITED:
            raise StoreError(f"{self.name}: this process was forked during a transaction, and cannot use it")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(mode=0o600)
        except OSError as error:
            raise StoreError(f"{self.name}: cannot create the file: {error.strerror}") from error
        db = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA secure_delete = ON")
            db.execute("PRAGMA cache_size = -16000")
            if not self._ready:
                self._prepare(db)
                self._ready = True
        except BaseException:
            db.close()
            raise
        return db

    def _prepare(self, db: sqlite3.Connection) -> None:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            _use_wal(db)
            with _transaction(db, "IMMEDIATE"):
                for statement in _schema():
                    db.execute(statement)
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise StoreError(f"{self.name} is some other program's database, not a graphmem store")
        if migrations.after(db.execute("PRAGMA user_version").fetchone()[0]):
            self._migrate(db)
        self._require_format(db.execute("PRAGMA user_version").fetchone()[0])

    def _migrate(self, db: sqlite3.Connection) -> None:
        try:
            with _transaction(db, "IMMEDIATE"):
                migrations.migrate_sqlite(db, list(_schema()))
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                raise
            raise StoreVersionError(
                f"{self.name} is in an earlier format, and is read-only; open a copy that can be written"
            ) from error


def _use_wal(db: sqlite3.Connection) -> None:
    for _ in range(200):  # this pragma does not wait for another process that is setting up the file
        with suppress(sqlite3.OperationalError):
            db.execute("PRAGMA journal_mode = WAL")
            return
        time.sleep(0.02)
    db.execute("PRAGMA journal_mode = WAL")


def _schema() -> Iterator[str]:
    yield "CREATE TABLE IF NOT EXISTS Head (scope TEXT PRIMARY KEY, record TEXT)"
    for table in TABLES.values():
        yield (
            f"CREATE TABLE IF NOT EXISTS {table.name} "
            f"(seq INTEGER PRIMARY KEY AUTOINCREMENT, scope, {', '.join(table.columns)}, current, record)"
        )
        for index in [*table.indexes, ()]:
            yield (
                f"CREATE {'UNIQUE' if index == table.key else ''} INDEX IF NOT EXISTS {_name(table, index)} "
                f"ON {table.name} ({', '.join(['scope', *index])})"
            )
    yield f"PRAGMA application_id = {_APPLICATION_ID}"
    yield f"PRAGMA user_version = {migrations.latest()}"


@contextmanager
def _transaction(db: sqlite3.Connection, mode: str) -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def _name(table: Table[Any], index: Index) -> str:
    return "_".join([table.name, "by", *(index[:2] or ["seq"])])


def _cell(value: object) -> object:
    return (value - EARLIEST) // _MICROSECOND if isinstance(value, datetime) else value


def _source(table: Table[Any], index: Index, equal: Index) -> str:
    where = "".join(f" AND {column} = ?" for column in equal)
    return f"FROM {table.name} INDEXED BY {_name(table, index)} WHERE scope = ?{where}"


class _Reader(Reader):
    def __init__(self, db: sqlite3.Connection, scope: str) -> None:
        self._db, self.scope = db, scope

    def head(self) -> Head:
        row = self._db.execute("SELECT record FROM Head WHERE scope = ?", (self.scope,)).fetchone()
        return msgspec.json.decode(row[0], type=Head) if row else Head()

    def page(self, kind: type[R], within: Range, /, **match: str) -> list[R]:
        table, column = TABLES[kind], within.column
        bounds = {
            sign: _cell(end) for sign, end in ((">=", within.low), ("<", within.high)) if end is not None
        }
        query = (
            f"SELECT record {_source(table, table.index_for(match, column), tuple(match))}"
            f"{''.join(f' AND {column} {sign} ?' for sign in bounds)}"
            f" ORDER BY {column} {'DESC' if within.descending else 'ASC'} LIMIT ?"
        )
        limit = -1 if within.limit is None else within.limit
        rows = self._db.execute(query, (self.scope, *match.values(), *bounds.values(), limit))
        return table.decode([record for (record,) in rows])

    def changes(self, kind: type[R], cursor: int, limit: int) -> tuple[list[R], int]:
        table = TABLES[kind]
        query = f"SELECT seq, record {_source(table, (), ())} AND seq > ? ORDER BY seq LIMIT ?"
        rows = self._db.execute(query, (self.scope, cursor, limit)).fetchall()
        return table.decode([record for _, record in rows]), rows[-1][0] if rows else cursor

    def cursor(self, kind: type[R]) -> int:
        query = f"SELECT max(seq) {_source(TABLES[kind], (), ())}"
        return self._db.execute(query, (self.scope,)).fetchone()[0] or 0

    def count(self, kind: type[R], /, **match: str) -> int:
        table = TABLES[kind]
        query = f"SELECT count(*) {_source(table, table.index_for(match), tuple(match))}"
        return int(self._db.execute(query, (self.scope, *match.values())).fetchone()[0])

    def _seek(self, table: Table[R], on: Index, values: list[tuple[Any, ...]], current: bool) -> list[R]:
        source = _source(table, table.index_for(on), on)
        query = f"SELECT group_concat(record) {source}{' AND current' if current else ''}"
        found = (self._db.execute(query, (self.scope, *map(_cell, one))).fetchone()[0] for one in values)
        return table.decode(filter(None, found))


class _Writer(Writer, _Reader):
    def __init__(self, db: sqlite3.Connection, scope: str) -> None:
        _Reader.__init__(self, db, scope)
        Writer.__init__(self, _Reader.head(self))

    def store_clock(self) -> datetime:
        (text,) = self._db.execute("SELECT strftime('%Y-%m-%dT%H:%M:%fZ', 'now')").fetchone()
        return datetime.fromisoformat(text)

    def _put(self, table: Table[Any], rows: list[Record]) -> None:
        self._db.executemany(
            f"INSERT OR REPLACE INTO {table.name} VALUES (NULL, ?, {'?, ' * len(table.columns)}?, ?)",
            [
                (*self._cells(row, table.columns), getattr(row, "recorded_to", None) is None, encode(row))
                for row in rows
            ],
        )

    def _delete(self, table: Table[Any], rows: list[Record]) -> None:
        keys = [self._cells(row, table.key) for row in rows]
        self._db.executemany(f"DELETE {_source(table, table.key, table.key)}", keys)

    def _save(self, head: Head) -> None:
        record = msgspec.json.encode(head).decode()
        self._db.execute("INSERT OR REPLACE INTO Head VALUES (?, ?)", (self.scope, record))

    def _cells(self, row: Record, columns: Index) -> tuple[object, ...]:
        return self.scope, *(_cell(getattr(row, column)) for column in columns)
