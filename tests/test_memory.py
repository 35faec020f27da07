"""`Memory`, on every store."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from graphmem import InputError, LimitError, Memory, NotFoundError, StoreError


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def objects(facts):
    return [fact.object for fact in facts]


def said(text, time, **fields):
    return {"speaker": "Maya", "text": text, "time": time, **fields}


def test_a_conversation_becomes_a_timeline_with_its_quotes(memory):
    memory.add([said("I live in Paris.", "2024-01-05T09:00:00Z", id="m1")])
    report = memory.add([said("Hello! I moved to Lisbon last week.", "2024-06-17T09:00:00Z", id="m2")])
    assert (report.messages_added, objects(report.ended)) == (1, ["Paris"])
    assert "Lisbon" in objects(report.added)
    assert objects(memory.facts("maya", "lives_in", at="2024-03-01")) == ["Paris"]
    assert objects(memory.facts("MAYA", "lives_in")) == ["Lisbon"]
    why = memory.why(memory.timeline("Maya", "lives_in")[0])
    assert [(e.message_id, "live in Paris" in e.quote) for e in why.evidence] == [("m1", True)]
    assert (why.rule, why.ended_by.message_id) == ("superseded", "m2")
    assert "moved to Lisbon" in why.ended_by.quote


def test_the_three_clocks(memory):
    memory.add_fact("Maya", "lives_in", "Paris", valid_from="2018-01-01", said_at="2023-01-01")
    stored = memory.add_fact("Maya", "lives_in", "Berlin", valid_from="2022-01-01", said_at="2023-02-01")
    before = stored.added[0].recorded_from
    memory.add_fact("Maya", "lives_in", "Rome", valid_from="2020-01-01", said_at="2023-03-01")
    assert objects(memory.facts("Maya", at="2021-01-01")) == ["Rome"]
    assert objects(memory.facts("Maya", at="2021-01-01", known_at="2023-02-15")) == ["Paris"]
    assert objects(memory.facts("Maya", known_at="2023-01-15")) == ["Paris"]
    assert objects(memory.facts("Maya", at="2021-01-01", recorded_at=before)) == ["Paris"]
    assert objects(memory.facts("Maya", at="2021-01-01", known_at="2024-01-01", recorded_at=before)) == [
        "Paris"
    ]
    assert memory.timeline("Maya", recorded_at=before)[0].valid_to == day("2022-01-01")
    assert memory.timeline("Maya", recorded_at="2020-01-01") == []
    assert objects(memory.timeline("Maya", at="2020-06-01")) == ["Paris", "Rome"]


def test_periods_are_half_open(memory):
    memory.add_fact("Maya", "works_at", "Acme", valid_from=date(2021, 3, 1), valid_to=datetime(2022, 3, 1))
    assert [bool(memory.facts(at=at)) for at in ("2021-02-28", "2021-03-01", "2022-03-01")] == [
        False,
        True,
        False,
    ]
    periods = [(None, "2021-03-01"), ("2020-01-01", "2021-03-02"), ("2022-03-01", None)]
    assert [bool(memory.facts(during=during)) for during in periods] == [False, True, False]


def test_any_part_of_a_fact_filters_and_symmetric_ones_turn_round(memory):
    memory.add_fact("Maya", "works_at", "Acme Inc.")
    memory.add_fact("Bo", "works at", "acme")
    memory.add_fact("Bo", "partner_of", "Maya")
    memory.add_fact("Acme", "price", value=49)
    for clock in ({}, {"known_at": "2100-01-01"}):
        assert sorted(fact.subject for fact in memory.facts(object="ACME", **clock)) == ["Bo", "Maya"]
        assert len(memory.facts(relation="works_at", **clock)) == 2
        assert len(memory.facts(relation="partner_of", **clock)) == 1
        assert objects(memory.facts("Maya", "partner_of", **clock)) == ["Bo"]
        assert objects(memory.facts("Bo", "partner_of", "Maya", **clock)) == ["Maya"]
        assert [(f.subject, f.object_id) for f in memory.facts(object="49", **clock)] == [("Acme Inc.", None)]
        assert memory.facts("Nobody", **clock) == memory.facts(object="Nothing", **clock) == []
    assert memory.facts(memory.facts("Maya")[0].subject_id) == memory.facts("Maya")


def test_restating_adds_evidence_and_no_row_and_an_end_keeps_the_id(memory):
    first = memory.add_fact("Maya", "works_at", "Acme", valid_from="2021-03-01").added[0]
    assert memory.add_fact("Maya", "works_at", "Acme").facts_added == 0
    (again,) = memory.facts("Maya")
    assert (again.recorded_from, len(again.evidence)) == (first.recorded_from, 2)
    assert len(memory.facts("Maya", recorded_at=first.recorded_from)[0].evidence) == 1
    (ended,) = memory.end_fact("Maya", "works_at", "Acme", at="2024-05-31").ended
    assert (ended.id, ended.valid_to, ended.status) == (first.id, day("2024-05-31"), "ended")
    assert memory.facts("Maya") == []


def test_an_undated_fact_can_be_ended_in_the_past(memory):
    memory.add_fact("Maya", "works_at", "Acme")
    report = memory.end_fact("Maya", "works_at", "Acme", at="2024-05-31")
    assert (objects(report.ended), report.warnings, memory.facts("Maya")) == (["Acme"], (), [])
    assert [(fact.status, fact.valid_to) for fact in memory.timeline("Maya")] == [
        ("past_undated", day("2024-05-31"))
    ]


def test_a_retracted_fact_stays_on_the_timeline_and_revives_what_it_displaced(memory):
    memory.add_fact("the project", "orm", value="Diesel", valid_from="2023-01-01")
    memory.add_fact("project", "orm", value="SQLx", valid_from="2024-01-01")
    (retracted,) = memory.retract_fact("project", "orm", "sqlx").ended
    assert objects(memory.facts("project")) == ["Diesel"]
    assert (retracted.status, memory.why(retracted.id).rule) == ("retracted", "retracted")
    assert memory.retract_fact("project", "orm", value="Prisma").warnings


def test_a_message_is_known_by_its_id_or_else_by_what_was_said_when(memory):
    twice = [said("ok", "2024-01-01T10:00:00Z")] * 2
    assert memory.add(twice, session="s").messages_added == 2
    assert memory.add([*twice, twice[0]], session="s").messages_known == 2
    assert [memory.add([{"content": "ok"}]).messages_added for _ in range(2)] == [1, 1]
    memory.add([{"id": "m1", "text": "one"}])
    with pytest.raises(InputError, match="'m1' already belongs"):
        memory.add([{"text": "new"}, {"id": "m1", "text": "two"}])
    assert len(memory.messages()) == 6


def test_messages_are_verbatim_ordered_and_paged(memory):
    texts = [f"  line {number}\n" for number in range(6)]
    memory.add(
        [said(text, "2024-01-02T08:00:00+08:00", id=f"z{9 - n}") for n, text in enumerate(texts)], session="a"
    )
    memory.add([{"role": "assistant", "text": "earlier", "time": "2024-01-01"}], session="b")
    assert [message.text for message in memory.messages()] == ["earlier", *texts]
    assert [message.text for message in memory.messages(limit=2, offset=2)] == texts[1:3]
    assert memory.messages(session="a")[0].time.utcoffset() == timedelta(hours=8)
    assert len(memory.messages(speaker="maya", since="2024-01-02")) == 6
    assert [message.id for message in memory.conversation("z8", around=2)] == ["z9", "z8", "z7", "z6"]


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda m: m.facts(at="last Tuesday"), InputError, "at: 'last Tuesday' is not a date"),
        (
            lambda m: m.add([said("fine", "2024-01-01"), said("hi", "2024-13-01")]),
            InputError,
            "message 2: time",
        ),
        (lambda m: m.add([{"speaker": "Maya"}]), InputError, "needs `text`"),
        (lambda m: m.add([{"text": "x" * 1_000_001}]), LimitError, "limit is 1,000,000"),
        (
            lambda m: m.add_fact("A", "r", "B", valid_from="2022-01-01", valid_to="2021-01-01"),
            InputError,
            "must end",
        ),
        (lambda m: m.end_fact("Maya", "works_at", "Acme", at="2020-01-01"), InputError, "must end after"),
        (lambda m: m.add_fact("Maya", "likes"), InputError, "either an object"),
        (lambda m: m.add_fact("Zed", "likes", "zed"), InputError, "same entity"),
        (lambda m: m.add_fact(" ", "likes", "figs"), InputError, "subject is empty"),
        (lambda m: m.why("f00"), NotFoundError, "no fact"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(memory, call, error, cause):
    memory.add_fact("Maya", "works_at", "Acme", valid_from="2021-01-01")
    before = memory._read(lambda reader: reader.head())
    with pytest.raises(error, match=cause):
        call(memory)
    assert memory._read(lambda reader: reader.head()) == before


def test_concurrent_writers_make_one_unbroken_timeline(memory):
    def move(year):
        memory.add_fact("Maya", "lives_in", f"Town {year}", valid_from=f"{year}-01-01")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(move, range(2000, 2018)))
    ends = [fact.valid_to and fact.valid_to.year for fact in memory.timeline("Maya")]
    assert ends == [*range(2001, 2018), None]


def test_scopes_share_a_store_and_nothing_else(memory):
    memory.add_fact("Maya", "likes", "figs")
    with memory.in_scope(memory.scope + "-2") as other:
        assert other.facts() == []
    assert memory.scope in memory.scopes()


def test_the_users_ontology_adds_relations(tmp_path):
    file = tmp_path / "ontology.toml"
    file.write_text('entity_types = ["team"]\n[relations.plays_for]\none = true\nobject = "team"\n')
    with Memory("memory://", ontology=file) as memory:
        memory.add_fact("Maya", "plays_for", "Rovers", valid_from="2020-01-01")
        memory.add_fact("Maya", "plays_for", "United", valid_from="2022-01-01")
        assert objects(memory.facts("Maya")) == ["United"]
    file.write_text("[relations.plays_for]\nsingle = true\n")
    with pytest.raises(InputError, match=r"relation plays_for: .*`single`"):
        Memory("memory://", ontology=file)


@pytest.mark.parametrize("start", [None, "2020-01-01"])
def test_stating_an_undated_fact_again_with_an_end_ends_it(memory, start):
    memory.add_fact("Maya", "works_at", "Acme")
    memory.add_fact("Maya", "works_at", "Acme", valid_from=start, valid_to="2024-01-01")
    assert memory.facts("Maya") == []


def test_filling_in_an_earlier_stay_leaves_the_present_one(memory):
    memory.add_fact("Maya", "lives_in", "Paris")
    memory.add_fact("Maya", "lives_in", "Berlin", valid_from="2012-01-01")
    memory.add_fact("Maya", "lives_in", "Paris", valid_from="2010-01-01", valid_to="2012-01-01")
    assert [fact.object for fact in memory.facts("Maya")] == ["Paris"]


@pytest.mark.parametrize("relation", ["works_at", "customer_of", "friend_of"])
def test_an_end_with_no_object_ends_the_one_value(memory, relation):
    memory.add_fact("Maya", relation, "Acme")
    assert memory.end_fact("Maya", relation, at="2024-05-31").warnings == ()
    assert memory.facts("Maya") == []


def test_ending_or_retracting_what_is_unknown_writes_nothing(memory):
    memory.add_fact("Maya", "works_at", "Acme")
    for report in (memory.end_fact("Maya", "works_at", "Acmee"), memory.retract_fact("Mya", "likes", "tea")):
        assert "nothing was ended" in report.warnings[0]
    assert sorted(entity.name for entity in memory.entities()) == ["Acme", "Maya"]


def test_a_year_or_a_month_is_a_date(memory):
    memory.add_fact("Maya", "works_at", "Acme", valid_from="2021-03", valid_to="2022")
    (fact,) = memory.facts("Maya", at="2022-12")
    assert (str(fact.valid_from.date()), fact.valid_from_precision) == ("2021-03-01", "month")
    assert (str(fact.valid_to.date()), fact.valid_to_precision) == ("2023-01-01", "year")


def test_likely_slips_are_pointed_out(memory):
    assert "did you mean works_at?" in memory.add_fact("Maya", "work_at", "Acme").warnings[0]
    assert memory.add_fact("Maya", "mentors", "Bo").warnings == ()
    with pytest.raises(InputError, match="call it `time`"):
        memory.add([{"text": "I like golf.", "timestamp": "2020-01-01"}])


def test_without_connect_a_broken_store_opens_and_ping_reports_it(tmp_path):
    (path := tmp_path / "broken.db").write_text("not a database " * 100)
    with Memory(path, connect=False) as memory:
        assert (memory.info().url, memory.info().llm) == (str(path), None)
        with pytest.raises(StoreError):
            memory.ping()
