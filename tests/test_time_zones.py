"""A scope's time zone: in messages, in questions, and in the days that are shown."""

import asyncio
import io
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from graphmem import AsyncMemory, InputError, Memory
from graphmem.ingest.extractors.base import Reading
from graphmem.ingest.extractors.local import LocalExtractor
from graphmem.server.mcp import create_server

pytestmark = pytest.mark.usefixtures("no_embedder")

DENVER = "America/Denver"
EVENING = "2024-06-18T03:00:00Z"  # 21:00 on the 17th in Denver


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def say(memory, text, *times, **options):
    return memory.add([{"speaker": "Maya", "text": text, "time": time} for time in times], **options)


@pytest.fixture
def denver():
    with Memory("memory://", scope="maya", tz=DENVER) as memory:
        yield memory


@pytest.mark.parametrize(
    ("tz", "said", "start", "shown"),
    [
        ("UTC", EVENING, "2024-06-17T00:00", "2024-06-17"),
        (DENVER, EVENING, "2024-06-16T06:00", "2024-06-16"),
        (DENVER, "2024-06-17T21:00", "2024-06-16T06:00", "2024-06-16"),
        (DENVER, "2024-06-17", "2024-06-16T06:00", "2024-06-16"),
        (DENVER, "2024-11-04T09:00", "2024-11-03T06:00", "2024-11-03"),  # yesterday began in summer time
        (DENVER, "2024-11-04T09:00-07:00", "2024-11-03T06:00", "2024-11-03"),
        (DENVER, "2024-06-18T12:00+09:00", "2024-06-16T15:00", "2024-06-17"),  # said on a trip
        ("Asia/Shanghai", "2024-06-17T17:30Z", "2024-06-16T16:00", "2024-06-17"),
        ("Pacific/Pago_Pago", EVENING, "2024-06-16T11:00", "2024-06-16"),
        ("Pacific/Kiritimati", EVENING, "2024-06-16T10:00", "2024-06-17"),
        ("America/Santiago", "2024-09-09T12:00", "2024-09-08T04:00", "2024-09-08"),  # it had no midnight
    ],
)
def test_yesterday_is_the_speakers(tz, said, start, shown):
    with Memory("memory://", tz=tz) as memory:
        say(memory, "I moved to Berlin yesterday.", said)
        assert memory.facts("Maya", "lives_in")[0].valid_from == utc(start)
        assert f"(since {shown})" in memory.profile().text


def test_reextract_counts_dates_in_a_zone_that_was_set_later(memory):
    say(memory, "I moved to Berlin yesterday.", EVENING)
    memory.configure(tz=DENVER)
    memory.reextract()
    assert [fact.valid_from for fact in memory.facts("Maya", "lives_in")] == [utc("2024-06-16T06:00")]


def test_an_extractor_gets_local_times_that_compare_rightly_in_the_repeated_hour(denver, monkeypatch):
    seen = []

    def read(_, batch):
        for message, context in batch:
            seen.append([turn.time for turn in (*context.recent, message)])
            yield Reading()

    monkeypatch.setattr(LocalExtractor, "read", read)
    say(denver, "Still up.", "2024-11-03T07:50Z", "2024-11-03T08:10Z")
    first, second = seen[-1]
    assert (first.isoformat(), second.isoformat()) == (
        "2024-11-03T01:50:00-06:00",
        "2024-11-03T01:10:00-07:00",
    )
    assert second - first == timedelta(minutes=20)
    assert second == utc("2024-11-03T08:10")


NIGHT = ["00:40", "01:50", "01:10", "01:30", "02:05"]
NIGHT_IN_UTC = [utc(f"2024-11-03T{time}") for time in ("06:40", "07:50", "08:10", "08:30", "09:05")]


def test_times_without_an_offset_keep_their_order_through_the_repeated_hour(denver):
    say(denver, "Still up.", *(f"2024-11-03T{time}" for time in NIGHT), session="s", wait=False)
    assert [message.time for message in denver.messages(session="s")] == NIGHT_IN_UTC
    say(denver, "Me too.", datetime(2024, 11, 3, 1, 30, fold=1), session="t", wait=False)
    assert denver.messages(session="t")[0].time == utc("2024-11-03T08:30")


@pytest.mark.parametrize("times", [[f"2024-11-03 {time}" for time in NIGHT], NIGHT_IN_UTC])
def test_a_file_is_read_in_the_scopes_zone_through_the_repeated_hour(denver, times):
    lines = "".join(f'{{"speaker": "Maya", "text": "Still up.", "time": "{time}"}}\n' for time in times)
    (file,) = denver.ingest(io.BytesIO(lines.encode()), name="chat.jsonl").files
    assert (file.messages, [message.time for message in denver.messages()]) == (5, NIGHT_IN_UTC)


def test_a_time_of_day_in_an_argument_is_local_and_a_bare_date_stays_utc(denver):
    (paris,) = denver.add_fact("Maya", "lives_in", "Paris", valid_from="2018-01-01").added
    (oslo,) = denver.add_fact("Maya", "lives_in", "Oslo", valid_from=datetime(2024, 6, 17, 21)).added
    assert (paris.valid_from, oslo.valid_from) == (utc("2018-01-01"), utc("2024-06-18T03:00"))
    assert denver.facts(at="2024-06-17T20:59")[0].object == "Paris"
    assert denver.facts(at="2024-06-17T21:00")[0].object == "Oslo"
    assert [fact.object for fact in denver.facts(during=("2024-06-17T21:00", None))] == ["Oslo"]
    assert "(2018-01-01 until 2024-06-17)" in denver.search("Paris", kind="fact", history=True)[0].text


