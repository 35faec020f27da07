"""Captions, meeting transcripts, tables, plain text and notes."""

import pytest

DAY = "2024-03-14"


def test_teams_voices_are_merged_into_turns(read):
    result = read(
        "WEBVTT\n\nNOTE Recorded 2024-03-14 15:00\n\n"
        "0f8fad5b-d9cb-469f-a165-70867728950e/1-0\n00:01.000 --> 00:02.000\n<v Silva, Ana>I moved\nto</v>\n\n"
        "NOTE a remark\n\nintro\n00:02.000 --> 00:03.000 align:start\n"
        "<v Silva, Ana>R&amp;D.<v.loud Bo>Plan: none\n"
    )
    assert result.said == [("Silva, Ana", "I moved to R&D."), ("Bo", "Plan: none")]
    assert result.times == [f"{DAY}T15:00:01+00:00", f"{DAY}T15:00:02+00:00"]


def test_zoom_names_and_a_broken_cue(read):
    result = read(
        "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\nana silva (she/her): Hi: all\n"
        "2\n00:00:0x.000 --> 00:00:03.000\nBo: lost\n\n3\n00:00:03.000 --> 00:00:04.000\nBo: 42\n\n"
        "4\n00:00:05.000 --> 00:00:06.000\nBo: [Music]\n",
        "GMT20240314-230000_Recording.transcript.vtt",
        tz="Asia/Tokyo",
    )
    assert result.said == [("ana silva (she/her)", "Hi: all"), ("Bo", "42")]
    assert result.times[0] == "2024-03-15T08:00:01+09:00"
    assert [problem.line for problem in result.report.problems] == [7]


def test_subtitles_without_names_are_not_the_users_words(read):
    result = read(
        "1\n00:00:01,000 --> 00:00:02,000\n10:30 Meeting: <i>budget</i>\n\n"
        "2\n00:00:02,000 --> 00:00:03,000\nSo here is the thing: no.\n",
        me="Maya",
    )
    assert result.said == [
        ("Unknown speaker", "10:30 Meeting: budget"),
        ("Unknown speaker", "So here is the thing: no."),
    ]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("0:0:3.0 --> 0:0:4.5\nAna Silva\nI moved.\n\n0:1:15.0 --> 0:1:16.0\nBo\nGood.\n", "00:01:15"),
        ("Ana Silva  0:03\nI moved.\n\nBo  75:10\nGood.\n", "01:15:10"),
        ("[Ana Silva] 14:00:03\nI moved.\n\n[Bo] 14:01:15\nGood.\n", "14:01:15"),
        ("14:00:03 From Ana Silva to Everyone:\n\tI moved.\n14:01:15\t From  Bo : Good.\n", "14:01:15"),
        ("00:00:03\tAna Silva:\tI moved.\n00:01:15\tBo:\tGood.\n", "00:01:15"),
        ("[00:03] Ana Silva: I moved.\n[01:15] Bo: Good.\n", "00:01:15"),
        ("**Ana Silva** (2:00 PM): I moved.\n\n**Bo** (2:01 PM): Good.\n", "14:01:00"),
        ("00:00:00\nAna Silva: I moved.\n00:05:00\nBo: Good.\n", "00:05:00"),
        ("- **Ana Silva:** I moved.\n- **Bo:** Good.\n", "00:00:00"),
        (f"Ana Silva, [{DAY} 14:00]\nI moved.\n\nBo, [{DAY} 14:01]\nGood.\n", "14:01:00"),
        (f"Ana Silva — {DAY} 14:00\nI moved.\nBo — {DAY} 14:01\nGood.\n", "14:01:00"),
        ("Ana Silva:\nI moved.\n\nBo:\nGood.\n", "00:00:00"),
        (f"[{DAY} 14:00] Ana Silva: I moved.\n[{DAY} 14:01] Bo: Good.\n", "14:01:00"),
        (f"{DAY}T14:00:00Z Ana Silva: I moved.\n{DAY}T14:01:00Z Bo: Good.\n", "14:01:00"),
        (f"Ana Silva ({DAY} 14:00:00):I moved.\nBo ({DAY} 14:01:00):Good.\n", "14:01:00"),
    ],
)
def test_layouts_of_a_call(read, text, last):
    result = read(text, f"{DAY}/call.txt")
    assert result.said == [("Ana Silva", "I moved."), ("Bo", "Good.")]
    assert result.times[1] == f"{DAY}T{last}+00:00"


