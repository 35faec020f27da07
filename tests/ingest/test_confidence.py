"""Confidence, from an extractor's reading to where it is shown, and the review of what is unsure."""

import asyncio
import json

import pytest
from fastapi.testclient import TestClient

from graphmem import InputError, Memory, Review
from graphmem.ingest.extractors.base import Alias, Name, Reading, Statement
from graphmem.ingest.extractors.local import LocalExtractor
from graphmem.server.app import create_app
from graphmem.server.mcp import create_server

pytestmark = pytest.mark.usefixtures("no_embedder")


@pytest.fixture
def tell(monkeypatch):
    """Adds a message of Maya's, which is read as the given statements. Its id is its day of the month."""
    readings = {}
    monkeypatch.setattr(LocalExtractor, "read", lambda _, batch: (readings[one.id] for one, _ in batch))

    def told(memory, text, *statements, **rest):
        day = f"{len(readings) + 1:02}"
        readings[day] = Reading(list(statements), **rest)
        return memory.add(
            [{"id": day, "speaker": "Maya", "text": text, "time": f"2024-01-{day}"}], session="s"
        )

    return told


def says(relation, target, confidence, subject="Maya", **fields):
    return Statement(
        Name(subject), relation, target and Name(target), (0, 99), confidence=confidence, **fields
    )


def listed(memory):
    return [(one.subject, one.object, one.claim.kind) for one in memory.review().unsure]


def test_a_fact_is_as_sure_as_its_best_evidence(memory, tell):
    tell(memory, "Oslo", says("lives_in", "Oslo", None))
    assert memory.facts()[0].confidence is None
    tell(memory, "Oslo", says("lives_in", "Oslo", 0.9), says("lives_in", "Oslo", 0.7))
    tell(memory, "Oslo", says("lives_in", "Oslo", 0.6))
    tell(memory, "Oslo", says("lives_in", "Oslo", 0.59))
    (fact,) = memory.facts()
    assert (fact.confidence, [one.confidence for one in memory.why(fact).evidence]) == (0.9, [None, 0.9, 0.6])
    memory.add_fact("Maya", "lives_in", "Oslo")
    assert memory.facts()[0].confidence == 1.0


@pytest.mark.parametrize(
    "unsure",
    [
        says("lives_in", "Rome", 0.5, kind="starts"),
        says("lives_in", "Rome", 0.5, corrects=True),
        says("lives_in", "Oslo", 0.5, kind="ends"),
        says("lives_in", "OSLO", 0.5, kind="never"),
        says("lives_in", None, 0.5, kind="ends"),
        says("lives_in", "Rome", 0.5, subject="Maya Lind"),
    ],
)
def test_an_unsure_claim_changes_nothing_and_is_listed(memory, tell, unsure):
    tell(memory, "oslo", says("lives_in", "oslo", 0.9))
    before = memory.timeline(), memory.entities()
    tell(memory, "Hm.", unsure, aliases=[Alias(Name("Maya"), "Tired", preferred=True, confidence=0.5)])
    assert (memory.timeline(), memory.entities()) == before
    assert not memory.search("Rome", kind="entity")
    (one,) = memory.review().unsure
    assert (one.claim.quote, one.claim.confidence, one.claim.message_id) == ("Hm.", 0.5, "02")
    assert (memory.check(), memory.rebuild().facts_added) == ([], 0)


def test_a_confidence_that_is_no_probability_is_left_out(memory, tell):
    tell(memory, "Hm.", says("likes", "figs", float("nan")), says("likes", "tea", 7))
    assert (memory.timeline(), memory.review()) == ([], Review())


def test_review_drops_what_is_backed_or_settled_later(memory, tell):
    tell(memory, "Ana, Rome", says("lives_in", "Rome", 0.4, subject="Ana"))
    tell(memory, "figs", says("likes", "figs", 0.9))
    tell(memory, "No figs.", says("likes", "figs", 0.4, kind="ends"))
    assert listed(memory) == [("Maya", "figs", "ends"), ("Ana", "Rome", "holds")]
    cut = memory.review(limit=1)
    assert (len(cut.unsure), cut.truncated, memory.review(limit=2).truncated) == (1, True, False)
    tell(memory, "Ana is in Rome.", says("lives_in", "Rome", 0.9, subject="Ana"))
    memory.add_fact("Maya", "likes", "figs")
    assert listed(memory) == []
    with pytest.raises(InputError, match="limit"):
        memory.review(limit=-1)


