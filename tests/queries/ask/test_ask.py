import json
import re
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import InputError, LimitError, Memory, NotFoundError
from graphmem.cli import graph
from graphmem.queries.ask.language import language_of

NOW = "2024-07-15"
FACTS = [
    ("Maya", "lives_in", "Paris", "2018-01-01"),
    ("Maya", "lives_in", "Berlin", "2022-06-01"),
    ("Maya", "lives_in", "Lisbon", "2024-06-10"),
    ("Maya", "works_at", "Initech", "2018-02-01"),
    ("Maya", "works_at", "Acme", "2021-03-01"),
    ("Maya", "reports_to", "Cy", "2024-04-01"),
    ("Maya", "mentors", "Bo", "2023-01-01"),
    ("Bo", "works_at", "Acme", "2023-05-01"),
    ("Di", "works_at", "Initech", "2019-01-01"),
    ("Cy", "lives_in", "Oslo", "2020-01-01"),
    ("Cy", "uses", "Go", "2020-01-01"),
    ("Globex", "customer_of", "Hooli", "2022-01-01"),
    ("Hooli", "customer_of", "Dell", "2022-01-01"),
]
SAID = [
    ("2022-01-05", "I use Python."),
    ("2023-03-09", "I switched from Python to Rust last week because the GIL was killing us."),
    ("2023-05-09", "I went to a support group yesterday. My sister Ann lives in Rome. I have two cats."),
    ("2023-07-09", "The marathon was last Sunday and it was brutal. My brother went to Tokyo in May."),
    ("2023-08-01", "I never went to Peru last year. I wish I had gone to the opera yesterday."),
    ("2023-09-12", "What a day yesterday! The kayak capsized twice."),
    ("2023-10-03", "The boiler was repaired."),
    ("2023-11-20", "The piano recital is going to be next Friday."),
]
SAID_IN_CHINESE = [
    ("2020-01-09", "我2018年搬到了北京。我2019年加入了百度。"),
    ("2022-03-09", "我上个月加入了腾讯。"),
    ("2023-07-09", "我上个月从北京搬到了成都，因为房租便宜。"),
    ("2023-07-09T09:00", "华为是我们的客户。"),
    ("2023-07-09T10:00", "我昨天去了互助小组。"),
    ("2023-07-16", "我上周从Python换成了Rust，因为性能好。"),
    ("2024-06-09", "马拉松是上周日，累死了。我没去巴黎。"),
]


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def filled(memory):
    for subject, relation, target, start in FACTS:
        memory.add_fact(subject, relation, target, valid_from=start, said_at=start)
    memory.add_fact("Maya", "works_at", "Hooli", valid_from="2024-04-01", said_at="2024-06-20")
    memory.add_fact("Maya", "birthday", value="March 3", said_at="2020-01-01")
    memory.add([{"speaker": "Maya", "time": time, "text": text, "session": time} for time, text in SAID])
    return memory


@pytest.fixture(scope="module")
def maya():
    with Memory("memory://") as memory:
        yield filled(memory)


@pytest.fixture(scope="module")
def wang():
    with Memory("memory://") as memory:
        memory.add([{"speaker": "小王", "time": time, "text": text} for time, text in SAID_IN_CHINESE])
        memory.add_fact("the project", "orm", value="SQLx", said_at="2023-07-16")
        yield memory


MAIN = [
    ("Where did Maya live in March 2023?", ["Berlin"]),
    ("Where did she work before Acme?", ["Initech"]),
    ("Who worked at Acme last year?", ["Maya", "Bo"]),
    (
        "When did she switch to Rust, from what, and why?",
        ["2023-02-27 to 2023-03-05", "Python", "the GIL was killing us"],
    ),
    ("How long was she at Acme?", ["3 years 1 month"]),
    ("When did she go to the support group?", ["2023-05-08"]),
    ("When was the marathon?", ["2023-07-02"]),
    ("What changed since June?", ["Berlin", "Lisbon"]),
    ("How is Maya connected to Globex?", ["Hooli"]),
    ("What did we believe in May about her job?", ["Acme"]),
    ("When did Maya mention Rust?", ["2023-03-09"]),
]


