import json

import pytest

from graphmem import Memory, ModelError
from graphmem.queries.ask import llm_reads, llm_sources
from tests.support.llm_server import Answer

pytestmark = pytest.mark.usefixtures("no_embedder")

NOW = "2024-07-15"
OPEN = "Please sum things up."
FACTS = [
    ("Maya", "lives_in", "Paris", "2018-01-01"),
    ("Maya", "lives_in", "Berlin", "2022-06-01"),
    ("Maya", "lives_in", "Lisbon", "2024-06-10"),
    ("Maya", "reports_to", "Cy", "2024-04-01"),
    ("Cy", "works_at", "Acme", "2020-01-01"),
]
NOTHING = {"reads": [], "statements": []}


@pytest.fixture
def opened(llm_server):
    """Opens a memory that has the LLM and the facts. Messages of an assistant need no extraction."""
    memories = []

    def open_memory(facts=FACTS, said=(), url="memory://", **options):
        memories.append(memory := Memory(url, llm=llm_server.model, **options))
        for *edge, start in facts:
            memory.add_fact(*edge, valid_from=start, said_at=start)
        if said:
            memory.add([{"role": "assistant", "speaker": "Bot", **message} for message in said])
        return memory

    yield open_memory
    for memory in memories:
        memory.close()


def shown(request):
    return json.loads(request.user)


def results(request):
    """The texts that each read found, or its error."""
    prompt = shown(request)
    return [
        done.get("error") or [prompt["sources"][number - 1]["text"] for number in done["sources"]]
        for done in prompt["reads_done"]
    ]


def reads(*requests):
    return {"reads": list(requests)}


def says(text, *quotes, values=()):
    def reply(request):
        sources = shown(request)["sources"]
        citations = [
            {"source": next(one["source"] for one in sources if quote in one["text"]), "quote": quote}
            for quote in quotes
        ]
        return {"reads": [], "statements": [{"text": text, "citations": citations, "values": values}]}

    return reply


def ask(memory, question=OPEN, **options):
    return memory.ask(question, now=NOW, use_llm=True, **options)


def test_an_easy_question_costs_one_call(opened, llm_server):
    llm_server.script(says("Try the trams of Lisbon [7].", "lives in Lisbon", values=["Lisbon"]))
    answer = ask(opened(), "What sightseeing should I plan?", speaker="Maya")
    assert (answer.values, answer.usage.calls, answer.facts[0].object) == (("Lisbon",), 1, "Lisbon")
    assert answer.text.startswith("Try the trams of Lisbon. [1]\n")
    assert shown(llm_server.requests[0])["pronouns"] == {"I": "Maya"}


def test_it_counts_from_a_timeline(opened, llm_server, store_url, scope):
    llm_server.script(
        reads({"read": "timeline", "subject": "Maya", "relation": "lives_in", "at": "", "object": None}),
        says("Maya has lived in three cities.", "in Paris", "in Berlin", "in Lisbon", values=["3"]),
    )
    answer = ask(opened(url=store_url, scope=scope))
    assert answer.text.startswith("Maya has lived in three cities. [1][2][3]\n[1] Maya lived in Paris")
    assert (answer.values, len(answer.evidence), answer.truncated) == (("3",), 3, False)
    assert answer.usage.prompt_tokens + answer.usage.completion_tokens == sum(
        request.tokens for request in llm_server.requests
    )


def test_it_follows_two_hops_and_sources_keep_their_numbers(opened, llm_server):
    llm_server.script(
        reads({"read": "facts", "subject": "Maya", "relation": "reports_to"}),
        reads({"read": "facts", "subject": "Cy"}, {"read": "facts", "object": "Cy"}),
        says("Maya's manager works at Acme.", "reports to Cy", "works at Acme", values=["Acme"]),
    )
    answer = ask(opened())
    assert (answer.values, answer.usage.calls, len(answer.facts)) == (("Acme",), 3, 2)
    assert [done["sources"] for done in shown(llm_server.requests[2])["reads_done"]] == [[1], [2], [1]]