def test_plain_headers_headings_and_colons_in_speech(read):
    result = read(
        "# Weekly sync\nDate: March 14, 2024\nAttendees: Ana, Bo\n\n"
        "Ana: Two things.\nNote: the first is late.\nHere is the second: none\nhttps://example.com\n"
        "Bo: Fine\n\n## Friday 15 March 2024\n\n[23:59] Ana: Night\n[00:01] Bo: Morning\n小林：我也在\n"
    )
    assert [speaker for speaker, _ in result.said] == ["Ana", "Bo", "Ana", "Bo", "小林"]
    assert result.said[0][1].count("\n") == 3
    assert [time[5:16] for time in result.times[1:4]] == ["03-14T00:00", "03-15T23:59", "03-16T00:01"]


@pytest.mark.parametrize(
    ("user", "model"), [("User:", "Assistant:"), ("## You", "## Claude"), ("You said:", "ChatGPT said:")]
)
def test_labels_inside_a_models_reply_are_not_speakers(read, user, model):
    reply = "## Options\nPostgres: solid\n```\nname: x\n```"
    result = read(f"{user}\nWhich one?\n\n{model}\n{reply}\n\n{user}\nThanks\n", me="Maya")
    assert [(m.role, m.text) for m in result.messages] == [
        ("user", "Which one?"),
        ("assistant", reply),
        ("user", "Thanks"),
    ]
    assert result.messages[0].speaker == "Maya"


def test_notes_are_the_users_words_on_their_day(read):
    text = (
        "---\ntags: life\n---\n# Thursday\n\nMoved to Lisbon.\n"
        "It rained.\n\n- Lunch: pizza\n- Gym\n```\nls\n```\n"
    )
    result = read(text, f"{DAY}.md", me="Maya", time="2020-01-01")
    assert result.said == [
        ("Maya", "Moved to Lisbon.\nIt rained."),
        ("Maya", "Lunch: pizza"),
        ("Maya", "Gym"),
    ]
    assert set(result.times) == {f"{DAY}T00:00:00+00:00"}


def test_a_journal_takes_its_dates_from_headings(read):
    result = read("## 2024-03-14\nMoved.\n\n2024年3月15日\n买了猫。\n2024-03-16: Rested.\n", "journal.md")
    assert [(m.time.day, m.text) for m in result.messages] == [
        (14, "Moved."),
        (15, "买了猫。"),
        (16, "Rested."),
    ]


@pytest.mark.parametrize(
    "table",
    [
        f'time,speaker,text\n{DAY} 21:05,Ana,"Hi, all"\n',
        "sep=;\r\nChat report;;\r\n;;\r\nSent At ;FROM;Message;\r\n"
        "\r\n14.03.2024 21:05;Ana;Hi, all;\r\n;;\r\n",
        "Message\tDate\tTime\tAuthor\nHi, all\t3/14/2024\t9:05 PM\tAna\n",
        "Date,Time,Name,Text\n14 Mar 2024,21:05,Ana,Hi, all\n",
        '发送时间,发言人,消息内容\n2024年3月14日 21:05,Ana,"Hi, all"\n',
        'timestamp, sender, content\n1710450300000, Ana, "Hi, all"\n',
        'timestamp,sender,content\n45365.878472222,Ana,"Hi, all"\n',
        f"| Time | Speaker | Text |\n|---|---|---|\n| {DAY} 21:05 | Ana | Hi, all |\n",
    ],
)
def test_tables_as_people_save_them(read, table):
    result = read(table)
    assert result.said == [("Ana", "Hi, all")]
    assert result.times == [f"{DAY}T21:05:00+00:00"]
    assert not result.report.problems


