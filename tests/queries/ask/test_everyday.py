"""Everyday questions about facts that are held, and the wording of their answers."""

import pytest

from graphmem import Memory

NOW = "2024-12-10"
FACTS = [
    ("Maya", "works_at", "Initech", "2015-01-01"),
    ("Maya", "works_at", "Hooli", "2018-01-01"),
    ("Maya", "works_at", "Acme", "2020-01-01"),
    ("Bo", "works_at", "Acme", "2021-01-01"),
    ("Cy", "works_at", "Acme", "2023-06-01"),
    ("Di", "works_at", "Hooli", "2019-01-01"),
    ("Ed", "works_at", "Globex", "2019-01-01"),
    ("Ed", "has_role", "CTO", "2019-01-01"),
    ("Maya", "has_role", "CTO", "2022-01-01"),
    ("Maya", "parent_of", "Lily", "2015-01-01"),
    ("Maya", "studies_at", "MIT", "2010-01-01"),
    ("Maya", "mentors", "Cy", "2024-01-01"),
    ("Maya", "lives_in", "Berlin", "2016-01-01"),
    ("Maya", "lives_in", "Lisbon", "2019-01-01"),
    ("Maya", "lives_in", "Oslo", "2025-03-01"),
    ("Bo", "lives_in", "Dallas", "2019-01-01"),
    ("Maya", "allergic_to", "walnuts", "2019-01-01"),
    ("Maya", "allergic_to", "peanuts", "2019-01-01"),
    ("Maya", "dislikes", "olives", "2019-01-01"),
    ("Maya", "dislikes", "香菜", "2019-01-01"),
    ("Maya", "follows_diet", "pescatarian", "2019-01-01"),
    ("the project", "uses", "Rust", "2024-01-01"),
]
ATTRIBUTES = [
    ("the project", "test_command", "cargo nextest"),
    ("the project", "connection", "DATABASE_URL"),
    ("Bo", "kid_count", "2"),
    ("Cy", "kid_count", "0"),
]
SAID = [
    ("2024-03-02", "I sprained my wrist last Tuesday. I have a cat named Miso."),
    ("2024-06-02", "I visited my grandmother in Lyon last weekend."),
    ("2024-11-05", "We moved from Heroku to AWS last month because of the cost."),
]


@pytest.fixture(scope="module")
def maya():
    with Memory("memory://", embedder="none") as memory:
        for subject, relation, target, start in FACTS:
            memory.add_fact(subject, relation, target, valid_from=start, said_at=min(start, "2024-11-01"))
        for subject, relation, value in ATTRIBUTES:
            memory.add_fact(subject, relation, value=value, said_at="2024-01-01")
        memory.end_fact("Maya", "studies_at", "MIT", at="2014-06-01")
        memory.retract_fact("Maya", "allergic_to", "peanuts")
        memory.add([{"speaker": "Maya", "time": time, "text": text} for time, text in SAID])
        yield memory


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("Is Maya allergic to anything?", "yes"),
        ("Does Maya own anything?", "yes"),
        ("Do I have allergies?", "yes"),
        ("What foods am I allergic to?", "walnuts"),
        ("Who does Maya work with?", "Bo, Cy"),
        ("Who works with Maya?", "Bo, Cy"),
        ("Who did Maya work with in 2019?", "Di"),
        ("Are Bo and Cy colleagues?", "yes"),
        ("What's my name?", "Maya"),
        ("What's my cat's name?", "Miso"),
        ("Who joined Acme first?", "Maya"),
        ("Who was the last to join Acme?", "Cy"),
        ("Who joined Acme after Bo?", "Cy"),
        ("What was Maya's previous job?", "Hooli"),
        ("How do I run the tests?", "cargo nextest"),
        ("Where does the connection come from?", "DATABASE_URL"),
        ("What language is the project written in?", "Rust"),
        ("Why did we leave Heroku?", "the cost"),
        ("How many years did Maya work at Hooli?", "2 years"),
        ("Does Maya live in Berlin or Lisbon?", "Lisbon"),
        ("Does Maya have kids?", "yes"),
        ("Does Cy have kids?", "no"),
        ("How many kids do I have?", "1"),
        ("How many children does Bo have?", "2"),
        ("How many people work at Acme?", "3"),
        ("Who is the CTO of Acme?", "Maya"),
        ("Who is Cy's mentor?", "Maya"),
        ("Where do Maya and Bo live?", "Lisbon, Dallas"),
        ("Do Maya and Bo work at Acme?", "yes"),
        ("Does Maya like olives?", "no"),
        ("Is Maya vegan?", "no"),
        ("Where is Maya moving?", "Oslo"),
        ("Did Bo join Acme in 2023?", "no"),
        ("Has Maya left Acme?", "no"),
        ("Doesn't Maya live in Lisbon?", "yes"),
        ("When did Maya graduate?", "2014-06-01"),
        ("Who did Maya visit in Lyon?", "visited my grandmother in Lyon"),
        ("我的上一份工作是什么？", "Hooli"),
        ("测试怎么跑？", "cargo nextest"),
        ("我喜欢香菜吗？", "no"),
        ("我家在哪里？", "Lisbon"),
        ("我啥时候搬的家？", "2019-01-01"),
        ("Maya在哪里上的大学？", "MIT"),
        ("我叫什么名字？", "Maya"),
        ("你还记得我住在哪里吗？", "Lisbon"),
        ("我住在Berlin还是Lisbon？", "Lisbon"),
        ("Maya和Bo住在哪里？", "Lisbon, Dallas"),
        ("我的同事有谁？", "Bo, Cy"),
        ("Acme的CTO是谁？", "Maya"),
        ("谁最早加入Acme？", "Maya"),
        ("Bo有几个孩子？", "2"),
    ],
)
def test_what_is_held_is_found(maya, question, values):
    answer = maya.ask(question, now=NOW)
    assert ", ".join(answer.values) == values
    assert answer.evidence


