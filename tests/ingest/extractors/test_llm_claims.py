"""Which of a model's claims are kept, and what they become."""

import pytest

from graphmem.ingest.extractors.base import PROJECT, Alias, Name
from graphmem.ingest.extractors.llm.answers import sort_by_message
from graphmem.ingest.extractors.llm.verification import verify
from graphmem.model.ontology import load_ontology
from tests.support.llm_batches import MAYA, FixedContext, claim, message


def read(text, *claims, context=None, entities=()):
    (answer,), malformed = sort_by_message({"claims": claims, "entities": entities}, 1, cut_off=False)
    reading, dropped = verify(answer, message(text), context or FixedContext(), load_ontology())
    return reading, dropped + malformed


def statement(text, relation, object="", context=None, **fields):
    reading, dropped = read(text, claim(text, relation, object, **fields), context=context)
    assert dropped + len(reading.statements) == 1
    return next(iter(reading.statements), None)


def after(text):
    return FixedContext(recent=[message(text, speaker="Bo")])


def test_a_quote_may_differ_in_case_spacing_and_apostrophes():
    text = "Hi!  i’ve  moved to\nlisbon, for the sun"
    reading, _ = read(text, claim("I've moved to Lisbon.", "Lives In", "Lisbon", reason="for the SUN"))
    (kept,) = reading.statements
    assert text[slice(*kept.span)] == "i’ve  moved to\nlisbon"
    assert (kept.subject, kept.relation, kept.object) == (MAYA, "lives_in", Name("Lisbon", "place"))
    assert kept.reason == "for the sun"


@pytest.mark.parametrize(
    "invented",
    [
        claim("I live in Paris", "lives_in", "Paris"),
        claim("I also like tea", "lives_in", "Paris"),
        claim("I also like tea", "lives_in", "Rome"),
        claim("I also like tea", "friend_of", "Al"),
        claim("I also like tea", "likes", "tea", subject="Ana"),
        claim("I also like tea", "likes", "tea", subject="she"),
        claim("I also like tea", "likes", "tea", when="since 2019"),
        claim("I also like tea", "likes"),
        claim("I also like tea", "works_at", "Acme", kind="ends"),
        claim("I also like tea", "did", "climbed Everest", when="yesterday"),
        claim("We use Rust 1.78 and C++", "rust_version", "1.7"),
        claim("We use Rust 1.78 and C++", "uses", "C"),
        claim("I also like tea", "likes", "tea", kind="adores"),
        claim("I also like tea", "likes", "tea", message=2),
        claim("I also like tea", "likes`]->()", "tea"),
        claim("I also like tea", "likes", "tea", reason="\ud800"),
        claim(" ", "likes", "tea"),
        "likes tea",
    ],
)
def test_an_unsupported_or_malformed_claim_is_dropped_and_counted(invented):
    context = after("Paris is lovely.").knowing("works_at", "Acme")
    text = "I also like tea. We use Rust 1.78 and C++. Rome was hot yesterday."
    reading, dropped = read(text, invented, claim("I also like tea", "likes", "tea"), context=context)
    assert ([kept.object.text for kept in reading.statements], dropped) == (["tea"], 1)


@pytest.mark.parametrize(
    ("text", "fields", "context"),
    [
        ("She works at Globex", {"subject": "Ana"}, after("How is your sister Ana?")),
        ("I started there", {}, after("Globex is hiring.")),
        ("Yep", {}, after("Are you still at Globex?")),
        ("对，还在", {}, after("你还在Globex吗？")),
        ("Bob works at Globex", {"subject": "Robert"}, FixedContext().knowing("friend_of", "Robert", "Bob")),
        ("My sister is at Globex", {"subject": "Ana"}, FixedContext().knowing("sibling_of", "Ana")),
    ],
)
def test_a_name_outside_the_quote_needs_something_that_points_to_it(text, fields, context):
    assert statement(text, "works_at", "Globex", context, **fields).object.text == "Globex"
    assert statement(text, "works_at", "Globex", **fields) is None


