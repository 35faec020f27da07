"""Whatever is written in a format is read back, and nothing makes a reader crash."""

import csv
import io
import json
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.errors import InputError
from graphmem.ingest.readers import json_stream
from graphmem.ingest.readers.registry import all_readers

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)

words = st.lists(
    st.sampled_from(["we", "moved", "成都", "café,", "a;b", '"so"', "🙂", "10:30", "-", "it's"]), max_size=6
)
lines = words.map(lambda words: " ".join(["and", *words, "then"]))
texts = st.lists(lines, min_size=1, max_size=3).map("\n".join)
names = st.sampled_from(["Ana", "Bo Li", "小林", "Zoë O'Neil", "Dr. Cy"])
times = st.datetimes(datetime(2010, 1, 1), datetime(2040, 1, 1)).map(
    lambda t: t.replace(microsecond=0, tzinfo=UTC)
)
chats = st.lists(st.tuples(times, names, texts), min_size=2, max_size=6)


def as_csv(chat):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([("time", "speaker", "text"), *chat])
    return buffer.getvalue()


def each(template):
    return lambda chat: "".join(template.format(*message) for message in chat)


WRITERS = [
    ("whatsapp", each("[{:%d.%m.%y, %H:%M:%S}] {}: {}\n")),
    ("whatsapp", each("{:%d/%m/%Y, %I:%M:%S %p} - {}: {}\n")),
    ("wechat", each("{:%Y-%m-%d %H:%M:%S} {}\n{}\n\n")),
    ("wechat", each("{1} {0:%Y/%m/%d %H:%M:%S}\n{2}\n")),
    ("qq", lambda chat: "消息对象:群\n" + each("{:%Y-%m-%d %H:%M:%S} {}\n{}\n\n")(chat)),
    ("plain", each("[{:%Y-%m-%d %H:%M:%S}] {}: {}\n")),
    ("csv", as_csv),
]


@pytest.mark.parametrize(("format", "writer"), WRITERS)
@quick
@given(chat=chats, encoding=st.sampled_from(["utf-8", "utf-16"]), end=st.sampled_from(["\n", "\r\n"]))
def test_round_trip_with_stable_distinct_ids(read_source, format, writer, chat, encoding, end):
    def read(chat):
        return read_source(io.BytesIO(writer(chat).replace("\n", end).encode(encoding)), date_order="dmy")

    once, twice = read(chat), read(chat * 2)
    assert once.file.format == format
    assert [(m.time, m.speaker, m.text) for m in once.messages] == chat
    assert len(set(twice.ids)) == 2 * len(chat)
    assert twice.ids[: len(chat)] == once.ids


@quick
@given(
    cues=st.lists(st.tuples(names, lines), min_size=1, max_size=8), blank=st.booleans(), voices=st.booleans()
)
def test_captions_keep_every_word_with_its_speaker(read_source, cues, blank, voices):
    cue = "{}\n00:00:01.000 --> 00:00:02.000\n" + ("<v {}>{}</v>\n" if voices else "{}: {}\n") + "\n" * blank
    text = "WEBVTT\n\n" + "".join(cue.format(n, *said) for n, said in enumerate(cues))
    found = read_source(io.BytesIO(text.encode())).said
    assert [(n, w) for n, text in found for w in text.split()] == [
        (n, w) for n, text in cues for w in text.split()
    ]


KEYS = (
    "mapping message author role content parts parent chat_messages sender text type uuid messages from value"
)
KEYS += " conversations ts user time id date date_unixtime current_node parentUuid request choices children"
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.sampled_from(["user", "", 'é"\\']),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=12,
)


@quick
@given(items=st.lists(values, max_size=5), indent=st.sampled_from([None, 1]), chunk=st.integers(1, 9))
def test_streamed_json_equals_parsed_json(items, indent, chunk):
    with patch.object(json_stream, "_CHUNK", chunk):
        cursor = json_stream.Cursor(io.StringIO(json.dumps(items, indent=indent)))
        assert [record.value for record in cursor.items()] == items


PIECES = [
    "\n",
    "\n\n",
    "Ana: ",
    "14/03/24, 10:00 - ",
    "2024-13-45 25:61 ",
    "[",
    "]",
    '"',
    ",",
    "text,time\n",
    "# ",
]
PIECES += [
    "00:01.000 --> 00:02.000\n",
    "<v Bo>",
    "```",
    "{",
    "9999-12-31",
    "\u200e",
    "Bo  0:03\n",
    "x",
    "\0",
    "---",
]
junk = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | values.map(json.dumps)


@pytest.mark.parametrize("format", [None, *(reader.name for reader in all_readers())])
@quick
@given(text=junk)
def test_junk_is_read_or_refused_in_one_line(read_source, format, text):
    try:
        result = read_source(io.BytesIO(text.encode()), format=format)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(message.text.strip() and message.time.tzinfo for message in result.messages)
