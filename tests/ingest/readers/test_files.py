"""Encodings, folders, zips, streams, outside dates and bad input."""

import io
import json
import os
import zipfile

import pytest

from graphmem.errors import InputError, LimitError
from graphmem.ingest.readers import Reader, Turn, limits, register_reader, registry

CHAT = "Ana: I moved.\nBo: Good.\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("我搬到成都了", "gbk"),
        ("好的", "gbk"),
        ("我搬到成都了", "utf-16"),
        ("Zoë", "utf-16-le"),
        ("Zoë", "utf-16-be"),
        ("Zoë", "utf-32"),
        ("Zoë", "utf-8-sig"),
        ("Zoë’s café — a informação", "cp1252"),
        ("Grüße", "cp1252"),
        ("Я переехала в Казань на прошлой неделе", "cp1251"),
        ("我上週搬到臺北了，覺得這裡很不錯", "big5"),
        ("先週、東京に引っ越しました", "cp932"),
        ("지난주에 서울로 이사했어요", "cp949"),
    ],
)
def test_encodings(read, text, encoding):
    assert read(f"Ana: {text}\rBo: ok\r".encode(encoding)).said == [("Ana", text), ("Bo", "ok")]


def test_the_first_accent_may_come_late(read):
    assert (
        read(("Ana: " + "x" * 900_000 + "\n").encode() * 2 + "Bo: café".encode("cp1252")).said[2][1] == "café"
    )


def test_one_bad_byte_does_not_garble_the_rest(read):
    result = read("Ana: 我搬到成都了\nBo: ".encode() + b"ok\xff\n")
    assert result.said[0][1] == "我搬到成都了"
    assert result.report.problems[0].line == 2


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("call_20240314_1530.txt", "2024-03-14T15:30"),
        ("2024-03-14 15.30.00 Standup 123456789/saved.txt", "2024-03-14T15:30"),
        ("2024/03/14/call.txt", "2024-03-14T00:00"),
        ("2023-01-01/Sync March 14, 2024.txt", "2024-03-14T00:00"),
        ("14.03.2024.txt", "2024-03-14T00:00"),
        ("会议2024年3月14日.txt", "2024-03-14T00:00"),
        ("20240314-0000-4000-8000-123456789012.txt", "2020-01-01T00:00"),
        ("call 20249999.txt", "2020-01-01T00:00"),
    ],
)
def test_a_date_from_the_path_comes_before_the_option(read, name, expected):
    result = read(CHAT, name, time="2020-01-01", tz="Europe/Berlin")
    assert result.times[0] == f"{expected}:00+01:00"
    assert any(expected[:10] in text for text in result.file.assumptions)


def test_with_no_date_anywhere_the_files_age_is_used_aloud(write, read_source):
    path = write(CHAT)
    os.utime(path, (1710000000, 1710000000))
    result = read_source(path)
    assert result.times[0] == "2024-03-09T16:00:00+00:00"
    assert "--time" in result.report.warnings[0]


def test_a_zip_from_a_stream_with_what_exports_leave_in_it(read_source):
    inner = zipped({"2024-03-14.txt": CHAT})
    files = {
        "a/in.zip": inner,
        "a/x.jpg": b"\xff\xd8",
        "__MACOSX/._x.txt": b"\0" * 99,
        "README.md": "Some prose.",
    }
    result = read_source(io.BytesIO(zipped(files)), name="up.zip")
    assert len(result.messages) == 2
    assert [(file.file, file.format) for file in result.report.files] == [
        ("up.zip/README.md", None),
        ("up.zip/a/in.zip/2024-03-14.txt", "plain"),
    ]
    assert not result.report.problems


def test_one_unreadable_path_among_several_is_a_problem(write, read_source):
    result = read_source([write(b"PK\x03\x04cut", "a.zip"), write(CHAT)])
    assert len(result.messages) == 2
    assert "a.zip" in str(result.report.problems[0])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Just some prose.\nNothing more.", {}, "unknown.*chatgpt.*whatsapp"),
        ('{"name": "package"}', {}, "unknown"),
        (bytes(range(256)), {}, "not text"),
        ("", {}, "empty"),
        ("Ana,hi\nBo,ho\n", {"name": "a.csv"}, "column of text"),
        (zipped({"[Content_Types].xml": ""}), {}, "Office"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.txt": CHAT})})}), {}, "nested"),
        (CHAT, {"format": "irc"}, "known ones are.*slack"),
        (CHAT, {"format": "whatsapp"}, "whatsapp format"),
        (CHAT, {"tz": "Mars/Olympus"}, "not a time zone"),
        (CHAT, {"time": "soon"}, "not a date"),
        (CHAT, {"date_order": "dym"}, "dmy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_missing_path_stops_everything_first(write, read_source):
    with pytest.raises(InputError, match="no such file"):
        read_source([write(CHAT), "missing.txt"])


def test_a_zip_past_the_limit_is_not_unpacked(read, monkeypatch):
    monkeypatch.setattr(limits, "ZIP_RATIO_FROM_BYTES", 1000)
    with pytest.raises(LimitError, match="times its size"):
        read(zipped({"a.txt": "a" * 2_000_000}))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10)
    with pytest.raises(LimitError, match="10 bytes"):
        read(zipped({"a.txt": CHAT}))


@pytest.mark.parametrize(
    "broken",
    [
        '{"text": "cut',
        '{"text": ',
        "oops",
        '{"speaker": "Ana"}',
        '{"text": "x", "time": "someday"}',
        '{"text": "a\\u0000b"}',
        '{"text": ' + "[" * 100_000,
        json.dumps({"text": "x" * 1_000_001}),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_line_is_reported_and_the_rest_kept(read, broken):
    result = read(f'{{"text": "one"}}\n{broken}\n{{"text": "two"}}\n', "log.jsonl")
    assert [text for _, text in result.said] == ["one", "two"]
    assert [(problem.file[-9:], problem.line) for problem in result.report.problems] == [("log.jsonl", 2)]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_broken_item_of_an_array_costs_only_itself(read, indent):
    text = json.dumps([{"text": word} for word in ("one", "two", "three")], indent=indent)
    result = read(text.replace('"two"', "two"))
    assert [text for _, text in result.said] == ["one", "three"]
    assert len(result.report.problems) == 1
    cut = read(text[: text.index("three")])
    assert (len(cut.messages), len(cut.report.problems)) == (2, 1)


def test_a_registered_reader_gets_dates_and_ids_for_free(write, read_source, monkeypatch):
    def read_pipes(transcript):
        for number, line in transcript.lines():
            time, speaker, text = line.split("|")
            yield Turn(time=time, speaker=speaker, text=text, line=number)

    readers = dict(registry._readers())
    monkeypatch.setattr(registry, "_readers", lambda: readers)
    register_reader(
        Reader(name="pipes", detect=lambda t: t.path.suffix == ".p", read=read_pipes, suffixes=(".p",))
    )
    result = read_source(write("03/04/24|Ana|hi\n03/25/24|Bo|ho", "logs/a.p").parent)
    assert result.times[0].startswith("2024-03-04")
    assert result.ids[0].startswith("pipes:")