@pytest.mark.parametrize(
    "question",
    [
        "Is Bo allergic to anything?",
        "Does Di have kids?",
        "Does Bo work with Di?",
        "Who is Maya's mentor?",
        "Who is the CEO of Acme?",
        "Where do Maya and Cy live?",
        "Does Maya know anyone in Lisbon?",
        "Where does Maya come from?",
        "What's my dog's name?",
        "Where did Maya sprain her wrist?",
        "Does Maya like capers?",
        "How do we deploy the docs?",
        "我的老家在哪里？",
    ],
)
def test_what_is_not_held_is_not_made_up(maya, question):
    answer = maya.ask(question, now=NOW)
    assert (answer.known, answer.values) == (False, ())


@pytest.mark.parametrize(
    ("question", "start"),
    [
        ("Who did Maya visit in Lyon?", "Maya visited their grandmother in Lyon"),
        ("Is Maya allergic to peanuts?", "No. It was said that Maya is allergic to peanuts, but"),
        ("How is Maya connected to Di?", "They were connected, 2019-01-01 to 2019-12-31:"),
        ("How was Maya connected to Di in 2023?", "Not connected then"),
        ("项目用什么语言？", "项目使用Rust"),
    ],
)
def test_wording(maya, question, start):
    assert maya.ask(question, now=NOW).text.startswith(start)


def test_an_end_is_the_same_date_everywhere():
    with Memory("memory://", embedder="none") as memory:
        memory.add(
            [{"speaker": "Maya", "time": "2024-01-08", "text": "I worked at Initech from 2018 to 2021."}]
        )
        for question in ("When did Maya work at Initech?", "When did Maya leave Initech?", "What changed?"):
            answer = memory.ask(question, now=NOW)
            assert "2021" in answer.text
            assert "2022" not in answer.text
        assert memory.ask("When did Maya work at Initech?", now=NOW).values == ("2018 to 2021",)


def test_a_speaker_with_no_name_is_not_given_one():
    with Memory("memory://", embedder="none") as memory:
        memory.add([{"role": "user", "text": "I live in Rome."}])
        assert not memory.ask("What's my name?").known


def test_periods_count_from_the_end_of_a_dormant_history_but_now_is_today():
    with Memory("memory://", embedder="none") as memory:
        memory.add_fact("Maya", "lives_in", "Lisbon", valid_from="2020-06-10", said_at="2020-06-17")
        memory.add_fact("Maya", "lives_in", "Oslo", valid_from="2021-03-01", said_at="2020-09-01")
        memory.add([{"speaker": "Maya", "time": "2020-09-01", "text": "Hello again."}])
        assert "Lisbon" in memory.ask("What changed since June?").values
        assert memory.ask("Where did Maya live last month?").values == ("Lisbon",)
        assert memory.ask("Where does Maya live now?").values == ("Oslo",)
        assert not memory.ask("What changed since June?", now="2024-12-10").known
