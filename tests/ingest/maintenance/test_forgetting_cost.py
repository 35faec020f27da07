"""Forgetting does work in proportion to the history, and holds up nobody else."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from graphmem import Memory
from graphmem.ingest.facts.storing import compare
from graphmem.ingest.maintenance.forgetting import erasing, replaying
from graphmem.model.names import value_id
from graphmem.model.ontology import load_ontology
from graphmem.model.records import Claim, FactRow, Support, recorded_by
from graphmem.model.times import Window
from graphmem.replay import entries, value_names
from graphmem.resolver import resolve
from tests.support.maintenance import held, say

pytestmark = pytest.mark.usefixtures("no_embedder")

START, END = datetime(2020, 1, 1, tzinfo=UTC), datetime(2040, 1, 1, tzinfo=UTC)
ONTOLOGY = load_ontology(None)


def day(number):
    return START + timedelta(days=number)


def claim(number, value, *, said=None, relation="lives_in", kind="holds", **more):
    said_at = day(number if said is None else said)
    return Claim(
        f"c{number}", "e1", relation, value_id(value), kind, said_at, day(number), value=value, **more
    )


def replayed(claims):
    names = replaying.Names([], {"e1": "Maya"}, {}, END)
    return replaying.Replay(ONTOLOGY, claims, set(), names, START).run()


def resolved_at_every_write(claims):
    closed, current = set(), set()
    for moment in sorted({time for one in claims for time in (one.recorded_from, one.recorded_to) if time}):
        known = [one for one in claims if recorded_by(one, moment)]
        names = {"e1": "Maya", **value_names(known)}
        found = entries(resolve(known, ONTOLOGY).periods, names, lambda _, moment=moment: moment)
        facts, links = ([row for row in current if isinstance(row, kind)] for kind in (FactRow, Support))
        difference = compare(found, facts, links)
        closed |= {replace(row, recorded_to=moment) for row in difference.outdated}
        current = current - set(difference.outdated) | set(difference.new)
    return closed | current


def random_history(chance):
    values = chance.choice([["Leeds"], ["Leeds"] * 6 + ["LEEDS", "York"], ["Leeds", "York", "Bath"]])
    relations = chance.choice(
        [["lives_in"], ["likes", "likes", "dislikes"], ["works_at", "has_role"], ["uses"]]
    )
    rarely, disorder = chance.choice([0.02, 0.1, 0.3]), chance.choice([0, 0.1, 1])
    for number in range(30):
        when = Window(day(first := chance.randrange(-5, 40)), day(first + chance.choice([0, 7])), "day")
        oddities = [
            {"kind": "starts"},
            {"kind": "starts", "start": when},
            {"kind": "ends"},
            {"kind": "never"},
            {"end": when},
            {"past": True},
            {"alongside": True},
            {"corrects": True},
            {"replaces": value_id("York")},
            {"level": "country"},
            {"confidence": 0.1},
            {"recorded_to": day(number + 3)},
        ]
        odd = chance.choice(oddities) if chance.random() < rarely else {}
        said = chance.randrange(30) if chance.random() < disorder else None
        yield claim(number, chance.choice(values), said=said, relation=chance.choice(relations), **odd)


@pytest.mark.slow
def test_the_short_cuts_give_what_resolving_at_every_write_gives():
    for seed in range(100):
        claims = list(random_history(random.Random(seed)))
        assert replayed(claims) == resolved_at_every_write(claims), seed


@pytest.mark.parametrize(
    "nth",
    [
        lambda n: claim(n, "Leeds"),
        lambda n: claim(n, "Leeds", said=0, position=n),
        lambda n: claim(n, "Leeds", said=n * 7919 % 1009),
        lambda n: claim(n, "Leeds", kind="starts", start=Window.instant(day(-9))),
        lambda n: claim(n, "Leeds", past=True),
        lambda n: claim(n, f"Town {n // 3 % 5}"),
        lambda n: claim(n, f"Thing {n}", relation="uses"),
    ],
    ids=["in order", "at one time", "shuffled", "dated", "past", "changing", "many values"],
)
def test_each_claim_is_resolved_only_a_few_times(nth, monkeypatch):
    sizes = []
    monkeypatch.setattr(
        replaying, "resolve", lambda some, ontology: sizes.append(len(some)) or resolve(some, ontology)
    )
    replayed([nth(n) for n in range(600)])
    assert 600 <= sum(sizes) <= 6 * 600


def test_other_scopes_write_while_an_erasure_is_worked_out(tmp_path, monkeypatch):
    def rewrite(*arguments):
        pool.submit(memory.in_scope("other").add_fact, "Tom", "likes", "tea").result(30)
        return original(*arguments)

    original = erasing.rewrite
    monkeypatch.setattr(erasing, "rewrite", rewrite)
    with Memory(tmp_path / "m.db") as memory, ThreadPoolExecutor(1) as pool:
        memory.add_fact("Ana", "lives_in", "Porto")
        assert memory.forget(entity="Ana").facts == 1
        assert held(memory.in_scope("other"), "Tom") == ["tea"]


def test_beside_a_long_read_it_warns_and_a_later_write_clears_the_files(tmp_path, monkeypatch):
    monkeypatch.setattr("graphmem.stores.sqlite._SCRUB_TRIES", 2)
    path = tmp_path / "m.db"
    with Memory(path) as memory, ThreadPoolExecutor(1) as pool:
        say(memory, "m1", "The code is xk-99817.", wait=False)
        with closing(sqlite3.connect(path, isolation_level=None)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM Message").fetchall()
            assert "a long read" in pool.submit(memory.forget, message="m1").result(60).warnings[0]
        memory.add_note("Be brief.")
        assert not any(b"xk-99817" in file.read_bytes() for file in tmp_path.glob("m.db*"))
