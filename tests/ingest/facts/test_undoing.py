"""`undo` takes back a write of exact claims."""

import io
from dataclasses import replace

import pytest

from graphmem import InputError, NotFoundError, Report
from graphmem.ingest.facts import exact
from tests.support.maintenance import held, moment, stored, whole_timeline

pytestmark = pytest.mark.usefixtures("no_embedder")

WRITES = {
    "a move": lambda m: m.add_fact("Maya", "lives_in", "Rome", valid_from="2023"),
    "an earlier start": lambda m: m.add_fact("Maya", "works_at", "Acme", valid_from="2015"),
    "more evidence": lambda m: m.add_fact("Maya", "lives_in", "Berlin"),
    "an end": lambda m: m.end_fact("Maya", "works_at", "Acme", at="2024"),
    "a retraction": lambda m: m.retract_fact("Maya", "lives_in", "Berlin"),
    "a retraction by id": lambda m: m.retract_fact(m.timeline("Maya", "lives_in")[0]),
    "a batch": lambda m: m._pipeline.add_exact(
        *(exact.request("holds", name, "lives_in", "Oslo", None) for name in ("Maya", "Bo"))
    ),
}


@pytest.fixture
def maya(memory):
    memory.add_fact("Maya", "lives_in", "Paris", valid_from="2018")
    memory.add_fact("Maya", "lives_in", "Berlin", valid_from="2021")
    memory.add_fact("Maya", "works_at", "Acme", valid_from="2020")
    memory.add_fact("Maya", "has_role", value="designer", valid_from="2020")
    return memory


def state(memory):
    return [replace(fact, recorded_from=None) for fact in memory.timeline()], memory.entities().items


def objects(facts):
    return [fact.object for fact in facts]


@pytest.mark.parametrize("write", WRITES)
def test_undo_restores_the_facts_and_leaves_the_past_as_it_was(maya, write):
    before = state(maya)
    report = WRITES[write](maya)
    then, after = moment(maya), whole_timeline(maya)
    assert state(maya) != before
    maya.undo(report)
    assert state(maya) == before
    assert whole_timeline(maya, recorded_at=then) == after
    assert maya.check() == []


def test_the_report_says_what_went_and_what_holds_again(maya):
    report = maya.undo(WRITES["a move"](maya).id)
    assert (objects(report.ended), objects(report.added)) == (["Rome"], ["Berlin"])
    report = maya.undo(WRITES["a retraction"](maya))
    assert (objects(report.ended), objects(report.added)) == (["Paris"], ["Berlin"])


def test_later_writes_and_merges_stay(maya):
    report = maya.add_fact("M. Chen", "lives_in", "Rome", valid_from="2023")
    maya.merge("M. Chen", "Maya")
    maya.add_fact("Maya", "lives_in", "Oslo", valid_from="2024")
    maya.undo(report)
    assert objects(maya.timeline("Maya", "lives_in")) == ["Paris", "Berlin", "Oslo"]


def test_an_id_never_takes_back_another_write(memory):
    def write():
        return memory.add_fact("Maya", "likes", "figs", said_at="2024-01-01")

    first, repeated = write(), write()
    assert "stored nothing" in memory.undo(repeated).warnings[0]
    assert held(memory, "Maya") == ["figs"]
    memory.undo(first)
    write()
    assert "already undone" in memory.undo(first).warnings[0]
    assert held(memory, "Maya") == ["figs"]


def test_what_cannot_be_undone_is_refused(maya):
    report = WRITES["a move"](maya)
    with pytest.raises(NotFoundError, match="no write with the id"):
        maya.in_scope(maya.scope + "-2").undo(report)
    with pytest.raises(InputError, match="a message can be forgotten"):
        maya.undo(Report(messages_added=1))
    with pytest.raises(InputError, match="must be text"):
        maya.undo(None)


def test_an_archive_carries_the_ids_and_forgetting_leaves_no_trace_in_them(maya):
    report, archive = WRITES["a move"](maya), io.BytesIO()
    maya.export(archive)
    copy = maya.in_scope(maya.scope + "-2")
    copy.restore(io.BytesIO(archive.getvalue()))
    assert objects(copy.undo(report).ended) == ["Rome"]
    maya.forget(entity="Rome")
    assert report.added[0].evidence[0].claim_id not in "".join(stored(maya))
    assert "forgotten" in maya.undo(report).warnings[0]
