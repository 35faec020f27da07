"""The contract that every store keeps."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone

import neo4j
import pytest
from msgspec.structs import replace

from graphmem import Memory, StoreError, StoreUnavailableError, StoreVersionError
from graphmem.model.records import AliasRow, Item, Job, MessageRow, Vector
from graphmem.stores import open_store
from graphmem.stores.base import Range
from tests.support.neo4j_server import free_port

NOON = datetime(2024, 6, 17, 12, tzinfo=UTC)


@pytest.fixture
def store(store_url):
    with closing(open_store(store_url)) as opened:
        yield opened


def message(number, session="s", **fields):
    row = MessageRow(
        f"m{number}", "hi", "Maya", "user", NOON + timedelta(hours=number), session, number, NOON
    )
    return replace(row, **fields)


def put(store, scope, *rows):
    store.write(scope, lambda writer: writer.put(rows))


def test_records_come_back_as_they_were_put(store, scope):
    shanghai = NOON.astimezone(timezone(timedelta(hours=8)))
    rows = [
        message(1, text="成都 '\"`\\ $x {y}\n🙂", time=shanghai),
        Vector("message", "m1", bytes(range(256))),
        Item("note", "n", 2, {"list": [1, None], "nested": {"a": 1.5}}),
    ]
    put(store, scope, *rows)
    reader = store.reader(scope)
    assert [next(reader.scan(type(row))) for row in rows] == rows
    assert reader.get(MessageRow, id="m1").time.utcoffset() == timedelta(hours=8)
    assert reader.find(MessageRow, {"time": NOON}) == rows[:1]


def test_a_put_replaces_the_record_with_its_key_in_every_index(store, scope):
    put(store, scope, Job("m1", 1))
    put(store, scope, Job("m1", 1, "failed"))
    reader = store.reader(scope)
    assert (reader.count(Job), reader.count(Job, state="pending"), reader.count(Job, state="failed")) == (
        1,
        0,
        1,
    )


def test_find_returns_a_record_once_however_many_matches_it_fits(store, scope):
    put(store, scope, message(1), message(2), message(3, "other"))
    found = store.reader(scope).find(MessageRow, {"id": "m1"}, {"id": "m1"}, {"session": "s"})
    assert sorted(row.id for row in found) == ["m1", "m2"]


def test_closed_records_are_found_only_with_history(store, scope):
    closed = AliasRow("maya", "e1", "Maya", NOON, NOON + timedelta(1))
    put(store, scope, closed)
    reader = store.reader(scope)
    assert reader.find(AliasRow, {"folded": "maya"}) == list(reader.scan(AliasRow)) == []
    assert reader.find(AliasRow, {"folded": "maya"}, history=True) == [closed]


def test_pages_are_half_open_and_ordered(store, scope):
    put(
        store,
        scope,
        *(message(number, "even" if number % 2 == 0 else "odd") for number in (5, 1, 4, 2, 3, 6)),
    )

    def page(within, **match):
        return [row.position for row in store.reader(scope).page(MessageRow, within, **match)]

    assert page(Range("position", 2, 5)) == [2, 3, 4]
    assert page(Range("position", high=6, limit=1, descending=True), session="even") == [4]
    assert page(Range("time", NOON + timedelta(hours=5))) == [5, 6]
    assert page(Range("id", "m2", "m4")) == [2, 3]
    assert page(Range("position", limit=0)) == []


def test_the_change_feed_gives_each_put_once(store, scope):
    put(store, scope, message(1), message(2), message(3))
    reader = store.reader(scope)
    first, cursor = reader.changes(MessageRow, 0, 2)
    put(store, scope, message(1, text="again"))
    second, cursor = reader.changes(MessageRow, cursor, 10)
    assert [row.id for row in first + second] == ["m1", "m2", "m3", "m1"]
    assert reader.changes(MessageRow, cursor, 10) == ([], cursor)
    cursor = reader.cursor(MessageRow)
    put(store, scope, message(4))
    assert [row.id for row in reader.changes(MessageRow, cursor, 10)[0]] == ["m4"]


def test_a_write_sees_its_own_changes_and_a_failed_one_leaves_nothing(store, scope):
    put(store, scope, message(1), message(2))
    before = store.reader(scope).head()

    def fail(writer):
        writer.put([message(1, text="changed"), message(3)])
        writer.delete([message(2)])
        writer.invalidate()
        assert sorted(row.id for row in writer.find(MessageRow, {"session": "s"})) == ["m1", "m3"]
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        store.write(scope, fail)
    assert list(store.reader(scope).scan(MessageRow)) == [message(1), message(2)]
    assert store.reader(scope).head() == before


def test_scopes_are_apart_and_can_be_dropped(store, scope):
    other, untouched = scope + "-other", scope + "-empty"
    put(store, scope, message(1), Job("m1", 1))
    put(store, other, message(1, text="theirs"))
    put(store, untouched)
    assert {scope, other, untouched} & set(store.scopes()) == {scope, other}
    assert {scope, other} & set(store.scopes(pending=True)) == {scope}
    store.drop(scope)
    assert scope not in store.scopes()
    assert store.reader(scope).count(MessageRow) == 0
    assert store.reader(other).get(MessageRow, id="m1").text == "theirs"


def test_concurrent_writers_lose_nothing_and_recorded_time_rises(store, scope):
    def increment(writer):
        count = writer.get(Item, kind="counter", name="n") or Item("counter", "n", body={"n": 0})
        writer.put([replace(count, body={"n": count.body["n"] + 1})])
        return count.body["n"], writer.now

    with ThreadPoolExecutor(6) as pool:
        seen = sorted(pool.map(lambda _: store.write(scope, increment), range(36)))
    assert [count for count, _ in seen] == list(range(36))
    assert [moment for _, moment in seen] == sorted({moment for _, moment in seen})
    assert store.reader(scope).head().revision == 36


def test_recorded_time_rises_even_if_the_clock_goes_back(store, scope, monkeypatch):
    put(store, scope, message(1))
    monkeypatch.setattr("graphmem.model.times.now", lambda: NOON)
    assert store.write(scope, lambda writer: writer.now) > store.reader(scope).head().recorded


def test_a_sqlite_file_from_a_newer_version_or_another_program_is_refused(tmp_path):
    Memory(tmp_path / "new.db").close()
    with closing(sqlite3.connect(tmp_path / "new.db")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreVersionError, match="format 99, from a newer graphmem"):
        Memory(tmp_path / "new.db")
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE orders (id)")
    with pytest.raises(StoreError, match="other program"):
        Memory(tmp_path / "other.db")
    (tmp_path / "notes.txt").write_text("Not a database at all. " * 20)
    with pytest.raises(StoreError, match="not a database"):
        Memory(tmp_path / "notes.txt")


def test_a_neo4j_in_another_format_is_refused(neo4j_url, monkeypatch):
    Memory(neo4j_url).close()
    # The server is shared, so it is we who are older.
    monkeypatch.setattr("graphmem.stores.migrations.latest", lambda: 0)
    with pytest.raises(StoreVersionError, match=r"format \d+, from a newer graphmem"):
        Memory(neo4j_url)


def test_a_wrong_password_or_address_is_named_and_the_password_is_not(neo4j_url):
    with pytest.raises(StoreError, match="refused the user name or password") as refused:
        Memory(f"bolt://nobody:hunter2@{neo4j_url.rpartition('@')[2]}")
    with pytest.raises(
        StoreUnavailableError, match=r"cannot reach Neo4j at bolt://127\.0\.0\.1"
    ) as unreachable:
        Memory(f"bolt://neo4j:hunter2@127.0.0.1:{free_port()}")
    for error in (refused.value, unreachable.value):
        assert "hunter2" not in str(error)
        assert "\n" not in str(error)


def test_plain_cypher_sees_superseded_edges_and_never_takes_a_void_one_for_current(neo4j_url, scope):
    with Memory(neo4j_url, scope=scope, embedder="none") as memory:
        memory.add_fact("Maya", "lives_in", "Paris", valid_from="2018-01-01")
        memory.add_fact("Maya", "lives_in", "Oslo", valid_from="2022-01-01")
        memory.add_fact("Maya", "lives_in", "Berlin", valid_from="2022-01-01")
        memory.add_fact("Maya", "likes", "figs")
        memory.retract_fact("Maya", "likes", "figs")
        memory.end_fact("Maya", "works_at", "Acme")

        def edges(condition):
            query = f"""MATCH (:Entity {{scope: $scope, name: 'Maya'}})-[r]->(o:Entity)
                WHERE r.recorded_to IS NULL AND {condition} RETURN type(r), o.name, r.valid_to"""
            return [tuple(row) for row in memory._store._driver.execute_query(query, scope=scope).records]

        assert edges("r.valid_to IS NULL") == [("LIVES_IN", "Berlin", None)]
        moved = neo4j.time.DateTime(2022, 1, 1, tzinfo=UTC)
        then = "r.valid_from <= datetime('2018-01-01') < r.valid_to AND r.valid_to = datetime('2022-01-01')"
        assert edges(then) == [("LIVES_IN", "Paris", moved)]
