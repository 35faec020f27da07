"""`check` finds damage done behind graphmem's back, and `rebuild` mends it."""

import pytest
from msgspec.structs import replace

from graphmem import Memory
from graphmem.model.records import Claim, EntityRow, FactRow, Job, Support


def lose(kind):
    return lambda writer: writer.delete(list(writer.scan(kind))[:1])


def reopen_everything(writer):
    writer.put([replace(row, valid_to=None, status="open") for row in writer.scan(FactRow)])


def revive_old_versions(writer):
    writer.put([replace(row, recorded_to=None) for row in writer.scan(FactRow, history=True)])


def queue_a_ghost(writer):
    writer.put([Job("ghost", 1)])


def summary(memory):
    return [(f.id, f.subject, f.object, f.valid_from, f.valid_to, f.evidence) for f in memory.timeline()]


@pytest.mark.parametrize(
    "damage",
    [lose(FactRow), lose(Support), lose(EntityRow), reopen_everything, revive_old_versions, queue_a_ghost],
)
def test_damage_is_found_and_mended(memory, damage):
    memory.add_fact("Maya", "lives_in", "Paris", valid_from="2018-01-01")
    memory.add_fact("Maya", "lives_in", "Berlin", valid_from="2022-01-01")
    sound = summary(memory)
    assert memory.check() == []
    memory._write(damage)
    assert memory.check()
    memory.rebuild()
    assert (memory.check(), summary(memory)) == ([], sound)


def test_a_fact_without_a_claim_is_closed_and_its_past_kept(memory):
    stored = memory.add_fact("Maya", "likes", "figs").added[0].recorded_from
    memory._write(lose(Claim))
    assert any("Maya likes figs" in problem for problem in memory.check())
    memory.rebuild()
    assert (memory.check(), memory.facts(), len(memory.facts(recorded_at=stored))) == ([], [], 1)


def test_rebuild_applies_a_changed_ontology(tmp_path):
    with Memory(tmp_path / "store.db") as memory:
        memory.add_fact("Maya", "plays_for", "Rovers", valid_from="2020-01-01")
        memory.add_fact("Maya", "plays_for", "United", valid_from="2022-01-01")
    (tmp_path / "ontology.toml").write_text("[relations.plays_for]\none = true\n")
    with Memory(tmp_path / "store.db", ontology=tmp_path / "ontology.toml") as memory:
        assert [fact.object for fact in memory.rebuild().ended] == ["Rovers"]
