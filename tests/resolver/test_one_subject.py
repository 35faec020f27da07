"""Relations that allow one subject for each object."""

from itertools import combinations, permutations
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import InputError, Memory
from graphmem.ingest.facts import appending
from graphmem.ingest.maintenance.forgetting.history import rewrite
from graphmem.model.ontology import load_ontology
from graphmem.model.records import Claim
from graphmem.resolver import resolve
from tests.resolver import test_properties as any_claims
from tests.resolver.test_properties import RARE, comparable, resolved, some_claim, stored, write_in_batches
from tests.support.claims import OWNERS, claim, short

ONTOLOGY = load_ontology(OWNERS)
FAMILIES = [
    ["manages"],
    ["captain_of"],
    ["likes", "dislikes"],
    ["customer_of", "competitor_of"],
    ["works_at", "has_role"],
]
CLAIMS = st.sampled_from(FAMILIES).flatmap(
    lambda names: st.lists(some_claim(names, RARE, "abc"), min_size=2, max_size=8, unique_by=lambda c: c.id)
)


@pytest.fixture(autouse=True, scope="module")
def _under_this_ontology():
    with patch.object(any_claims, "ONTOLOGY", ONTOLOGY):
        yield


def holders(claims):
    found = resolve(claims, ONTOLOGY).periods
    return sorted((p.edge[2], short(p.valid_from), short(p.valid_to), p.edge[0]) for p in found if p.real)


def test_a_new_owner_ends_the_old_one_and_leaves_her_other_accounts():
    claims = [
        claim("starts", "grace manages northwind", start="2020", said="2024"),
        claim("starts", "grace manages helios", start="2020", said="2024"),
        claim("starts", "bo manages northwind", start="2022", said="2024"),
        claim("starts", "cy manages northwind", start="2023", said="2024", alongside=True),
    ]
    for order in permutations(claims):
        assert holders(order) == [
            ("helios", "2020", None, "grace"),
            ("northwind", "2020", "2022", "grace"),
            ("northwind", "2022", None, "bo"),
            ("northwind", "2023", None, "cy"),
        ]


def test_with_one_as_well_a_start_ends_a_fact_on_each_side():
    claims = [
        claim("starts", "ann captain_of rovers", start="2020", said="2024"),
        claim("starts", "bo captain_of united", start="2020", said="2024"),
        claim("starts", "ann captain_of united", start="2022", said="2024"),
    ]
    assert [row for row in holders(claims) if row[2] is None] == [("united", "2022", None, "ann")]


@pytest.mark.usefixtures("no_embedder")
def test_a_write_about_one_subject_reaches_the_other(store_url, scope):
    with Memory(store_url, scope=scope, ontology=OWNERS) as memory:
        memory.add_fact("Grace", "manages", "Northwind", valid_from="2020", said_at="2024-01-01")
        report = memory.add_fact("Bo", "manages", "Northwind", valid_from="2022", said_at="2024-02-01")
        assert [fact.subject for fact in report.ended] == ["Grace"]
        assert memory.facts("Grace", known_at="2024-03-01") == []
        memory.retract_fact("Bo", "manages", "Northwind")
        assert [fact.subject for fact in memory.facts(object="Northwind")] == ["Grace"]
        assert memory.check() == []


def test_a_symmetric_relation_cannot_have_it(tmp_path):
    (file := tmp_path / "ontology.toml").write_text("[relations.friend_of]\none_subject = true\n")
    with pytest.raises(InputError, match="friend_of: one_subject is not for a symmetric"):
        load_ontology(file)


@given(CLAIMS, st.randoms(), st.lists(st.integers(1, 2), max_size=8))
def test_any_order_and_any_batches_give_the_same_facts(claims, random, sizes):
    shuffled = random.sample(claims, len(claims))
    with patch.object(appending, "FEWEST_CLAIMS", 0):
        *_, (store, _) = write_in_batches(shuffled, sizes)
    assert comparable(stored(store)) == resolved(shuffled) == resolved(claims)


@given(CLAIMS)
def test_two_subjects_hold_one_object_only_if_told_to(claims):
    held = [p for p in resolve(claims, ONTOLOGY).periods if p.valid_from != p.valid_to]
    for one, other in combinations(held, 2):
        if one.edge[1:] == other.edge[1:] and ONTOLOGY.relation(one.edge[1]).one_subject:
            assert not one.overlaps(other) or any(c.alongside for c in one.claims + other.claims)


@settings(max_examples=60)
@given(CLAIMS, st.data())
def test_forgetting_a_claim_equals_never_having_had_it(claims, data):
    gone = data.draw(st.sampled_from(claims))
    *_, (store, _) = write_in_batches(claims, [1] * 8)

    def erase(writer):
        found = writer.find(Claim, {"id": gone.id})
        writer.delete(found)
        rewrite(writer, ONTOLOGY, found, {})

    store.write("s", erase)
    assert comparable(stored(store)) == resolved([one for one in claims if one is not gone])
