"""graphmem's own format: one JSON object a message, as `Memory.add` takes them."""

from collections.abc import Iterator
from dataclasses import replace

from graphmem.ingest.readers import Event, Reader, Transcript, Turn
from graphmem.ingest.readers.conversations import api_message
from graphmem.ingest.readers.fields import find_fields, pick_fields
from graphmem.ingest.readers.json_stream import Record, read_each, records, unwrapped


def detect(transcript: Transcript) -> bool:
    fields = find_fields(transcript.json_keys)
    return "text" in transcript.json_keys or ("text" in fields and bool({"speaker", "role"} & set(fields)))


def read(transcript: Transcript) -> Iterator[Event]:
    return read_each(unwrapped(records(transcript), "text", "content"), _message, "a message")


def _message(record: Record) -> Iterator[Event]:
    event = api_message(record.value, record.line)
    if isinstance(event, Turn):
        given = pick_fields(record.value).get("id")
        # A row number is unique only in its own file.
        is_id = isinstance(given, str) and not (given.isdigit() and len(given) < 10)
        event = replace(event, id=given if is_id else None, session=event.chat or None)
    yield event


READER = Reader(
    name="jsonl",
    detect=detect,
    read=read,
    priority=60,
    suffixes=(".jsonl", ".ndjson", ".json"),
    prefixed=False,
)
