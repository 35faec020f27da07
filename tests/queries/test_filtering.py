"""`where=` on each read."""

import pytest

from graphmem import InputError, Memory
from graphmem.queries.search import messages

HOME, WORK = {"topic": "home"}, {"topic": "work"}


def said(key, time, text, **metadata):
    return {"id": key, "session": key, "speaker": "Maya", "time": time, "text": text, "metadata": metadata}


def ids(found):
    return [one.id for one in found]


@pytest.fixture
def maya(memory):
    memory.add(
        [
            said("paris", "2020-01-05", "I live in Paris.", **HOME),
            said("acme", "2020-02-05", "I work at Acme.", **WORK),
            said("again", "2021-02-05", "I work at Acme.", topic="career"),
            said("lisbon", "2024-06-17", "I moved to Lisbon last week.", topic="news"),
        ]
    )
    memory.add_fact("Maya", "allergic_to", "peanuts")
    return memory


def test_what_matches(memory):
    memory.add(
        [
            said("a", "2024-01-01", "Hi", repo="billing", pr=42, labels=["bug", "ui"], done=True),
            said("b", "2024-01-02", "Hi", repo="search", pr="42", done=1, deep={"repo": "billing"}),
            said("c", "2024-01-03", "Hi"),
        ],
        wait=False,
    )
    for where, expected in [
        ({}, "abc"),
        ({"repo": "billing"}, "a"),
        ({"repo": "Billing"}, ""),
        ({"repo": ["billing", "search"]}, "ab"),
        ({"repo": []}, ""),
        ({"pr": 42.0}, "ab"),
        ({"pr": "42", "repo": "search"}, "b"),
        ({"labels": "ui"}, "a"),
        ({"done": True}, "a"),
        ({"nothing": "billing"}, ""),
    ]:
        assert ids(memory.messages(where=where)) == list(expected), where
        assert sorted(ids(memory.search("Hi", kind="message", where=where))) == list(expected), where


@pytest.mark.parametrize("where", ["repo=a", {"repo": None}, {"n": {"$gt": 1}}, {"": "a"}, {"a": [["b"]]}])
def test_a_filter_that_could_mislead_is_refused(where):
    with Memory("memory://") as memory:
        for read in (memory.search, memory.facts, memory.ask, memory.context):
            with pytest.raises(InputError, match="where"):
                read("Maya", where=where)


@pytest.mark.parametrize("embedder", ["none", "local"])
def test_the_filter_comes_before_the_ranking_and_the_limit(embedder, monkeypatch):
    monkeypatch.setattr(messages, "RANK_ALL_BELOW", 0)
    monkeypatch.setattr(messages, "SEEDS", 3)
    loud = [said(f"l{n}", "2024-01-01", "The job queue.", repo="search") for n in range(40)]
    quiet = [
        said(f"q{n}", f"2024-02-0{n + 1}", "A queue formed at the bakery again.", repo="billing")
        for n in range(3)
    ]
    with Memory("memory://", embedder=embedder) as memory:
        memory.add([one | {"session": "s"} for one in loud + quiet], wait=False)
        memory.reindex()
        where = {"repo": "billing"}
        assert sorted(ids(memory.search("job queue", where=where))) == ["q0", "q1", "q2"]
        assert ids(memory.messages(where=where, limit=1, offset=1)) == ["q1"]


def test_it_picks_facts_by_their_evidence_and_does_not_change_when_they_held(maya):
    for clocks in ({}, {"known_at": "2100-01-01"}, {"recorded_at": "2100-01-01"}):
        assert maya.facts(where=HOME, **clocks) == []
        assert [(f.object, f.status) for f in maya.timeline(where=HOME, **clocks)] == [("Paris", "ended")]
        (job,) = maya.facts("Maya", where=WORK, **clocks)
        assert [one.message_id for one in job.evidence] == ["acme"]
    assert [fact.object for fact in maya.facts(known_at="2022-01-01", where=HOME)] == ["Paris"]


def test_search_context_and_ask_see_nothing_else(maya):
    hits = maya.search("Maya Acme Lisbon Paris peanuts", where=WORK, history=True)
    assert sorted(hit.kind for hit in hits) == ["entity", "entity", "fact", "message"]
    block = maya.context("Where do I live and work?", where=WORK).text
    assert "Acme" in block
    for text in (block, str(hits), maya.ask("Where does Maya live?", where=WORK).text):
        assert [word for word in ("Paris", "Lisbon", "peanuts") if word in text] == []
    assert maya.ask("Where does Maya work?", where=WORK).values == ("Acme",)
    assert "peanuts" in maya.context("Where do I live and work?").text


def test_search_follows_later_writes_and_erasures(maya):
    def facts():
        return sorted(hit.text[:18] for hit in maya.search("Maya", kind="fact", where=WORK))

    assert facts() == ["Maya works at Acme"]
    maya.add([said("home", "2024-07-01", "I live in Lisbon.", **WORK)])
    assert facts() == ["Maya lives in Lisb", "Maya works at Acme"]
    maya.forget(message="acme")
    assert facts() == ["Maya lives in Lisb"]
    assert maya.facts("Maya", "works_at")
