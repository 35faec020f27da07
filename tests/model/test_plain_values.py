"""A value comes back in the type that it was given in."""

import io
import json
from datetime import date, datetime, timedelta
from decimal import Decimal

import msgspec
import pytest

from graphmem import Memory
from tests.support import neo4j_dump

pytestmark = pytest.mark.usefixtures("no_embedder")

VALUES = [
    ("40", "40"),
    (41, "41"),
    (0, "0"),
    (2**70, "1180591620717411303424"),
    (0.1, "0.1"),
    (Decimal("1200.50"), "1200.50"),
    (False, "False"),
    (date(2025, 3, 1), "2025-03-01"),
    (datetime.fromisoformat("2025-03-01T09:30+08:00"), "2025-03-01T09:30:00+08:00"),
    (datetime.fromisoformat("2025-03-01T09:30"), "2025-03-01T09:30:00"),
]


def fill(memory):
    for number, (value, _) in enumerate(VALUES):
        memory.add_fact("Northwind", f"r{number}", value=value)


def seen(facts):
    return [(repr(fact.value), fact.object) for fact in sorted(facts, key=lambda fact: fact.relation)]


def test_every_read_an_archive_and_json_keep_the_type(memory):
    fill(memory)
    restored, from_json = (memory.in_scope(f"{memory.scope}-{name}") for name in ("restored", "json"))
    memory.export(archive := io.BytesIO())
    restored.restore(io.BytesIO(archive.getvalue()))
    rows = json.loads(msgspec.json.encode(memory.facts()))
    from_json.add_facts(
        {key: row[key] for key in ("subject", "relation", "value", "value_type")} for row in rows
    )
    replayed = memory.timeline(known_at="2100-01-01")
    for facts in (memory.facts(), replayed, memory.subgraph().facts, restored.facts(), from_json.facts()):
        assert seen(facts) == [(repr(value), text) for value, text in VALUES]


def test_a_fact_keeps_its_type_when_it_ends_and_an_entity_has_no_value(memory):
    (price,) = memory.add_fact("Acme", "price", value=Decimal("9.90"), valid_from="2020-01-01").added
    memory.add_fact("Acme", "seats", value=40, valid_from="2020-01-01")
    assert repr(memory.end_fact(price).ended[0].value) == "Decimal('9.90')"
    assert memory.end_fact("Acme", "seats", "40").ended[0].value == 40
    (home,) = memory.add_fact("Acme", "located_in", "Oslo").added
    assert (home.value, home.value_type) == (None, None)


@pytest.mark.parametrize("restatements", [1, 60])
def test_the_same_text_in_another_type_is_the_same_fact(memory, restatements):
    days = [date(2020, 1, 1) + timedelta(days=number) for number in range(restatements)]
    first = memory.add_facts(
        {"subject": "Acme", "relation": "paid", "value": "true", "said_at": d} for d in days
    )
    second = memory.add_fact("Acme", "paid", value=True)
    (fact,) = memory.facts()
    assert (fact.id, fact.value, memory.check()) == (first.added[0].id, True, [])
    assert memory.facts(recorded_at=first.added[0].recorded_from)[0].value == "true"
    memory.undo(second)
    assert memory.facts()[0].value == "true"


def test_cypher_compares_native_values_and_matches_metadata(neo4j_url, scope):
    with Memory(neo4j_url, scope=scope) as memory, neo4j_dump.connect(neo4j_url) as driver:
        fill(memory)
        memory.add([{"text": "Hi", "metadata": {"repo": "a`b", "n": [1, 2], "deep": {"x": 1}}}], wait=False)

        def values(query):
            return [record[0] for record in driver.execute_query(query, scope=scope).records]

        edges = "MATCH (:Entity {scope: $scope})-[r]->(v:Value) WHERE {} RETURN v.name ORDER BY type(r)"
        for condition, names in {
            "0.05 < r.value < 2000": ["41", "0.1", "1200.50"],
            "r.value = false": ["False"],
            "r.value < date('2026-01-01')": ["2025-03-01"],
            "r.value = datetime('2025-03-01T01:30Z')": ["2025-03-01T09:30:00+08:00"],
        }.items():
            assert values(edges.replace("{}", condition)) == names
        assert values("MATCH (m:Message {scope: $scope}) RETURN m.metadata") == [["n=1", "n=2", "repo=a`b"]]


def test_forgetting_a_message_leaves_the_types_of_the_facts_around_it(memory):
    memory.add([{"id": "m", "speaker": "Maya", "time": "2020-01-05", "text": "I live in Paris."}])
    for value in ("40", 40):
        memory.add_fact("Maya", "lives_in", value=value, valid_from="2022-01-01")
    memory.forget(message="m")
    assert ([fact.value for fact in memory.timeline()], memory.check()) == ([40], [])