def test_a_date_in_a_question_is_the_askers_day(denver):
    denver.add_fact("Maya", "lives_in", "Paris", valid_from="2018-01-01")
    denver.add_fact("Maya", "lives_in", "Oslo", valid_from=EVENING)
    answer = denver.ask("Where did Maya live on 17 June 2024?")
    assert answer.values == ("Paris", "Oslo")
    assert (answer.understood.start, answer.understood.end) == (utc("2024-06-17T06"), utc("2024-06-18T06"))
    assert denver.ask("Where did Maya live on 18 June 2024?").values == ("Oslo",)
    assert denver.ask("Where did Maya live yesterday?", now=EVENING).values == ("Paris",)
    assert denver.ask("Where did Maya live in January 2024?", now=EVENING).understood.start.hour == 7
    assert denver.ask("When did Maya move to Oslo?").values == ("2024-06-17",)


@pytest.mark.parametrize("tz", ["UTC", DENVER, "Asia/Shanghai", "Pacific/Pago_Pago", "Pacific/Kiritimati"])
def test_a_bare_date_is_asked_about_and_shown_as_that_date_in_any_zone(tz):
    with Memory("memory://", tz=tz) as memory:
        memory.add_fact("Maya", "lives_in", "Paris", valid_from="2018-01-01")
        memory.add_fact("Maya", "lives_in", "Oslo", valid_from="2024-03-01")
        assert memory.ask("Where did Maya live on 29 February 2024?").values == ("Paris",)
        assert memory.ask("Where did Maya live on 1 March 2024?").values == ("Oslo",)
        assert memory.ask("When did Maya move to Oslo?").values == ("2024-03-01",)
        assert "Began 2024-03-01" in memory.ask("What changed in March 2024?").text


def test_every_text_shows_the_local_day(cli):
    assert "Time zone: America/Denver" in cli("configure", "--tz", "america/denver").stdout
    with Memory() as memory:
        say(memory, "I live in Paris.", EVENING)
        server = create_server(memory, speaker="Maya")
        calls = {"timeline": {"subject": "Maya"}, "ask": {"question": "Where does Maya live?"}}
        texts = [str(asyncio.run(server.call_tool(*call))) for call in calls.items()]
    commands = [
        "facts",
        "timeline",
        "messages",
        "changes",
        "profile",
        "digest",
        "search Paris",
        "context Paris",
    ]
    commands += ["why Maya lives_in", "ask Where does Maya live?", "ask Who mentioned Paris?"]
    commands += ["export --format markdown", "forget --everything --dry-run"]
    for text in [*texts, *(cli(*command.split()).stdout for command in commands)]:
        assert ("2024-06-17" in text, "2024-06-18" in text) == (True, False), text


@pytest.mark.parametrize("tz", ["UTC", DENVER, "Asia/Shanghai"])
def test_a_periods_last_day_is_the_same_everywhere(cli, tz):
    with Memory(tz=tz) as memory:
        memory.add_fact("Maya", "works_at", "Acme", valid_from="2020-01-01", valid_to="2024-06-01")
    commands = ["timeline", "why Maya works_at", "changes 2024-01-01", "search Acme --history"]
    commands += ["ask When did Maya work at Acme?", "ask What changed in 2024?", "export --format markdown"]
    for text in (cli(*command.split()).stdout for command in commands):
        assert ("2024-05-31" in text, "2024-06-01" in text) == (True, False), text
    assert "until 2024-05-31" in cli("ask", "Where did Maya work until 31 May 2024?").stdout.splitlines()[-1]


def test_a_message_from_the_future_gets_a_warning_that_names_the_cause(memory):
    in_tokyo = datetime.now(ZoneInfo("Asia/Tokyo")).replace(tzinfo=None)
    (warning,) = say(memory, "Hello.", in_tokyo, in_tokyo, wait=False).warnings
    assert "dated in the future" in warning
    assert "without an offset, such as datetime.now(), is read in UTC" in warning
    (warning,) = say(memory, "Hello.", in_tokyo + timedelta(days=40), wait=False).warnings
    assert "the order of its day and month" in warning
    assert say(memory, "Hello.", datetime.now(UTC) + timedelta(minutes=1), None, wait=False).warnings == ()
    memory.configure(tz="Asia/Tokyo")
    assert say(memory, "Hello.", in_tokyo, wait=False).warnings == ()


@pytest.mark.parametrize(
    ("tz", "name"),
    [(ZoneInfo(DENVER), DENVER), ("-7", "UTC-07:00"), (timezone(timedelta(hours=2), "CEST"), "UTC+02:00")],
)
def test_a_zone_is_a_name_an_offset_or_an_object(tz, name):
    assert asyncio.run(AsyncMemory("memory://", tz=tz).settings()).tz == name


@pytest.mark.parametrize("tz", ["Mars/Olympus", "", "America", "../UTC", "localtime", 7])
def test_what_is_no_zone_is_refused(tz):
    with pytest.raises(InputError, match="is not a time zone"):
        Memory("memory://", tz=tz)
