"""A file is read rightly, or the report says what it is and that it gave nothing."""

import json

import pytest

from graphmem.errors import InputError

TEXT, TIME = "I moved to Osaka", "2025-03-01T09:12:00Z"
CHAT = "14/03/2024, 10:00 - Ana: I moved.\n"
NOTICES = "14/03/2024, 10:00 - Ana left\n14/03/2024, 10:01 - Bo: <Media omitted>\n"
MESSENGER = {
    "participants": [{"name": "Noor"}],
    "messages": [{"sender_name": "Noor", "timestamp_ms": 1740820320000, "content": TEXT}],
}
FOREIGN = [
    ("Discord", {"guild": {}, "channel": {}, "messages": [{"author": {"name": "Noor"}, "content": TEXT}]}),
    ("Discord", f"{'=' * 62}\nGuild: Trip\nChannel: a\n{'=' * 62}\n\n[3/1/2025 9:12 AM] Noor\n{TEXT}\n"),
    ("Messenger", MESSENGER),
    ("Google Chat", {"messages": [{"creator": {"name": "Noor"}, "created_date": "Saturday", "text": TEXT}]}),
    ("Gemini", [{"header": "Gemini Apps", "title": f"Prompted {TEXT}", "time": TIME, "products": []}]),
    (
        "Skype",
        {"conversations": [{"MessageList": [{"from": "8:n", "originalarrivaltime": TIME, "content": TEXT}]}]},
    ),
    (
        "Teams",
        {"value": [{"createdDateTime": TIME, "from": {}, "body": {"contentType": "html", "content": TEXT}}]},
    ),
    ("Matrix", {"messages": [{"sender": "@n:a", "origin_server_ts": 1, "content": {"body": TEXT}}]}),
    ("Signal", [{"conversationId": "a", "sent_at": 1740820320000, "type": "incoming", "body": TEXT}]),
    ("Gemini CLI", {"sessionId": "a", "projectHash": "b", "messages": [{"type": "user", "content": TEXT}]}),
    ("Kakao", f"Noor 님과 카카오톡 대화\n저장한 날짜 : 2025-03-02 10:00:00\n\n[Noor] [오전 9:12] {TEXT}\n"),
    ("Kakao", f"--------------- Saturday, March 1, 2025 ---------------\n[Noor] [9:12 AM] {TEXT}\n"),
    ("LINE's desktop", f"2025.03.01 Saturday\n09:12 Noor Haddad {TEXT}\n"),
    ("Viber", f"01/03/2025,09:12:00,Noor,+447700900123,{TEXT}\n"),
    ("SMS Backup", f'<?xml version="1.0"?>\n<smses count="1">\n<sms body="{TEXT}"/>\n</smses>\n'),
    ("e-mail", f"From: Noor <noor@example.com>\nTo: maya@example.com\nSubject: News\n\n{TEXT}\n"),
    ("web page", f"<!DOCTYPE html>\n<html>\nNoor: {TEXT}\nBo: Good\n</html>"),
    ("Google Meet", f"00:12:00.000,00:12:03.000\nNoor: {TEXT}\n"),
    ("GoTo", f"Noor (to Everyone): 9:12 AM: {TEXT}\n"),
    ("calendar", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nEND:VEVENT\nEND:VCALENDAR\n"),
    ("PDF", "%PDF-1.4\nTitle: a\n"),
    ("Zstandard", b"\x28\xb5\x2f\xfdabc"),
    (
        "program's log",
        "2025-03-01 09:12:00,120 - app - INFO - db: up\n2025-03-01 09:12:01,300 - app - ERROR - db: down\n",
    ),
    ("downloads", {"data_files": [{"export_url": "https://example.com/1", "category": "conversations"}]}),
    ("Claude.ai project", {"name": "Diary", "prompt_template": "", "docs": [{"content": TEXT}]}),
]


@pytest.mark.parametrize(("name", "content"), FOREIGN, ids=[name for name, _ in FOREIGN])
def test_other_formats_are_refused_by_name(read, name, content):
    with pytest.raises(InputError, match=rf"2025-03-01\.txt: it is .*{name}"):
        read(content, "2025-03-01.txt")


@pytest.mark.parametrize(
    "content",
    [
        f"2025-03-01\n09:12 | Noor | {TEXT}\n09:13 | Bo | Good\n",
        f"2025-03-01\n09:12 Noor {TEXT}\n09:13 Bo good\n09:14 Noor thanks\n09:15 Bo bye\n",
        f"Sender: Noor\nTimestamp: today\nMessage: {TEXT}\n\nSender: Bo\nTimestamp: today\nMessage: Good\n",
        "host: localhost\nport: 8080\nretries: 3\n",
        {"nodes": [{"label": {"text": TEXT}}]},
        json.dumps({"type": "message", "timestamp": TIME, "message": {"author": {"text": TEXT}}}),
    ],
)
def test_no_reader_claims_a_file_that_merely_has_colons_dates_or_text(read, content):
    with pytest.raises(InputError, match="format is unknown"):
        read(content)


def test_a_diary_with_times_and_an_interview_with_an_author_are_read(read):
    diary = "09:00 Gym\n12:30 Lunch with Ana\n15:00 Dentist\n19:00 Cinema\n"
    assert read(diary, "2025-03-01.md").file.format == "notes"
    assert read("Host: Welcome.\nAuthor: Thanks.\n").file.format == "plain"


def test_naming_the_format_overrides_a_refusal(read):
    result = read(MESSENGER, format="messages")
    assert (result.said, result.times) == ([("Noor", TEXT)], ["2025-03-01T09:12:00+00:00"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (NOTICES, r"no message.*whatsapp.*notice: 1, media: 1"),
        ("WEBVTT\n", "nothing in it is in the captions format"),
        ("time,speaker,text\n", "nothing in it is in the csv format"),
        ('{"text": "x", "time": "someday"}\n', r"no message in it could be read.*line 1.*someday"),
    ],
)
def test_a_file_with_no_message_is_an_error_alone_and_a_problem_among_others(
    write, read_source, content, cause
):
    path = write(content, "none.txt")
    with pytest.raises(InputError, match=cause):
        read_source(path)
    result = read_source([path, write(CHAT)])
    assert (len(result.messages), [problem.file for problem in result.report.problems]) == (1, [str(path)])


def test_in_a_folder_a_quiet_day_is_no_problem_but_a_lost_chat_is(write, read_source):
    folder = write(NOTICES, "all/quiet.txt").parent
    with pytest.raises(InputError, match="no message, only: notice, media"):
        read_source(folder)
    write(CHAT, "all/chat.txt")
    assert not read_source(folder).report.problems
    write(MESSENGER, "all/message_1.json")
    assert "Messenger" in read_source(folder).report.problems[0].cause


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (json.dumps({"speaker": "Noor", "text": TEXT, "wann": TIME}), "'wann'"),
        (json.dumps({"speaker": "Noor", "text": TEXT, "deliveredAt": 1740820320}), "'deliveredAt'"),
        (f"Zeit,speaker,text\n2025-03-01 09:12,Noor,{TEXT}\n", "2025-03-01 09:12"),
        (f"Noor: {TEXT} (2025-03-01 09:12)\nBo: Good (2025-03-01 09:13)\n", "2025-03-01 09:12"),
    ],
)
def test_times_that_were_not_read_are_named_even_with_a_date_given(read, content, named):
    (warning,) = read(content, time="2020-01-01").report.warnings
    assert "not read" in warning
    assert named in warning


def test_a_speaker_that_was_not_read_is_named(read):
    assert "'createdBy'" in read({"text": TEXT, "createdBy": "Noor", "time": TIME}).report.warnings[0]


def test_an_id_is_not_taken_for_a_time_that_was_missed(read):
    assert not read({"text": TEXT, "user_id": 1740820320}, time="2020-01-01").report.warnings