def test_the_main_questions_on_every_store(memory):
    filled(memory)
    for question, values in MAIN:
        answer = memory.ask(question, now=NOW)
        assert (question, list(answer.values)) == (question, values)
        assert answer.known
        assert answer.evidence


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("where do i live", ["Lisbon"]),
        ("Which city does Maya currently live in?", ["Lisbon"]),
        ("Where has Maya lived?", ["Paris", "Berlin", "Lisbon"]),
        ("Where did Maya use to work?", ["Initech", "Acme"]),
        ("Where did Maya work after Acme?", ["Hooli"]),
        ("Where did Maya live before she joined Acme?", ["Paris"]),
        ("Where did Maya live while she worked at Initech?", ["Paris"]),
        ("Who joined Acme last year?", ["Bo"]),
        ("Who left Acme this year?", ["Maya"]),
        ("Who is Maya's manager?", ["Cy"]),
        ("Who reports to Cy?", ["Maya"]),
        ("Who does Cy manage?", ["Maya"]),
        ("Where does Maya's manager live?", ["Oslo"]),
        ("Where does her sister live?", ["Rome"]),
        ("Who are our customers?", ["Globex"]),
        ("Who are Hooli's vendors?", ["Dell"]),
        ("Who mentors Bo?", ["Maya"]),
        ("Who does Maya mentor?", ["Bo"]),
        ("When is Maya's birthday?", ["March 3"]),
        ("How many cats does Maya have?", ["2"]),
        ("What language does Maya use?", ["Rust"]),
        ("Tell me about Globex", ["Hooli"]),
        ("Is Globex a customer of Hooli?", ["yes"]),
        ("Has Maya ever lived in Paris?", ["yes"]),
        ("Does Maya work at Acme?", ["no"]),
        ("Why did Maya switch to Rust?", ["the GIL was killing us"]),
        ("What did Maya switch from?", ["Python"]),
        ("When did Maya move?", ["2024-06-10"]),
        ("When did Maya first move?", ["2018-01-01"]),
        ("When did Maya leave Acme?", ["2024-04-01"]),
        ("How is Maya connected to Di?", ["Initech"]),
    ],
)
def test_english(maya, question, values):
    assert list(maya.ask(question, now=NOW).values) == values


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("小王2023年3月住在哪里？", ["北京"]),
        ("他在腾讯之前在哪里工作？", ["百度"]),
        ("去年谁在腾讯工作？", ["小王"]),
        ("他什么时候换成Rust的，之前用什么，为什么？", ["2023-07-03 至 2023-07-09", "Python", "性能好"]),
        ("他在百度工作了多久？", ["3年"]),
        ("他什么时候去的互助小组？", ["2023-07-08"]),
        ("小王和华为是什么关系？", ["腾讯"]),
        ("2021年5月我们以为他在哪里工作？", ["百度"]),
        ("2022年小王有什么变化？", ["百度", "腾讯"]),
        ("小王為什麼搬到成都？", ["房租便宜"]),
        ("项目的ORM是什么？", ["SQLx"]),
        ("我现在住哪儿？", ["成都"]),
        ("小王住在北京吗？", ["no"]),
        ("马拉松是什么时候？", ["2024-06-02"]),
        ("小李什么时候去的互助小组？", []),
        ("小王什么时候去的巴黎？", []),
        ("小李住在哪里？", []),
    ],
)
def test_chinese(wang, question, values):
    answer = wang.ask(question, now=NOW)
    assert (list(answer.values), answer.known) == (values, bool(values))
    assert answer.understood.language == "zh"


@pytest.mark.parametrize(
    "question",
    [
        "Where does Zed live?",
        "where does zed live",
        "Does Zed work at Acme?",
        "When did Zed go to the support group?",
        "when did zed run the marathon",
        "When did Bo go to the support group?",
        "When did Cy go to the dentist?",
        "When did Maya go skydiving?",
        "When did Maya go to Tokyo?",
        "When did Maya go to Peru?",
        "When did Maya go to the opera?",
        "When did Maya leave Hooli?",
        "When did Maya start using Python?",
        "Where does Maya want to live?",
        "Where does Maya not live?",
        "Where did Maya live in 2010?",
        "Where did Maya work before Globex?",
        "Where does Maya's brother live?",
        "Is Hooli a customer of Globex?",
        "Why did Maya move to Lisbon?",
        "How is Maya connected to Zed?",
        "What changed for Zed?",
        "How should I explain things to this user?",
    ],
)
def test_nothing_is_made_up(maya, question):
    answer = maya.ask(question, now=NOW)
    assert (answer.known, answer.values, answer.start, answer.end) == (False, (), None, None)
    assert re.match("I (don't )?know", answer.text)
    assert answer.messages


@pytest.mark.parametrize(
    ("question", "start", "end", "says"),
    [
        ("When did Maya run the marathon?", "2023-07-02", "2023-07-03", "Counted from “last Sunday”"),
        ("When did the kayak capsize?", "2023-09-11", "2023-09-12", "Counted from “yesterday”"),
        ("When was the boiler repaired?", "2023-10-03", "2023-10-04", "No date was given"),
        ("When was the piano recital?", "2023-12-01", "2023-12-02", "That was the plan"),
    ],
)
def test_a_message_dates_what_no_fact_does(maya, question, start, end, says):
    answer = maya.ask(question, now=NOW)
    assert (answer.start, answer.end, answer.understood.method) == (day(start), day(end), "messages")
    assert says in answer.text
    texts = {message.id: message.text for message in maya.messages()}
    assert all(evidence.quote in texts[evidence.message_id] for evidence in answer.evidence)


def test_it_shows_how_it_understood(maya):
    answer = maya.ask("What did we believe in May about her job?", now=NOW)
    understood = answer.understood
    assert (understood.entities, understood.relations) == (("Maya",), ("works_at", "has_role"))
    assert str(understood.known_at.date()) == "2024-05-31"
    assert "her = Maya" in understood.text
    assert "Hooli" in answer.text.split("said since")[1]