@pytest.mark.parametrize("zone", ["UTC", "America/Denver", "Asia/Shanghai"])
@pytest.mark.parametrize(
    ("read", "found"),
    [
        ({"read": "facts", "relation": "lives_in"}, ["Lisbon"]),
        ({"read": "facts", "subject": "maya", "at": 2022}, ["Paris", "Berlin"]),
        ({"read": "facts", "subject": "Maya", "at": "2022-05-31"}, ["Paris"]),
        ({"read": "facts", "subject": "Maya", "at": "2022-06"}, ["Berlin"]),
        ({"read": "facts", "subject": "Nobody"}, []),
        ({"read": "timeline", "subject": "Maya", "until": "2022"}, ["Paris", "Berlin"]),
        ({"read": "changes", "since": "2024-06"}, ["Ended 2024-06-09", "Began 2024-06-10"]),
        ({"read": "changes", "subject": "Cy"}, ["Acme", "reports to Cy"]),
        ({"read": "path", "subject": "Maya", "object": "Acme"}, ["reports to Cy", "Acme"]),
        ({"read": "path", "subject": "Maya", "object": "Acme", "at": "2021"}, []),
        ({"read": "search", "query": "kayak"}, ["The kayak capsized."]),
    ],
)
def test_reads(opened, llm_server, read, found, zone):
    llm_server.script(reads(read), NOTHING)
    assert not ask(opened(said=[{"text": "The kayak capsized."}], tz=zone)).known
    (texts,) = results(llm_server.requests[1])
    assert len(texts) == len(found)
    assert all(words in text for words, text in zip(found, texts, strict=True))


@pytest.mark.parametrize(
    ("read", "error"),
    [
        ({"read": "forget", "subject": "Maya"}, "one of search, facts"),
        ({"read": "facts"}, "needs a subject"),
        ({"read": "path", "subject": "Maya"}, "needs a subject and an object"),
        ({"read": "search"}, "needs a query"),
        ({"read": "facts", "subject": "Maya", "at": "last spring"}, "is not a date"),
        ({"read": "facts", "subject": "Maya", "at": "2020", "since": "2019"}, "not both"),
        ({"read": "changes", "since": "2024", "until": "2020"}, "before `since`"),
        ({"read": "facts", "subject": "Maya", "scope": "other"}, "unknown field `scope`"),
        ({"read": "facts", "subject": ["Maya"]}, "Expected `str`"),
        ({"read": "search", "query": "x" * 5000}, "length <= 200"),
        ({"read": "facts", "subject": "a\x00"}, "NUL"),
        ({"read": "facts", "subject": "\ud800"}, "surrogate"),
        ("timeline", "Expected `object`"),
    ],
)
def test_a_bad_read_is_answered_with_its_error(opened, llm_server, read, error):
    llm_server.script(json.dumps(reads(read, {"read": "facts", "subject": "Cy"})), says("At Acme.", "Acme"))
    assert ask(opened()).known
    assert error in results(llm_server.requests[1])[0]
    assert len(llm_server.requests[1].user) < 3000


def test_rounds_and_reads_are_bounded(opened, llm_server):
    llm_server.default = lambda request: reads(
        *({"read": "search", "query": f"{len(llm_server.requests)} {n}"} for n in range(9))
    )
    answer = ask(opened())
    assert (answer.known, answer.usage.calls) == (False, 4)
    assert [shown(request)["rounds_left"] for request in llm_server.requests] == [3, 2, 1, 0]
    assert sum("request" in done for done in shown(llm_server.requests[-1])["reads_done"]) == 12


def test_a_repeated_read_brings_the_last_call(opened, llm_server):
    llm_server.default = reads({"read": "facts", "subject": "Cy"})
    assert not ask(opened()).known
    assert [shown(request)["rounds_left"] for request in llm_server.requests] == [3, 2, 0]


@pytest.mark.parametrize("limit", [(llm_reads, "FACTS_A_READ", 2), (llm_sources, "MOST_ADDED", 105)])
def test_a_read_that_is_cut_short_says_so(opened, llm_server, monkeypatch, limit):
    monkeypatch.setattr(*limit)
    llm_server.script(reads({"read": "timeline", "relation": "lives_in"}), says("In Berlin.", "in Berlin"))
    assert ask(opened()).truncated
    (done,) = shown(llm_server.requests[1])["reads_done"]
    assert (len(done["sources"]), done["cut_short"]) == (2, True)


def test_every_read_respects_where(opened, llm_server):
    said = [
        {"text": "The queue is Celery.", "metadata": {"repo": "shop"}},
        {"text": "The queue is Huey.", "metadata": {"repo": "billing"}},
    ]
    llm_server.script(
        reads({"read": "search", "query": "queue Maya"}, {"read": "timeline", "subject": "Maya"}),
        reads({"read": "changes"}, {"read": "path", "subject": "Maya", "object": "Acme"}),
        NOTHING,
    )
    memory = opened(said=said)
    ask(memory, where={"repo": "billing"})
    (source,) = shown(llm_server.requests[2])["sources"]
    assert "Huey" in source["text"]
    assert ask(memory, where={"repo": "none"}).usage.calls == 0


