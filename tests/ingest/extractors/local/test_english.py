"""The English extractor, through `Memory`: what is said, and which facts then hold."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphmem import Memory
from tests.support.shares import mostly

NOW = "2024-12-01"


@pytest.fixture
def memory():
    with Memory("memory://", embedder="none") as opened:
        yield opened


def say(memory, *texts, day="2024-06-17"):
    """Maya speaks, unless a text opens with "Bo: " or "assistant: "."""
    for minute, text in enumerate(texts):
        other, _, rest = text.partition(": ")
        speaker, text = (other, rest) if other in ("Bo", "assistant") else ("Maya", text)
        role = "assistant" if speaker == "assistant" else "user"
        message = {"speaker": speaker, "role": role, "text": text, "time": f"{day}T09:{minute:02}:00Z"}
        memory.add([message], session=day)


def values(memory, relation, subject="Maya", at=NOW):
    return sorted(fact.object for fact in memory.facts(subject, relation, at=at))


@mostly(
    0.8,
    [
        ("I live in Bergen.", "Maya", "lives_in", ["Bergen"]),
        ("just moved to lisbon lol", "Maya", "lives_in", ["lisbon"]),
        ("i'm a pharmacist at Boots and my feet hurt", "Maya", "works_at", ["Boots"]),
        ("I've been with Zalando since 2018", "Maya", "works_at", ["Zalando"]),
        ("they bumped me up to analytics manager", "Maya", "has_role", ["analytics manager"]),
        ("My manager is Oskar Lund.", "Maya", "reports_to", ["Oskar Lund"]),
        ("I'm doing a PhD at Leiden", "Maya", "studies_at", ["Leiden"]),
        ("can I bring my boyfriend Felix?", "Maya", "partner_of", ["Felix"]),
        ("We have two dogs, Biscuit and Juno.", "Maya", "owns", ["Biscuit", "Juno"]),
        ("I can't stand cilantro", "Maya", "dislikes", ["cilantro"]),
        ("I'm not allergic to gluten, but I am allergic to kiwi", "Maya", "allergic_to", ["kiwi"]),
        ("been vegetarian for a while", "Maya", "follows_diet", ["vegetarian"]),
        ("I joined Riverside Makers yesterday", "Maya", "member_of", ["Riverside Makers"]),
        ("My sister Marisol lives in Austin. She's a vet.", "Marisol", "has_role", ["vet"]),
        ("My sister lives in Austin. Her name is Ana.", "Ana", "lives_in", ["Austin"]),
        ("Our project Tidepool uses Go and Postgres.", "Tidepool", "uses", ["Go", "Postgres"]),
        ("Tamarack Outfitters is based in Boise.", "Tamarack Outfitters", "located_in", ["Boise"]),
        ("Voltaic competes with Gridwise", "Gridwise", "competitor_of", ["Voltaic"]),
        ("I work at Initech. Globex is our customer.", "Globex", "customer_of", ["Initech"]),
        ("I work at Initech. Hooli is one of our vendors.", "Initech", "customer_of", ["Hooli"]),
        ("My order number is ORD-2025-1234.", "Maya", "order_number", ["ORD-2025-1234"]),
        ("I have three bikes now", "Maya", "bike_count", ["3"]),
        ("Never commit to main.", "the project", "has_rule", ["Never commit to main"]),
    ],
)
def test_a_statement_gives_its_fact(memory, text, subject, relation, expected):
    say(memory, text)
    assert values(memory, relation, subject) == expected


@mostly(
    0.8,
    [
        "Do I have to live in Sacramento?",
        "I wish I lived in Barcelona.",
        "If I moved to Valencia, how much would rent be?",
        "I might move to Oslo. I want to learn Rust.",
        "Ben thinks I work at Google.",
        'The first line is "I am a surgeon and I live in Prague."',
        "Let's pretend. I work at Motol Hospital.",
        "```\nI live in Paris\n```",
        "I'm in Osaka for two weeks, visiting a cousin",
        "I don't own a Tesla.",
        "Move to the next file and fix the login bug.",
        "Woah, keep it up! They're like family.",
    ],
)
def test_what_is_not_asserted_is_no_fact(memory, text):
    say(memory, text)
    assert memory.timeline("Maya") == []


@mostly(
    0.8,
    [
        ("I live in Leeds", "as of tonight Whitby is home", "lives_in", ["Leeds"], ["Whitby"]),
        ("I work at Boots", "I quit today", "works_at", ["Boots"], []),
        ("I'm a pharmacist at Boots", "got laid off today", "has_role", ["pharmacist"], []),
        ("I work at Aldi", "Picked up a weekend job at Lidl", "works_at", ["Aldi"], ["Aldi", "Lidl"]),
        ("I use Vim and Go", "I switched to Emacs", "uses", ["Go", "Vim"], ["Emacs", "Go"]),
        ("I'm vegan", "I'm not vegan anymore", "follows_diet", ["vegan"], []),
        ("my boyfriend Felix says hi", "we broke up on sunday", "partner_of", ["Felix"], []),
        ("I own a kayak", "Some lowlife pinched the kayak on Tuesday", "owns", ["kayak"], []),
        ("I live in Bolton", "Sorry, I meant Boston", "lives_in", ["Boston"], ["Boston"]),
        ("I live in Galway", "currently in Crete, slightly burnt", "lives_in", ["Galway"], ["Galway"]),
        ("I own a Corolla", "The Corolla battery died today", "owns", ["Corolla"], ["Corolla"]),
    ],
)
def test_a_later_message_changes_the_timeline(memory, before, after, relation, then, now):
    say(memory, before, day="2024-01-10")
    say(memory, after)
    assert (values(memory, relation, at="2024-03-01"), values(memory, relation)) == (then, now)


def test_periods_in_a_list_follow_each_other(memory):
    say(memory, "I lived in Rome from 2010 to 2014, then Madrid for three years, and Vienna ever since")
    homes = [values(memory, "lives_in", at=f"{year}-06-01") for year in (2012, 2016, 2022)]
    assert homes == [["Rome"], ["Madrid"], ["Vienna"]]


def test_a_plan_is_moved_and_then_called_off(memory):
    say(memory, "I live in Hamburg. I'm moving to Singapore on June 1.", day="2024-02-12")
    assert values(memory, "lives_in", at="2024-07-01") == ["Singapore"]
    say(memory, "The move got pushed back, it's October 1 instead.", day="2024-04-25")
    assert [values(memory, "lives_in", at=day) for day in ("2024-07-01", NOW)] == [["Hamburg"], ["Singapore"]]
    say(memory, "The move to Singapore fell through.", day="2024-08-01")
    assert values(memory, "lives_in") == ["Hamburg"]


def test_short_answers_take_their_sense_from_the_question(memory):
    say(memory, "assistant: Are you vegetarian?", "yep", "Bo: where do you work?", "Xero. you?", "Bo: IKEA")
    assert values(memory, "follows_diet") == ["vegetarian"]
    assert (values(memory, "works_at"), values(memory, "works_at", "Bo")) == (["Xero"], ["IKEA"])


def test_a_project_keeps_its_conventions_and_its_latest_version(memory):
    say(memory, "We're on Rust 1.75.", "upgraded to 1.78", "The ORM is SQLx.")
    facts = {(fact.relation, fact.object) for fact in memory.facts("the project", at=NOW)}
    assert facts == {("uses", "Rust"), ("uses", "SQLx"), ("rust_version", "1.78"), ("orm", "SQLx")}


def test_an_event_is_dated_and_quoted(memory):
    say(memory, "Hi! I ran my first marathon yesterday. It was brutal.")
    (fact,) = memory.timeline("Maya", "did")
    assert (fact.object, str(fact.valid_from.date())) == ("ran my first marathon", "2024-06-16")
    assert fact.evidence[0].quote == "I ran my first marathon yesterday"


def test_a_change_keeps_its_reason(memory):
    say(memory, "I switched to Rust because the builds were slow")
    assert memory.facts("Maya", "uses", at=NOW)[0].evidence[0].reason == "the builds were slow"


def test_two_sams_stay_apart(memory):
    say(memory, "My coworker Sam likes chess.", "My brother Sam lives in Leeds.")
    (brother,) = memory.facts("Maya", "sibling_of", at=NOW)
    assert values(memory, "lives_in", brother.object_id) == ["Leeds"]
    assert values(memory, "likes", brother.object_id) == []


def test_a_users_wording_is_honoured(tmp_path):
    ontology = tmp_path / "ontology.toml"
    ontology.write_text('[relations.volunteers_at]\nwordings = { en = ["volunteer at"] }\n')
    with Memory("memory://", embedder="none", ontology=ontology) as memory:
        say(memory, "I've been volunteering at Oxfam since March")
        assert values(memory, "volunteers_at") == ["Oxfam"]


PIECES = """
I we she my our you it not never and but so , . ? : ( ' " * - 's is was have moved work live left use with
to at in from since 2019 yesterday for two years Ana Acme Rust 1.75 Berlin sister dog called meant no yes
"""


@given(st.lists(st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=12), min_size=1, max_size=3))
@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
def test_any_jumble_of_words_is_read_without_failing(messages):
    with Memory("memory://", embedder="none") as memory:
        for turn, words in enumerate(messages):
            report = memory.add([{"speaker": ("Maya", "Bo")[turn % 2], "text": " ".join(words)}], session="s")
            assert not report.warnings
