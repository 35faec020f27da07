"""A known id: the same message, a better reading of it, or another one."""

import io
import json

import pytest

from graphmem import InputError
from tests.support.maintenance import held, moment, whole_timeline

pytestmark = pytest.mark.usefixtures("no_embedder")

CHAT = "[2024-03-04 23:30] User: I live in Paris.\n[2024-03-04 23:31] User: I work at Acme.\n"
PHONE = "03/04/24, 10:00 - Ana: I live in Paris.\n03/04/24, 10:01 - Bo: ok\n"
MESSAGE = {"id": "m1", "speaker": "Ana", "session": "s1", "time": "2024-01-01T10:00:00Z", "text": "ok"}
OTHERS = [("text", "no"), ("speaker", "Bo"), ("session", "s2"), ("time", "2024-01-01T10:00:30Z")]


def ingest(memory, text, name="chat.txt", **options):
    return memory.ingest(io.BytesIO(text.encode()), name=name, **options)


def jsonl(memory, *messages, **options):
    return ingest(memory, "\n".join(map(json.dumps, messages)), "chat.jsonl", **options)


def standup(day, reply):
    return f"[{day} 09:00] Ana: The standup starts in five minutes\n[{day} 09:01] Bo: {reply}\n"


def times(memory):
    return [message.time.isoformat(timespec="minutes") for message in memory.messages()]


def test_another_me_moves_the_messages_and_their_facts(memory):
    ingest(memory, CHAT)
    then, before = moment(memory), whole_timeline(memory)
    memory.search("Paris")
    report = ingest(memory, CHAT, me="Maya")
    assert (report.messages_added, report.messages_known, report.messages_corrected) == (0, 2, 2)
    assert [message.speaker for message in memory.messages()] == ["Maya", "Maya"]
    assert (held(memory, "Maya"), memory.timeline("user")) == (["Acme", "Paris"], [])
    assert memory.search("Paris", kind="message")[0].speaker == "Maya"
    assert whole_timeline(memory, recorded_at=then) == before
    assert [ingest(memory, CHAT, **me).messages_corrected for me in ({"me": "Maya"}, {})] == [0, 0]
    assert memory.check() == []


@pytest.mark.parametrize("by", ["id", "date", "name"])
def test_the_users_corrections_follow_and_can_still_be_undone(memory, by):
    ingest(memory, CHAT, me="Ben")
    (job,) = memory.facts("Ben", "works_at")
    named = {"id": (job.id,)}.get(by, ("Ben", "works_at", "Acme"))
    retraction = memory.retract_fact(*named, at=job.valid_from if by == "date" else None)
    memory.add_fact("Ben", "lives_in", "Rome", valid_from="2025-01-01")
    memory.add_fact("Ben", "likes", "figs")
    ingest(memory, CHAT, me="Maya", tz="America/Denver")
    assert [(fact.object, fact.status) for fact in memory.timeline("Maya")] == [
        ("Paris", "ended"),
        ("Acme", "retracted"),
        ("Rome", "open"),
    ]
    assert [fact.object for fact in memory.timeline("Ben")] == ["figs"]
    memory.undo(retraction)
    assert (held(memory, "Maya"), memory.check()) == (["Acme", "Rome"], [])


def test_a_correction_that_other_messages_need_stays_for_them_too(memory):
    ingest(memory, CHAT)
    memory.add([{"text": "I work at Acme.", "time": "2024-05-01"}])
    memory.end_fact("user", "works_at", "Acme", at="2024-06-01")
    ingest(memory, CHAT, me="Maya")
    assert [[f.status for f in memory.timeline(who, "works_at")] for who in ("user", "Maya")] == [
        ["ended"]
    ] * 2