def test_a_pronoun_among_several_speakers_is_not_guessed():
    with Memory("memory://", embedder="none") as memory:
        memory.add(
            [{"speaker": "Ann", "text": "I live in Rome."}, {"speaker": "Bo", "text": "I live in Oslo."}]
        )
        for question in ("Where do I live?", "Where does she live?"):
            assert memory.ask(question).text.startswith("I don't know who is meant: Ann, Bo.")
        assert memory.ask("Where do I live?", speaker="Bo").values == ("Oslo",)
        with pytest.raises(NotFoundError):
            memory.ask("Where do I live?", speaker="Zed")


def test_what_was_taken_back_is_not_dated_from_its_message():
    with Memory("memory://", embedder="none") as memory:
        memory.add([{"speaker": "Ann", "time": "2024-03-05", "text": "I moved to Lisbon yesterday."}])
        assert memory.ask("When did Ann move to Lisbon?").start == day("2024-03-04")
        memory.retract_fact("Ann", "lives_in", "Lisbon")
        for question in ("When did Ann move to Lisbon?", "When did Ann go to Lisbon?"):
            assert not memory.ask(question).known


def test_bad_questions(maya):
    for question, error in (("  ", InputError), (None, InputError), ("why " * 500, LimitError)):
        with pytest.raises(error):
            maya.ask(question)
    with pytest.raises(InputError, match="no LLM is configured"):
        maya.ask("Who is Maya?", use_llm=True)


def test_languages_have_the_same_tables():
    english, chinese = language_of("Why?"), language_of("为什么？")
    for table in ("kinds", "markers", "messages", "replies", "before_name"):
        assert getattr(english, table).keys() == getattr(chinese, table).keys()


WORDS = (
    "when|where|did|is|how long|why|Maya|Maya's|she|we|Acme|Go|before|after|from|to|manager|customers|mention"
)
WORDS += (
    "|related|work|leave|in May|since 2030|until 1990|what changed|{x}|?|什么时候|之前|的|提到|我们以为|吗"
)


@settings(max_examples=100)
@given(st.lists(st.sampled_from(WORDS.split("|")), min_size=1, max_size=7))
def test_any_question_gets_evidence_or_no_answer(maya, words):
    answer = maya.ask(" ".join(words), now=NOW)
    assert answer.evidence if answer.known else not answer.values


def test_an_llm_answers_only_when_asked_and_only_what_it_can_cite(llm_server):
    def reply(request):
        number = next(s["source"] for s in json.loads(request.user)["sources"] if "diagram" in s["text"])
        statements = [
            ("Draw a diagram first.", number, "a diagram helps"),
            ("She has a PhD.", number, "I have a PhD"),
            ("Keep it short.", 99, "a diagram helps"),
            ("Use 12 diagrams from Figma.", number, "a diagram helps"),
        ]
        return {
            "statements": [{"text": t, "citations": [{"source": n, "quote": q}]} for t, n, q in statements]
        }

    question = "How should I explain things to this user?"
    with Memory("memory://") as memory:
        memory.add([{"speaker": "Maya", "id": "m1", "text": "When you explain things, a diagram helps."}])
        memory.add_fact("Maya", "lives_in", "Oslo")
        settings = type(memory._settings).load(llm=llm_server.model)
        asking = Memory._over(memory._store, memory.scope, settings)
        assert asking.ask(question).understood.method != "llm"
        assert asking.ask("Where does Maya live?", use_llm=True).values == ("Oslo",)
        assert not llm_server.requests
        llm_server.script(reply, {"statements": [{"text": "Shout.", "citations": []}]})
        answer = asking.ask(question, use_llm=True)
        assert answer.text.startswith("Draw a diagram first. [1]\n[1] ")
        assert [(one.message_id, one.quote) for one in answer.evidence] == [("m1", "a diagram helps")]
        assert (answer.usage.calls, answer.usage.dropped, answer.understood.method) == (1, 3, "llm")
        assert not asking.ask(question, use_llm=True).known


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_URL", str(tmp_path / "memory.db"))
    monkeypatch.setenv("GRAPHMEM_EMBEDDER", "none")
    with Memory() as memory:
        filled(memory).add_fact("Maya", "likes", "\x1b[2Jtea")

    def run(command, *arguments):
        result = CliRunner().invoke(command, arguments, catch_exceptions=False, color=True)
        assert "\x1b[2J" not in result.output
        return result.output

    assert "“I went to a support group yesterday" in run(graph.ask, "When did I go to the support group?")
    assert json.loads(run(graph.ask, "Where do I live?", "--json"))["values"] == ["Lisbon"]
    assert "tea" in run(graph.ask, "What", "does", "Maya", "like?")
    assert "- ended      Maya lives_in Berlin" in run(graph.changes, "2024-06-01")
    assert "cut short" in run(graph.related, "Maya", "--limit", "2")
    assert run(graph.path, "Maya", "Globex").startswith("2 steps:")
    assert json.loads(run(graph.entities, "glo", "--json"))["items"][0]["name"] == "Globex"
    assert "<graphml" in run(graph.subgraph, "Maya")
    run(graph.subgraph, "-o", str(tmp_path / "all.graphml"))
    assert "Globex" in (tmp_path / "all.graphml").read_text()
