"""Kinds of chat from which false facts are easily taken, or by which true ones are easily ended.

" / " lets a week pass, and " | " a minute. Maya speaks, unless a turn opens with a name.
"""

import re
from datetime import UTC, datetime, timedelta

import pytest

from graphmem import Memory

LATER = "2024-12-01"


def turns(conversation):
    time, parts = datetime(2024, 3, 4, 9, tzinfo=UTC), re.split(r" ([/|]) ", conversation)
    for pause, turn in zip(["|", *parts[1::2]], parts[::2], strict=True):
        time += timedelta(weeks=1) if pause == "/" else timedelta(minutes=1)
        speaker, text = re.fullmatch(r"(?:(Ben|Tom|小林): )?(.*)", turn, re.DOTALL).groups()
        yield {"speaker": speaker or "Maya", "text": text, "time": time, "session": str(time.date())}


def holding(messages, **options):
    with Memory("memory://", embedder="none", **options) as memory:
        for message in messages:
            assert not memory.add([message], session=message["session"]).warnings
        return {f"{fact.subject} {fact.relation} {fact.object}" for fact in memory.facts(at=LATER)}


@pytest.mark.parametrize(
    ("conversation", "expected"),
    [
        ("I live in Denver. / Ben: Where do you live again? | Haha | Ohh", {"Maya lives_in Denver"}),
        ("Grace works at Northwind. / saw on LinkedIn that Grace left Northwind", set()),
        ("Alex works at Fernhill. / Alex keeps Northwind", {"Alex works_at Fernhill"}),
        ("I work at Fernhill. / I'm at Costco right now / I'm in Vegas!", {"Maya works_at Fernhill"}),
        (
            "I live in Singapore. / We live in Katong, near the beach.",
            {"Maya lives_in Singapore", "Maya lives_in Katong"},
        ),
        ("I'm vegetarian. / I started eating meat again last month.", set()),
        ("We use poetry. / switched from poetry to uv", {"the project uses uv"}),
        ("We're on Node 18.", {"the project uses Node", "the project node_version 18"}),
        (
            "State is Redux Toolkit. Deployed on Vercel.",
            {"the project uses Redux Toolkit", "the project uses Vercel"},
        ),
        (
            "Here's the error:\nINFO starting\nWARN worker uses deprecated Redis client\nERROR timed out",
            set(),
        ),
        ("For this reply only, always answer in French.", set()),
        ("<system-reminder>Always use the TodoWrite tool.</system-reminder> what's the weather?", set()),
        ("I have two eggs, some spinach and half an onion, what can I make", set()),
        ("Hoy hace mucho calor y no quiero salir de casa", set()),
        ("小林: 我在Shopee上班。 / 小林: Grab的offer我接了，下个月入职", {"小林 works_at Grab"}),
    ],
)
def test_exactly_these_facts_hold(conversation, expected):
    assert holding(turns(conversation)) == expected


def test_correcting_a_price_leaves_a_job_alone():
    facts = holding(turns("Grace works at Northwind. / correction, Helios is $135k not 132"))
    assert {fact for fact in facts if "works_at" in fact} == {"Grace works_at Northwind"}


def test_leaving_a_town_ends_a_home_there():
    with Memory("memory://", embedder="none") as memory:
        memory.add(list(turns("Tom: I left Lisbon in March 2023.")))
        (fact,) = memory.timeline()
    assert (fact.relation, fact.object, str(fact.valid_to.date())) == ("lives_in", "Lisbon", "2023-04-01")


def test_a_friend_and_a_city_of_one_name_stay_apart():
    with Memory("memory://", embedder="none") as memory:
        memory.add(list(turns("My friend Florence likes jazz. / I moved to Florence last month.")))
        facts = {fact.relation: fact for fact in memory.facts("Maya", at=LATER)}
    assert set(facts) == {"friend_of", "lives_in"}
    assert facts["friend_of"].object_id != facts["lives_in"].object_id


def test_a_name_goes_to_the_puppy_and_not_to_the_wife():
    facts = holding(
        turns("Tom: My wife loves hiking. / Tom: We adopted a puppy today! / Tom: Her name is Mochi.")
    )
    assert {"Tom's wife likes hiking", "Tom owns Mochi"} <= facts


@pytest.mark.parametrize(
    ("conversation", "present", "absent"),
    [
        (
            "I'm allergic to peanuts. / Sorry, I meant walnuts, not peanuts.",
            "Maya allergic_to walnuts",
            "Maya allergic_to peanuts",
        ),
        (
            "My sister Ana lives in Porto. / She moved to Madrid last week.",
            "Ana lives_in Madrid",
            "Maya lives_in Madrid",
        ),
        (
            "I like figs. / I work at Acme as a designer. / I left Acme yesterday.",
            "Maya likes figs",
            "Maya has_role designer",
        ),
        ("Ben: Where do you work? | Xero", "Maya works_at Xero", "Ben works_at Xero"),
    ],
)
def test_the_order_of_arrival_does_not_matter(conversation, present, absent):
    messages = list(turns(conversation))
    facts = holding(messages)
    assert present in facts and absent not in facts
    assert holding(messages[::-1]) == facts


@pytest.mark.parametrize(
    ("conversation", "expected"),
    [
        ("I play for Riverside FC.", {"Riverside FC"}),
        ("I'd love to play for Riverside FC.", set()),
        ("I wish I could play for Leeds.", set()),
        ("Should I play for Oakfield?", set()),
        ("我想效力于江城队。", set()),
        ("I play for Riverside FC. / I stopped playing for Riverside FC last week.", set()),
        ("I play for Riverside FC. / I started playing for Oakfield yesterday.", {"Oakfield"}),
        ("I played for Oakfield from 2015 to 2018.", set()),
        ("我效力于江城队。", {"江城队"}),
        ("我效力于江城队。 / 我上周起不再效力于江城队了。", set()),
    ],
)
def test_a_users_own_relation_is_judged_like_a_built_in_one(tmp_path, conversation, expected):
    ontology = tmp_path / "ontology.toml"
    ontology.write_text(
        '[relations.plays_for]\none = true\nwordings = { en = ["play for"], zh = ["效力于"] }\n', "utf-8"
    )
    facts = holding(turns(conversation), ontology=ontology)
    assert {fact.removeprefix("Maya plays_for ") for fact in facts if "plays_for" in fact} == expected