def day(window):
    return window and window.start.date().isoformat()


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("moved to Rome last week", {"kind": "starts", "when": "last week"}, ("2024-06-10", None)),
        ("in Rome since 2019", {"when": "2019"}, ("2019-01-01", None)),
        ("I've lived in Rome for five years", {"when": "for five years"}, ("2019-01-01", None)),
        ("I'm in Rome this year", {"when": "this year"}, (None, None)),
        ("moved to Rome in March", {"kind": "starts", "when": "in March"}, ("2024-03-01", None)),
        ("Rome in March", {"kind": "starts", "when": "in March", "future": True}, ("2025-03-01", None)),
        ("left Rome in 2021", {"kind": "ends", "when": "in 2021"}, (None, "2021-01-01")),
        ("Rome from 2015 to 2018", {"kind": "used_to", "when": "2015 to 2018"}, ("2015-01-01", "2018-01-01")),
        ("in Rome until March", {"until": "until March"}, (None, "2025-03-01")),
        ("lived in Rome in 2015", {"kind": "used_to", "when": "in 2015"}, ("2015-01-01", "2015-01-01")),
        ("recently moved to Rome", {"kind": "starts", "when": "recently"}, (None, None)),
        ("去年三月搬到Rome了", {"kind": "starts", "when": "去年三月"}, ("2023-03-01", None)),
    ],
)
def test_the_model_names_the_time_and_the_arithmetic_is_ours(text, fields, expected):
    kept = statement(text, "lives_in", "Rome", **fields)
    assert (day(kept.start), day(kept.end), kept.past) == (*expected, False)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("moved to Rome when I was ten", {"kind": "starts", "when": "when I was ten"}),
        ("moving to Rome some day", {"kind": "starts", "future": True}),
        ("moved to Rome last week", {"kind": "starts", "when": "2024-06-10"}),
    ],
)
def test_a_change_that_cannot_be_dated_does_not_take_effect_today(text, fields):
    assert statement(text, "lives_in", "Rome", **fields) is None


def test_what_is_over_gets_no_invented_dates():
    kept = statement("I lived in Rome for five years", "lives_in", "Rome", kind="used_to", when="five years")
    assert (kept.kind, kept.past, kept.start, kept.end) == ("holds", True, None, None)


def test_attributes_and_events_are_plain_values():
    version = statement("upgraded to 1.78", "rust_version", 1.78, subject="the project")
    assert (version.subject, version.object) == (PROJECT, "1.78")
    event = statement("I went to a concert yesterday", "did", "went to a concert", when="yesterday")
    assert (event.object, day(event.start), event.end) == ("went to a concert", "2024-06-16", event.start)


def test_only_a_value_that_the_message_names_is_replaced():
    assert statement("from Heroku to AWS", "uses", "AWS", replaces="Heroku").replaces == Name(
        "Heroku", "tool"
    )
    context = FixedContext().knowing("uses", "Heroku")
    assert statement("we use AWS for this", "uses", "AWS", context, replaces="Heroku").replaces is None


def test_ends_and_cancellations_need_no_object():
    assert statement("I quit", "works_at", kind="ends").object is None
    called_off = statement("the move is off", "lives_in", kind="cancelled")
    assert (called_off.kind, called_off.cancels) == ("never", True)


def test_aliases_namesakes_and_mentions():
    entities = [
        {"name": name, "type": type, "messages": [1]}
        for name, type in [("Acme", "organization"), ("Sam (work)", "person"), ("Globex", "organization")]
    ]
    text = "Call me May. Sam from Acme rang."
    reading, _ = read(text, claim("Call me May", "nickname", "May"), entities=entities)
    assert reading.aliases == [Alias(MAYA, "May")]
    assert reading.mentions == [Name("Sam", "person", "work"), Name("Acme", "organization")]