def test_the_budget_stops_a_plan_and_the_error_tells_what_was_spent(opened, llm_server):
    llm_server.script(Answer(reads({"read": "changes"}), usage=(9000, 50)))
    with pytest.raises(ModelError, match="daily budget") as raised:
        ask(opened(daily_tokens=10_000))
    assert (len(llm_server.requests), raised.value.usage.prompt_tokens) == (1, 9000)


def test_prose_is_an_error(opened, llm_server):
    llm_server.script("She lives in Lisbon.")
    with pytest.raises(ModelError, match="JSON"):
        ask(opened())


SAID = [
    {"time": "2024-03-05", "text": "Notes: the boiler broke yesterday."},
    {"time": "2024-03-25", "text": "Notes: the boiler was fixed, for $120. The tap cost $45."},
    {"time": "2024-04-02", "text": "Notes: Anna keeps two cats, a parrot and a pony. She turned 34."},
]
HOMES = ("in Paris", "in Berlin", "in Lisbon")


@pytest.fixture
def answered(opened, llm_server):
    def answer(text, quotes, values=()):
        everything = reads({"read": "timeline", "subject": "Maya"}, {"read": "search", "query": "notes"})
        llm_server.script(everything, says(text, *quotes, values=values))
        return ask(opened(said=SAID))

    return answer


@pytest.mark.parametrize(
    ("true", "false", "quotes"),
    [
        ("She had 3 homes.", "She had 4 homes.", HOMES),
        ("She had three homes.", "She had six homes.", HOMES),
        ("她住过三个城市。", "她住过五个城市。", HOMES),
        ("She had 3 homes.", "She paid $3 for them.", HOMES),
        ("She had 3 homes.", "She stayed for 3 weeks.", HOMES),
        ("She had 1 home.", "She had 2 homes.", ("in Paris", "Maya lived in Paris")),
        ("She stayed 4 years and 5 months.", "She stayed 4 years and 9 months.", ("in Paris",)),
        ("She stayed about four years.", "She stayed six years.", ("in Paris",)),
        ("She stayed four and a half years.", "She stayed 3.5 years.", ("in Paris",)),
        ("她住了四年半。", "她住了三年半。", ("in Paris",)),
        ("She stayed 53 months.", f"She stayed {'9' * 400} months.", ("in Paris",)),
        ("Anna is 34 years old.", "Anna is 35 years old.", ("turned 34",)),
        ("她住了4年5个月。", "她住了七年。", ("in Paris",)),
        ("She came 6 years ago.", "She came 9 years ago.", ("in Paris",)),
        ("She has been there 5 weeks.", "She has been there 10 weeks.", ("in Lisbon",)),
        ("She stayed 29 months longer.", "She stayed 33 months longer.", HOMES[:2]),
        ("In all, 77 months.", "In all, 70 months.", HOMES[:2]),
        ("It took 21 days.", "It took 25 days.", ("broke yesterday", "was fixed")),
        ("It broke on March 4, 2024.", "It broke on March 3, 2024.", ("broke yesterday",)),
        ("She came in June 2024.", "She came in May 2024.", ("in Lisbon",)),
        ("她2024年6月10日搬来。", "她2024年6月11日搬来。", ("in Lisbon",)),
        ("They cost $165.", "They cost $175.", ("for $120", "cost $45")),
        ("It cost $75 more.", "It cost $12.", ("for $120", "cost $45")),
        ("Anna has 4 pets.", "Anna has 5 pets.", ("two cats", "a parrot", "a pony")),
        ("It is Anna's.", "It is Ann's.", ("a pony",)),
        ("Anna has a pony.", "Zed has a pony.", ("a pony",)),
        ("她住在Lisbon。", "她住在Madrid。", ("in Lisbon",)),
    ],
)
def test_what_follows_from_the_citations_is_kept_and_what_does_not_is_dropped(answered, true, false, quotes):
    assert answered(true, quotes).text.startswith(true)
    refused = answered(false, quotes)
    assert (refused.known, refused.values, refused.usage.dropped) == (False, (), 1)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (["Paris", "Rome", "Par", "", None, {}], ("Paris",)),
        (["4 years", "9 years", 4, "5"], ("4 years", "4")),
        (["January 2018", "March 2018"], ("January 2018",)),
        ("Yes", ("yes",)),
    ],
)
def test_a_value_must_be_borne_out_too(answered, given, kept):
    answer = answered("She lived in Paris for 4 years.", ["in Paris"], given)
    assert (answer.known, answer.values) == (True, kept)