def test_review_lists_unclear_ends_and_duplicates_and_merges_none(memory, tell):
    for name in ("Millbrook Players", "Harbour Players", "Data Dog", "DataDog"):
        tell(memory, f"I joined {name}.", says("member_of", name, 0.9))
    tell(memory, "I quit the Players.", says("member_of", "the Players", 0.9, kind="ends"))
    review = memory.review()
    assert [[fact.object for fact in one.facts] for one in review.conflicts] == [
        ["Harbour Players", "Millbrook Players"]
    ]
    assert [{one.entity, one.into} for one in review.duplicates] == [{"Data Dog", "DataDog"}]
    assert (memory.review(), len(memory.facts())) == (review, 4)


def test_two_employers_in_turn_are_no_duplicates(memory):
    for day, text in (("2023-01-01", "I work at Acme."), ("2024-01-01", "I joined Globex last week.")):
        memory.add([{"speaker": "Maya", "time": day, "text": text}])
    assert len(memory.entities(name="Maya's company")) == 2
    assert not memory.review().duplicates


def test_ends_by_a_part_of_a_name_or_by_none_can_be_forgotten(memory, tell):
    memory.add_fact("Maya", "owns", "Toyota Corolla", said_at="2023-01-01")
    memory.add_fact("Bo", "friend_of", "Maya", said_at="2023-01-01")
    ends = says("owns", "Corolla", 0.9, kind="ends"), says("friend_of", None, 0.9, kind="ends")
    assert tell(memory, "Sold the Corolla, and we fell out.", *ends).facts_ended == 2
    memory.forget(message="01")
    assert (len(memory.facts()), memory.check()) == (2, [])


def test_unsure_claims_survive_an_archive_and_a_merge(memory, tell, tmp_path):
    tell(memory, "Bob", says("friend_of", "Bob", 0.9))
    tell(memory, "Hm.", says("likes", "figs", 0.4, subject="Bob"), says("likes", "tea", 0.4, subject="Ana"))
    memory.add_fact("Robert", "likes", "jam")
    memory.merge("Bob", "Robert")
    assert sorted(listed(memory)) == [("Ana", "tea", "holds"), ("Robert", "figs", "holds")]
    memory.export(tmp_path / "archive.jsonl")
    with Memory("memory://") as copy:
        copy.restore(tmp_path / "archive.jsonl")
        assert (copy.review(), copy.timeline(), copy.check()) == (memory.review(), memory.timeline(), [])


def test_forgetting_takes_a_name_out_of_the_unsure_claim_that_borrowed_it(memory, tell, monkeypatch):
    tell(memory, "Guess who called: Zelda.")
    tell(memory, "Her dog likes figs.", says("likes", "figs", 0.4, subject="Zelda's dog"))
    monkeypatch.setattr(LocalExtractor, "read", lambda _, batch: (Reading() for _ in batch))
    assert memory.forget(message="01").claims == 1
    assert (listed(memory), memory.check()) == ([], [])


def test_the_command_line_http_and_mcp_show_it(cli, tell, tmp_path):
    with Memory() as memory:
        tell(memory, "I live in Oslo.", says("lives_in", "Oslo", 0.87))
        tell(memory, "Rome, maybe.", says("lives_in", "Rome", 0.599))
        answer = asyncio.run(create_server(memory).call_tool("timeline", {"subject": "Maya"}))
        assert "[confidence 0.87]" in answer.content[0].text
    assert "[confidence 0.87]" in cli("facts").stdout
    assert cli("why", "Maya", "lives_in").stdout.count("[confidence 0.87]") == 2
    assert cli("review").stdout == (
        "Unsure: Maya lives_in Rome (holds) [confidence 0.59]\n  2024-01-02  Maya: “Rome, maybe.”  02\n"
    )
    with TestClient(create_app(str(tmp_path / "cli.db")), base_url="http://localhost:8000") as http:
        route = f"/v1/scopes/{memory.scope}"
        assert http.get(f"{route}/review").json() == json.loads(cli("review", "--json").stdout)
        assert http.get(f"{route}/review?limit=0").json()["truncated"]
        assert http.get(f"{route}/facts").json()["items"][0]["confidence"] == 0.87