def test_each_option_corrects_its_own_part_and_one_left_out_changes_nothing(memory):
    steps = [
        ({"date_order": "mdy"}, "2024-03-04T10:00+00:00"),
        ({"tz": "+09:00"}, "2024-03-04T10:00+09:00"),
        ({}, "2024-03-04T10:00+09:00"),
        ({"date_order": "dmy"}, "2024-04-03T10:00+09:00"),
        ({"date_order": "ymd"}, "2003-04-24T10:00+09:00"),
        ({"date_order": "dmy", "tz": "UTC"}, "2024-04-03T10:00+00:00"),
    ]
    for options, time in steps:
        ingest(memory, PHONE, **options)
        assert (times(memory)[0], len(times(memory))) == (time, 2)
        assert memory.facts("Ana")[0].valid_from == memory.messages()[0].time


def test_a_forgotten_message_stays_forgotten(memory):
    ingest(memory, PHONE, date_order="ymd")
    memory.forget(message=memory.messages()[0].id)
    report = ingest(memory, PHONE, date_order="dmy", tz="+01:00")
    assert (times(memory), memory.facts()) == (["2024-04-03T10:01+01:00"], [])
    assert "forgotten" in report.warnings[0]


def test_a_time_in_utc_keeps_its_instant_and_takes_the_zone(memory):
    for options in ({}, {"tz": "Asia/Tokyo"}, {}):
        jsonl(memory, MESSAGE, **options)
    assert times(memory) == ["2024-01-01T19:00+09:00"]


def test_an_undated_transcript_moves_only_for_a_given_time(memory):
    for options in ({}, {"time": "2024-05-01"}, {}):
        ingest(memory, "Ana: Hello there\nBo: ok\n", **options)
    assert times(memory) == ["2024-05-01T00:00+00:00"] * 2


@pytest.mark.parametrize("days", [("24/03/23", "23/03/24"), ("2024-03-04", "2024-04-03")])
def test_the_same_words_on_a_mirrored_date_are_another_message(memory, days):
    for chat in [standup(days[0], "Coming"), standup(days[1], "Late today")] * 2:
        ingest(memory, chat, format="plain", date_order="dmy")
    assert len(set(times(memory))) == len(times(memory)) == 4


def test_another_conversation_does_not_redate_a_message_whose_id_it_shares(memory):
    ingest(memory, standup("03/04/2024", "Coming"), date_order="dmy")
    report = ingest(memory, standup("04/03/2024", "Late today"), date_order="dmy")
    assert (report.messages_corrected, "stay as first stored" in report.warnings[0]) == (0, True)


@pytest.mark.parametrize(("field", "value"), OTHERS)
def test_add_refuses_an_id_that_is_another_messages(memory, field, value):
    memory.add([MESSAGE], wait=False)
    with pytest.raises(InputError, match=f"'m1' already belongs to a message with .*other {field}"):
        memory.add([{"text": "fine"}, MESSAGE | {field: value}], wait=False)
    with pytest.raises(InputError, match="'m2' already belongs"):
        memory.add([MESSAGE | {"id": "m2"}, MESSAGE | {"id": "m2", field: value}], wait=False)
    same = [{"id": "m1", "text": "ok"}, MESSAGE | {"time": "2024-01-01T11:00:00+01:00"}]
    assert (memory.add(same, wait=False).messages_known, len(memory.messages())) == (2, 1)


def test_ingest_stores_each_message_that_reuses_an_id_once_and_says_so(memory):
    others = [MESSAGE | {field: value} for field, value in OTHERS] + [
        MESSAGE | {"text": "no", "speaker": "Bo"}
    ]
    jsonl(memory, MESSAGE)
    report = jsonl(memory, *others)
    assert (report.messages_added, "already belong" in report.warnings[0]) == (5, True)
    again = jsonl(memory, *reversed(others), MESSAGE, tz="+02:00")
    assert (again.messages_added, again.messages_corrected, again.warnings) == (0, 6, ())


def test_an_undated_message_with_a_known_id_in_another_conversation_gets_a_warning(memory):
    greeting = {"id": "m1", "speaker": "Ana", "text": "Hello"}
    jsonl(memory, greeting, {"id": "a", "text": "one"}, time="2024")
    assert (
        "stay as first stored" in jsonl(memory, greeting, {"id": "b", "text": "two"}, time="2024").warnings[0]
    )
