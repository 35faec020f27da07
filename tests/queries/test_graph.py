import io
from datetime import UTC, datetime

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import InputError, LimitError, Memory
from graphmem.queries.graph import edges


@pytest.fixture(autouse=True)
def _no_vectors(monkeypatch):
    monkeypatch.setenv("GRAPHMEM_EMBEDDER", "none")


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def tell(memory, subject, relation, object, start, end=None, said=None):
    return memory.add_fact(subject, relation, object, valid_from=start, valid_to=end, said_at=said or start)


@pytest.fixture
def world(memory):
    tell(memory, "Maya", "works_at", "Initech", "2018-01-01")
    tell(memory, "Maya", "works_at", "Acme", "2021-03-01", said="2021-09-01")
    tell(memory, "Bo", "works_at", "Initech", "2022-01-01")
    tell(memory, "Cy", "works_at", "Initech", "2019-01-01", "2020-01-01")
    tell(memory, "Globex", "customer_of", "Acme", "2023-01-01")
    tell(memory, "Ann", "friend_of", "Maya", "2015-01-01")
    memory.add_fact("Maya", "shoe_size", value="39", valid_from="2015-01-01", said_at="2015-01-01")
    return memory


def reached(connections):
    return {connection.entity.name: connection.entity.depth for connection in connections}


def listed(changes):
    return [(change.kind, str(change.time.date()), change.fact.object) for change in changes]


def test_related_follows_edges_both_ways_on_each_clock(world):
    assert reached(world.related("Maya")) == {"Acme": 1, "Ann": 1}
    assert reached(world.related("maya", 2)) == {"Acme": 1, "Ann": 1, "Globex": 2}
    assert reached(world.related("Maya", 2, at="2019-06-01")) == {"Initech": 1, "Ann": 1, "Cy": 2}
    assert reached(world.related("Maya", known_at="2021-06-01")) == {"Initech": 1, "Ann": 1}
    before = world.facts("Maya", "works_at")[0].recorded_from
    assert reached(world.related("Maya", 2, recorded_at=before)) == {"Acme": 1}
    assert not world.related("Nobody")


def test_a_path_needs_its_edges_to_hold_together(world):
    [chain] = world.path("Ann", "Globex")
    assert [fact.relation for fact in chain.facts] == ["friend_of", "works_at", "customer_of"]
    assert all(fact.evidence for fact in chain.facts)
    assert (chain.start, chain.end) == (day("2023-01-01"), None)
    assert not world.path("Ann", "Globex", depth=2)
    assert not world.path("Maya", "Cy")
    [chain] = world.path("Maya", "Cy", during=(None, None))
    assert (chain.start, chain.end) == (day("2019-01-01"), day("2020-01-01"))
    never = world.path("Maya", "Bo", during=(None, None))  # both were at Initech, one after the other
    assert (len(never), never.truncated) == (0, False)


def test_changes(world):
    assert listed(world.changes("2021-01-01", "2023-01-01")) == [
        ("ended", "2021-03-01", "Initech"),
        ("began", "2021-03-01", "Acme"),
        ("began", "2022-01-01", "Initech"),
    ]
    assert listed(world.changes("2021-01-01", known_at="2021-06-01")) == []
    assert [c.fact.subject for c in world.changes("2021-01-01", entity="Acme")] == ["Maya", "Globex"]
    assert all(change.fact.evidence for change in world.changes(entity="Maya"))
    stored = world.facts("Globex")[0].recorded_from
    world.retract_fact("Globex", "customer_of", "Acme", said_at="2024-02-02")
    [change] = world.changes("2022-06-01")
    assert (change.kind, change.time, change.cause.kind) == ("corrected", day("2024-02-02"), "never")
    assert listed(world.changes("2022-06-01", recorded_at=stored)) == [("began", "2023-01-01", "Acme")]
    last = world.changes(limit=1)
    assert (last[0].kind, last.truncated) == ("corrected", True)


def test_an_announced_change_has_not_happened_yet(memory):
    tell(memory, "Maya", "lives_in", "Mars", "2200-01-01", said="2024-01-01")
    assert not memory.changes("2020-01-01")
    assert len(memory.changes("2020-01-01", "2300-01-01")) == 1


