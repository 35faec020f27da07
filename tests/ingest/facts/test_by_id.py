"""Ends and retractions affect the fact that they name, or store nothing."""

import pytest

from graphmem import InputError, NotFoundError
from graphmem.ingest.facts import storing
from graphmem.model.names import entity_id
from tests.support.claims import claim, short
from tests.support.maintenance import stored

pytestmark = pytest.mark.usefixtures("no_embedder")


def homes(memory):
    return [(f.object, short(f.valid_from), short(f.valid_to), f.status) for f in memory.timeline("Maya")]


def live(memory, town, **when):
    return memory.add_fact("Maya", "lives_in", town, **when).added[0]


def tell(memory, kind, town, **fields):
    """A claim as an extractor would make it. Both entities must exist."""
    told = claim(kind, f"{entity_id('Maya')} lives_in {entity_id(town)}", **fields)
    memory._write(lambda writer: storing.record(writer, memory._ontology, [told]))


@pytest.mark.parametrize(("chosen", "left"), [(0, "open"), (1, "past_undated")])
@pytest.mark.parametrize("message", ["one", "two"])
def test_an_undated_past_fact_and_the_present_one_are_retracted_apart(memory, chosen, left, message):
    memory.undo(memory.add_fact("Maya", "lives_in", "Paris"))
    tell(memory, "holds", "Paris", said="2023", past=True, message_id="one")
    tell(memory, "starts", "Paris", said="2023", start="2024", message_id=message)
    fact = memory.timeline("Maya")[chosen]
    assert [one.id for one in memory.retract_fact(fact.id).ended] == [fact.id]
    assert {one.id == fact.id: one.status for one in memory.timeline("Maya")} == {
        True: "retracted",
        False: left,
    }


def test_ending_an_earlier_stay_leaves_the_present_one(memory):
    first = live(memory, "Paris", valid_from="2018-01-01")
    live(memory, "Rome", valid_from="2020-01-01")
    live(memory, "Paris", said_at="2023-01-01")
    with pytest.raises(InputError, match="already over by then"):
        memory.end_fact(first)
    memory.end_fact(fact=first, at="2019-01-01")
    assert homes(memory) == [
        ("Paris", "2018", "2019", "ended"),
        ("Rome", "2020", "2023", "ended"),
        ("Paris", "2023", None, "open"),
    ]
    assert memory.check() == []


def test_a_value_and_a_symmetric_fact_are_found_by_id_and_a_repeat_is_harmless(memory):
    memory.add_fact("Maya", "friend_of", "Bo", valid_from="2020")
    memory.add_fact("Maya", "version", value="1.0", valid_from="2020")
    for fact in memory.facts("Maya"):
        ends = [memory.end_fact(fact.id, at="2022-01-01", said_at="2099-01-01").facts_ended for _ in range(2)]
        assert ends == [1, 0]
    assert memory.facts("Maya") == []


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda m, f: m.end_fact(f, at="2024-01-08"), InputError, "≤2024-01-08.*state an earlier start"),
        (lambda m, f: m.end_fact(f, at="2024-01-08T09:00Z"), InputError, "must end after it starts"),
        (lambda m, f: m.end_fact(f, at="2020"), InputError, "must end after it starts"),
        (lambda m, f: m.retract_fact(f, said_at="2020"), InputError, "stated after this was said"),
        (lambda m, f: m.retract_fact(f, at="2024"), InputError, "give only one"),
        (lambda m, f: m.end_fact("Maya", "lives_in", fact=f), InputError, "either a fact"),
        (lambda m, f: m.end_fact(relation="lives_in"), InputError, "either a fact"),
        (lambda m, f: m.end_fact(), InputError, "either a fact"),
        (lambda m, f: m.end_fact("Maya"), NotFoundError, "no fact with the id 'Maya'"),
    ],
)
def test_a_refusal_names_its_cause_and_stores_nothing(memory, call, error, cause):
    fact = live(memory, "Paris", said_at="2024-01-08T09:00Z")
    before = stored(memory)
    with pytest.raises(error, match=cause):
        call(memory, fact)
    assert stored(memory) == before


def test_a_retraction_that_would_take_another_period_with_it_is_refused(memory):
    live(memory, "Rome", valid_from="2020-01-01", valid_to="2021-01-01")
    memory.undo(memory.add_fact("Maya", "lives_in", "Paris"))
    tell(memory, "holds", "Paris", said="2024", start="2018")
    before = homes(memory)
    with pytest.raises(InputError, match="which would go too"):
        memory.retract_fact(memory.timeline("Maya")[0])
    assert homes(memory) == before


def test_by_name_one_that_changes_no_fact_stores_nothing(memory):
    live(memory, "Paris", valid_from="2018", valid_to="2019")
    live(memory, "Rome", valid_from="2020")
    before = stored(memory)
    reports = [
        memory.end_fact("Maya", "lives_in", "Paris"),
        memory.retract_fact("Maya", "lives_in", "Paris", at="2023"),
        memory.end_fact("Maya", "lives_in", "Rme", at="2024"),
    ]
    assert [(report.id, "nothing was ended" in report.warnings[0]) for report in reports] == [
        (None, True)
    ] * 3
    assert "only Rome" in reports[-1].warnings[0]
    assert stored(memory) == before


def test_an_end_may_still_arrive_before_its_fact(memory):
    memory.end_fact("Maya", "lives_in", "Paris", at="2020-01-01")
    live(memory, "Paris", valid_from="2018")
    assert homes(memory) == [("Paris", "2018", "2020", "ended")]
