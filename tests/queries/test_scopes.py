"""One read over several scopes."""

import pytest

from graphmem import InputError, LimitError, Memory

pytestmark = pytest.mark.usefixtures("no_embedder")


@pytest.fixture
def scopes(memory):
    """The memory's own and a team's. A third has what no read may find."""
    names = [memory.scope, f"{memory.scope}-team", f"{memory.scope}-other"]
    for name, tool, year in zip(names, ("Vim", "Postgres", "Oracle"), (2022, 2020, 2021), strict=True):
        view = memory.in_scope(name)
        view.add_fact("Maya", "uses", tool, valid_from=f"{year}-01-01")
        view.add([{"id": "m", "text": f"A word on {tool}.", "time": f"{year}-06-01"}], wait=False)
        view.add_note(f"Mind {tool}.")
    return names[:2]


def test_results_are_merged_in_order_and_name_their_scope(memory, scopes):
    own, team = scopes
    for read in (memory.facts, memory.timeline):
        found = read("Maya", scopes=[*scopes, own])
        assert [(f.object, f.scope, f.evidence[0].scope) for f in found] == [
            ("Postgres", team, team),
            ("Vim", own, own),
        ]
    assert [message.scope for message in memory.messages(scopes=scopes)] == [team, own]
    assert [change.fact.scope for change in memory.changes(scopes=scopes)] == [team, own]
    assert [note.scope for note in memory.notes(scopes=scopes)] == scopes
    assert [entity.scope for entity in memory.entities(name="Maya", scopes=scopes)] == scopes
    assert [one.facts[0].scope for one in memory.related("Maya", scopes=scopes)] == scopes
    assert [one.facts[0].scope for one in memory.path("Maya", "Postgres", scopes=scopes)] == [team]
    hits = memory.search("a word on Postgres or Oracle", kind="message", scopes=scopes)
    assert [(hit.id, hit.scope) for hit in hits] == [("m", team), ("m", own)]


def test_limits_count_over_all_of_them(memory, scopes):
    own, team = scopes
    assert [message.scope for message in memory.messages(scopes=scopes, offset=1, limit=1)] == [own]
    assert [hit.scope for hit in memory.search("Postgres", scopes=scopes, limit=1)] == [team]
    last = memory.changes(scopes=scopes, limit=1)
    assert ([change.fact.object for change in last], last.truncated) == (["Vim"], True)


def test_context_and_ask_draw_on_each(memory, scopes):
    block = memory.context("What does Maya use?", scopes=scopes).text
    assert [tool for tool in ("Vim", "Postgres", "Oracle") if tool in block] == ["Vim", "Postgres"]
    memory.in_scope(scopes[1]).add_fact("Maya", "lives_in", "Oslo")
    answer = memory.ask("Where does Maya live?", scopes=scopes)
    assert (answer.values, answer.evidence[0].scope) == (("Oslo",), scopes[1])


def test_the_speaker_need_not_be_known_in_each_and_is_taken_for_nobody_else(memory, scopes):
    own, team = scopes
    memory.add_fact("Bo", "likes", "tea")
    memory.in_scope(team).add([{"speaker": "Maya", "text": "I live in Oslo."}])
    assert memory.ask("Where does Maya live?", scopes=[team, own], speaker="Bo").values == ("Oslo",)
    assert not memory.ask("Where do I live?", scopes=[team, own], speaker="Bo").known


def test_they_take_the_place_of_the_memorys_own_and_a_write_names_its_scope(memory, scopes):
    assert [fact.object for fact in memory.facts(scopes=[scopes[1], "nobody"])] == ["Postgres"]
    assert [fact.object for fact in memory.facts(scopes=scopes[1])] == ["Postgres"]
    assert memory.add_fact("Maya", "likes", "tea").added[0].scope == memory.scope


@pytest.mark.parametrize(
    ("given", "error"),
    [([], InputError), ([""], InputError), (3, InputError), (map(str, range(33)), LimitError)],
)
def test_bad_scopes_are_refused(given, error):
    with Memory("memory://") as memory, pytest.raises(error, match="scope"):
        memory.facts(scopes=given)