def test_entities(world):
    def names(**filters):
        return [entity.name for entity in world.entities(**filters)]

    assert names(type="organization") == ["Initech", "Acme", "Globex"]
    assert names(name="A") == ["Acme", "Ann"]
    assert names(type="organization", at="2019-06-01") == ["Initech"]
    assert names(type="organization", known_at="2021-06-01") == ["Initech"]
    assert world.entities(limit=2).truncated
    world.add(
        [
            {"speaker": "Maya", "time": "2024-05-02", "text": "I moved to Lisbon."},
            {"speaker": "Bo", "time": "2024-06-02", "text": "I live in New York."},
        ]
    )
    assert names(mentioned_by="Maya") == ["Lisbon"]
    assert names(since="2024-06-01") == names(name="yor") == ["New York"]
    assert names(mentioned_by="Bo", until="2024-06-01") == names(mentioned_by="Nobody") == []
    [lisbon] = world.entities(name="lisbon")
    assert (lisbon.mentions, lisbon.facts, lisbon.last_mentioned) == (1, 1, day("2024-05-02"))


def test_subgraph(world):
    assert {node.name for node in world.subgraph("Maya").nodes} == {"Maya", "Acme", "Ann"}
    whole = world.subgraph("Maya", 2, history=True)
    assert (len(whole.nodes), len(whole.facts), whole.truncated) == (7, 7, False)
    told = world.subgraph("Maya", history=True, known_at="2021-06-01")
    assert [(f.object, f.status) for f in told.facts if f.relation == "works_at"] == [("Initech", "open")]
    top = world.subgraph(history=True, limit=2)
    assert ({node.name for node in top.nodes}, top.truncated) == ({"Maya", "Initech"}, True)
    graph = whole.to_networkx()
    assert (graph.number_of_nodes(), graph.number_of_edges()) == (8, 7)


def test_graphml_keeps_any_name_as_text():
    with Memory("memory://") as memory:
        tell(memory, "<a&b>\x07", "works_at", "腾讯", "2020-01-01")
        graph = networkx.read_graphml(io.BytesIO(memory.subgraph().to_graphml().encode()))
    assert {name for _, name in graph.nodes(data="name")} == {"<a&b>\ufffd", "腾讯"}
    [(_, _, edge)] = graph.edges(data=True)
    assert edge["valid_from"] == "2020-01-01T00:00:00+00:00"


def test_a_hub_is_cut_short_and_says_so(world, monkeypatch):
    monkeypatch.setattr(edges, "MAX_ROWS_A_RELATION", 5)
    for number in range(12):
        tell(world, f"Client {number}", "customer_of", "Acme", "2020-01-01")
    around = world.related("Acme")
    assert around.truncated
    assert len(around) == 6
    assert "Maya" in reached(around)  # the customers did not crowd out the other relation
    assert all(world.path("Ann", f"Client {number}") for number in range(12))
    monkeypatch.setattr(edges, "MAX_ENTITIES_READ", 1)
    assert reached(world.related("Ann", 3)) == {"Maya": 1}
    assert world.related("Ann", 3).truncated


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda m: m.related("Maya", 0), InputError),
        (lambda m: m.related("Maya", 99), LimitError),
        (lambda m: m.path("a", "b", at="2020-01-01", during=(None, None)), InputError),
        (lambda m: m.changes("2024-01-01", "2023-01-01"), InputError),
        (lambda m: m.changes("soon"), InputError),
        (lambda m: m.entities(name=5), InputError),
        (lambda m: m.subgraph(limit="all"), InputError),
    ],
)
def test_bad_arguments(call, error):
    with Memory("memory://") as memory, pytest.raises(error):
        call(memory)


people = st.sampled_from("ABCDEF")


@settings(max_examples=40)
@given(st.lists(st.tuples(people, people, st.integers(2000, 2005), st.integers(1, 4)), max_size=12))
def test_the_shortest_path_at_any_time_is_the_shortest_of_any_one_year(links):
    with Memory("memory://") as memory:
        for number, (one, other, start, years) in enumerate(links):
            if one != other:
                tell(memory, one, f"link{number}", other, f"{start}-01-01", f"{start + years}-01-01")
        graphs = [
            networkx.Graph((a, b) for a, b, start, years in links if start <= year < start + years)
            for year in range(2000, 2010)
        ]
        lengths = [networkx.shortest_path_length(g, "A").get("B") for g in graphs if "A" in g]
        found = memory.path("A", "B", depth=6, during=(None, None))
        assert {len(chain.facts) for chain in found} == set(sorted(filter(None, lengths))[:1])
