import pytest

from graphmem import AmbiguousNameError, InputError, Memory, NotFoundError
from tests.support.maintenance import held, moment, say, whole_timeline

pytestmark = pytest.mark.usefixtures("no_embedder")


def periods(memory):
    return [(f.id, f.subject, f.object, f.valid_from, f.valid_to, f.evidence) for f in memory.timeline()]


def assert_settled(memory):
    """The store is sound, and a new extraction changes no fact."""

    def facts():
        return {(f.subject_id, f.relation, f.object_id, f.valid_from, f.valid_to) for f in memory.timeline()}

    assert memory.check() == []
    before = facts()
    memory.reextract()
    assert facts() == before


@pytest.fixture
def two_names(memory):
    say(memory, "m1", "Bob moved to Paris in 2018.")
    say(memory, "m2", "Robert moved to Berlin in 2022.", session="s2")
    say(memory, "m3", "I work at Acme. I report to Ana.", speaker="Bob", session="s3")
    memory.add_fact("Bob", "friend_of", "Robert", valid_from="2020-01-01")
    memory.add_fact("Ana", "friend_of", "Bob", valid_from="2020-01-01")
    return memory


def test_a_merge_joins_the_timelines_and_leaves_the_past_alone(two_names):
    memory = two_names
    then, before, bob = moment(memory), whole_timeline(memory), memory.facts("Bob")[0].subject_id
    memory.search("Bob")
    memory.merge("Bob", into="Robert")
    for name in ("Bob", "Robert", bob):
        homes = memory.timeline(name, "lives_in")
        assert [(f.subject, f.object, f.status) for f in homes] == [
            ("Robert", "Paris", "ended"),
            ("Robert", "Berlin", "open"),
        ]
    assert held(memory, "Robert", "friend_of") == ["Ana"]
    assert whole_timeline(memory, recorded_at=then) == before
    assert held(memory, "Bob", "lives_in", recorded_at=then) == ["Paris"]
    assert "Robert" in memory.search("Acme", kind="fact")[0].text
    assert_settled(memory)
    say(memory, "m4", "I love jazz.", speaker="Bob")
    assert held(memory, "Robert", "likes") == ["jazz"]


def test_a_split_undoes_a_merge_and_takes_what_was_said_since(two_names):
    memory = two_names
    before = periods(memory)
    memory.merge("Bob", "Robert")
    then, merged = moment(memory), whole_timeline(memory)
    memory.split("Robert", "Bob")
    assert periods(memory) == before
    assert whole_timeline(memory, recorded_at=then) == merged
    assert_settled(memory)

    memory.merge("Bob", "Robert")
    say(memory, "m4", "Bob loves jazz.", session="s4")
    say(memory, "m5", "Robert loves opera.", session="s5")
    memory.split("Robert", "Bob")
    assert (held(memory, "Bob", "likes"), held(memory, "Robert", "likes")) == (["jazz"], ["opera"])


def test_a_merge_reaches_the_value_that_was_replaced_and_moves_pins(memory):
    say(memory, "m1", "The project uses Fly.")
    say(memory, "m2", "We moved from Flyio to AWS.")
    memory.pin(memory.add_fact("Maya", "likes", "Flyio").added[0])
    memory.add_fact("Maya", "allergic_to", "nuts")
    memory.merge("Flyio", "Fly")
    assert held(memory, "the project", "uses") == ["AWS"]
    assert "likes Fly " in memory.profile("Maya", limit=95).text


def test_namesakes_that_the_text_told_apart_stay_merged(memory):
    say(memory, "m1", "My brother Sam lives in Oslo.")
    say(memory, "m2", "My colleague Sam works at Acme.", session="s2")
    with pytest.raises(AmbiguousNameError) as ambiguity:
        memory.facts("Sam")
    memory.merge(*ambiguity.value.candidates)
    assert {"Acme", "Oslo"} <= set(held(memory, "Sam"))
    assert_settled(memory)


@pytest.mark.parametrize("name", ["Sam Lee", "Sam"])
def test_a_split_by_message_mends_the_timeline(memory, name):
    say(memory, "m1", "Sam moved to Oslo in 2018.")
    say(memory, "m2", "Sam moved to Lima in 2022.", session="s2")
    say(memory, "m3", "Sam works at Acme.", session="s3")
    then, before, first = moment(memory), whole_timeline(memory), memory.facts("Sam")[0].subject_id
    (moved,) = memory.split("Sam", name, messages=["m2"]).added
    assert (moved.subject, held(memory, moved.subject_id)) == (name, ["Lima"])
    assert held(memory, first) == ["Acme", "Oslo"]
    assert whole_timeline(memory, recorded_at=then) == before
    assert_settled(memory)


@pytest.mark.parametrize("name", ["Sam Lee", "Sam"])
def test_two_speakers_of_one_name_are_parted(memory, name):
    say(memory, "m1", "I live in Oslo.", speaker="Sam")
    say(memory, "m2", "I live in Lima.", speaker="Sam", session="s2")
    first = memory.facts("Sam")[0].subject_id
    second = memory.split("Sam", name, messages="m2").added[0].subject_id
    assert (held(memory, first), held(memory, second)) == (["Oslo"], ["Lima"])
    assert_settled(memory)


def test_a_name_that_was_wrongly_taken_for_a_short_form_is_split_off(memory):
    say(memory, "m1", "My friend Sam Altman lives in Oslo.")
    say(memory, "m2", "Sam works at Acme.", session="s2")
    assert held(memory, "Sam Altman") == ["Acme", "Maya", "Oslo"]
    memory.split("Sam Altman", "Sam")
    assert (held(memory, "Sam Altman"), held(memory, "Sam")) == (["Maya", "Oslo"], ["Acme"])
    assert_settled(memory)


def test_requests_that_make_no_sense_change_nothing():
    memory = Memory("memory://")
    say(memory, "m1", "Sam lives in Oslo.")
    say(memory, "m2", "Hello.")
    before = moment(memory)
    for error, attempt in [
        (NotFoundError, lambda: memory.merge("Sam", "Nobody")),
        (InputError, lambda: memory.merge("Sam", "sam")),
        (InputError, lambda: memory.split("Sam", "Sam Lee")),
        (InputError, lambda: memory.split("Sam", " ", messages=["m1"])),
        (InputError, lambda: memory.split("Sam", "Sam Lee", messages=[])),
        (InputError, lambda: memory.split("Sam", "Sam Lee", messages=["m2"])),
        (NotFoundError, lambda: memory.split("Sam", "Sam Lee", messages=["m9"])),
    ]:
        with pytest.raises(error):
            attempt()
    assert moment(memory) == before


def test_commands(cli):
    with Memory() as memory:
        say(memory, "m1", "Bob lives in Paris.")
        memory.add_fact("Robert", "works_at", "Acme")
    assert "Robert lives_in Paris" in cli("merge", "Bob", "Robert").stdout
    assert "Bob lives_in Paris" in cli("split", "Robert", "Bob").stdout
    assert "Bobby lives_in Paris" in cli("split", "Bob", "Bobby", "--message", "m1").stdout
