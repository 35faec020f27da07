import pytest

from graphmem import Memory
from graphmem.errors import ModelError
from graphmem.providers.reader import reading

NOW = "2025-10-01"
SAID = [
    ("2025-01-06", "Invoices go out on the 1st of the month."),
    ("2025-01-20", "Dinner was awful. Anyway, the office cleaner charges 45 euros a visit."),
    ("2025-02-10", "My brother Tom keeps his boat at Portavadie."),
    ("2025-03-03", "We dropped Sidekiq because Redis kept running out of memory."),
    ("2025-04-14", "Finance asked us to push invoices to the 5th from now on."),
    ("2025-06-02", "The cleaner has put her price up, it is 52 euros a visit now."),
    ("2025-09-08", "My flight to Oslo is on 12 December, so I must find my passport."),
]
SAID_IN_CHINESE = [
    ("2025-01-06", "我妈住在杭州。"),
    ("2025-02-10", "今天堵死了。对了，仓库的租金是每月八千。"),
    ("2025-03-03", "我们不用顺丰了，因为上个月丢了三个件。"),
    ("2025-06-02", "房东涨价了，仓库租金从这个月起九千五。"),
]


def filled(memory, speaker, said):
    memory.add([{"speaker": speaker, "time": day, "session": day, "text": text} for day, text in said])
    return memory


@pytest.fixture(scope="module")
def scopes():
    with Memory("memory://") as memory:
        english = filled(memory, "Maya", SAID)
        for subject, plan, owner in [("Northwind", "Enterprise", "Grace"), ("Contoso", "Starter", "Ravi")]:
            english.add_fact(subject, "plan", value=plan, said_at="2025-01-01")
            english.add_fact(subject, "account_owner", owner, said_at="2025-01-01")
        chinese = filled(memory.in_scope("zh"), "小林", SAID_IN_CHINESE)
        chinese.add_fact("北风公司", "套餐", value="旗舰版", said_at="2025-01-01")
        yield lambda question: (english if question.isascii() else chinese).ask(question, now=NOW)


@pytest.mark.parametrize(
    ("question", "words", "said"),
    [
        ("When do invoices go out?", "5th", "2025-04-14"),
        ("How much does the cleaner charge?", "52", "2025-06-02"),
        ("How much did the cleaner charge in March?", "45", "2025-01-20"),
        ("Why did we drop Sidekiq?", "running out of memory", "2025-03-03"),
        ("Where does my brother keep his boat?", "Portavadie", "2025-02-10"),
        ("What plan is Northwind on?", "Enterprise", "2025-01-01"),
        ("Who owns the Northwind account?", "Grace", "2025-01-01"),
        ("Who owns the Contoso account?", "Ravi", "2025-01-01"),
        ("我妈住在哪里？", "杭州", "2025-01-06"),
        ("仓库租金现在多少？", "九千五", "2025-06-02"),
        ("三月份的时候仓库租金是多少？", "八千", "2025-02-10"),
        ("为什么不用顺丰了？", "丢了三个件", "2025-03-03"),
        ("北风公司用的什么套餐？", "旗舰版", "2025-01-01"),
    ],
)
def test_gives_the_short_answer_with_its_date_and_quote(scopes, question, words, said):
    answer = scopes(question)
    assert answer.known, answer.text
    assert words in answer.values[0]
    assert len(answer.values[0]) < len(words) + 20
    assert answer.evidence[0].said_at.date().isoformat() == said
    assert answer.facts or (said in answer.text and words in answer.evidence[0].quote)


@pytest.mark.parametrize(
    "question",
    [
        "Where does my sister keep her boat?",
        "When does my passport expire?",
        "What plan is Fabrikam on?",
        "How much does the gardener charge?",
        "我爸住在哪里？",
        "办公室的电费是多少？",
    ],
)
def test_does_not_guess_and_shows_each_near_message_once(scopes, question):
    answer = scopes(question)
    assert (answer.known, answer.values) == (False, ())
    assert len(answer.messages) == len({hit.text for hit in answer.messages})


def test_a_date_that_was_moved_is_given_as_it_stands_now():
    said = [
        ("2025-05-20", "The manuscript is due on 1 November."),
        ("2025-09-30", "The author is adding a chapter, so I now have until 31 January."),
    ]
    with Memory("memory://") as memory:
        answer = filled(memory, "Maya", said).ask("When is the manuscript due?", now=NOW)
    assert (str(answer.start.date()), str(answer.end.date())) == ("2026-01-31", "2026-02-01")


def test_a_name_is_no_answer_to_how_much():
    with Memory("memory://") as memory:
        filled(memory, "Maya", [("2025-01-06", "The car's a 2015 Skoda Octavia.")])
        assert memory.ask("What car do I have?", now=NOW).values == ("Skoda Octavia",)
        assert not memory.ask("How much was the car?", now=NOW).known


def test_what_was_retracted_is_not_read_out_of_its_message(memory):
    filled(memory, "Maya", [("2025-01-06", "I work at Initech.")])
    memory.retract_fact("Maya", "works_at", "Initech")
    assert not memory.ask("Which firm pays my salary, where do I work?").known


def test_the_same_words_said_twice_are_shown_once():
    with Memory("memory://") as memory:
        filled(memory, "Maya", [(f"2025-01-0{day}", "The train was late again.") for day in range(1, 5)])
        assert len(memory.ask("Who drove the train?").messages) == 1


def test_without_the_reader_it_says_why_and_does_not_know(scopes, monkeypatch):
    def refuse(*_):
        raise ModelError("no network")

    monkeypatch.setattr(reading, "load_encoder", refuse)
    with pytest.warns(RuntimeWarning, match="no network"):
        assert not scopes("Why did we drop the queue library?").known


@pytest.fixture
def changed_unnoticed():
    """Bo's words make no claims, so Maya's facts stay open."""
    with Memory("memory://", claims_from=["Maya"]) as memory:
        filled(memory, "Maya", [("2025-01-06", "This project uses Celery for the job queue.")])
        filled(memory, "Maya", [("2025-01-07", "I live in Berlin.")])
        filled(memory, "Bo", [("2025-03-06", "Celery is too heavy, we are switching the job queue to RQ.")])
        yield lambda question, now=NOW: memory.ask(question, speaker="Maya", now=now)


def test_what_changed_a_fact_unnoticed_answers_in_its_place(changed_unnoticed):
    assert changed_unnoticed("What do we use for the job queue?").values == ("RQ",)


def test_an_answer_from_facts_shows_what_may_have_changed_them(changed_unnoticed):
    answer = changed_unnoticed("Do we use Celery?")
    assert [fact.status for fact in answer.facts] == ["open"]
    assert "may have changed it:\n  2025-03-06 Bo: “Celery is too heavy" in answer.text
    assert [hit.speaker for hit in answer.messages] == ["Bo"]


@pytest.mark.parametrize(
    ("question", "now"),
    [("Where do I live?", NOW), ("Did we use Celery in February?", NOW), ("Do we use Celery?", "2025-02-01")],
)
def test_a_change_to_another_matter_or_time_is_not_shown(changed_unnoticed, question, now):
    answer = changed_unnoticed(question, now)
    assert answer.known and answer.facts and not answer.messages