def test_a_broken_row_costs_only_itself(read):
    result = read(
        f'speaker,text,time\nAna,"never closed, sorry,{DAY}\nBo,"two\nlines",{DAY}\n'
        f"Cy,hi,someday\nDi,a,b,{DAY}\nEd,bye,{DAY}\n"
    )
    assert result.said == [("Bo", "two\nlines"), ("Ed", "bye")]
    assert [problem.line for problem in result.report.problems] == [2, 5, 6]


def test_each_call_in_one_file_has_its_own_date(read):
    result = read(
        "Date: 2024-03-14 10:00-11:00\n[00:05] Ana: One\n"
        "[00:09] Bo joined\n\nDate: 2024-04-02\n[00:05] Ana: Two\n"
    )
    assert result.said == [("Ana", "One"), ("Ana", "Two")]
    assert result.times == [f"{DAY}T10:00:05+00:00", "2024-04-02T00:00:05+00:00"]
    assert any("header" in text for text in result.file.assumptions)


def test_clocks_under_date_rules(read):
    result = read(
        "————— 2024-03-14 —————\n\n小林  21:05\n在吗\n\n————— 2024-03-15 —————\n\n阿杰  08:00\n在\n"
    )
    assert result.times == [f"{DAY}T21:05:00+00:00", "2024-03-15T08:00:00+00:00"]


def test_a_notice_in_an_irc_log_is_not_part_of_the_turn_above(read):
    result = read("09:12 <ana> I moved\n09:13 -!- bo has joined\n09:14 <bo> Good\n")
    assert result.said == [("ana", "I moved"), ("bo", "Good")]


def test_hasty_typing(read):
    assert read("ana:hi\nbo li:20 people came\n").said == [("ana", "hi"), ("bo li", "20 people came")]


def test_a_diary_with_labels_is_not_a_dialogue(read):
    assert read("Work: shipped it\nGym: legs\n\nFelt good.\n", f"{DAY}.md").file.format == "notes"


def test_a_tables_bare_clock_may_count_from_the_start(read):
    result = read("time,speaker,text\n00:15,Ana,hi\n75:10,Bo,bye\n", f"{DAY}.csv")
    assert result.times == [f"{DAY}T00:00:15+00:00", f"{DAY}T01:15:10+00:00"]


def test_a_log_of_one_speaker_with_long_turns_is_a_transcript(read):
    result = read("[2024-03-04 09:00] Ana: one\ntwo\n[2024-03-04 09:05] Ana: three\nfour\nfive\n")
    assert result.said == [("Ana", "one\ntwo"), ("Ana", "three\nfour\nfive")]


@pytest.mark.parametrize("date", ["March 14, 2024, 4:00PM", "3/14/2024, 4:00 PM", "14 March 2024, 04:00pm"])
def test_the_date_in_a_teams_header_is_no_speaker(read, date):
    result = read(
        f"Sync-20240314_160041-Meeting Recording\n{date}\n31m 6s\n\nAna Silva started transcription\n\n"
        "Ana Silva   1:05\nI moved.\n\nBo   12:10\nGood.\nAna Silva stopped transcription\n"
    )
    assert result.said == [("Ana Silva", "I moved."), ("Bo", "Good.")]
    assert result.times == [f"{DAY}T16:01:05+00:00", f"{DAY}T16:12:10+00:00"]
    assert not result.report.warnings


def test_after_a_stray_quote_a_later_cell_may_still_span_lines(read):
    result = read('speaker,text,time\nAna,"open,a,b\nBo,one,\nCy,"two\nlines",\n')
    assert result.said == [("Bo", "one"), ("Cy", "two\nlines")]
