"""graphmem's own format: one JSON object a message, as `Memory.add` takes them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from graphmem.ingest.readers import Assumption, Event, Reader, Transcript, Turn
from graphmem.ingest.readers.conversations import api_message
from graphmem.ingest.readers.fields import find_fields, pick_fields
from graphmem.ingest.readers.json_stream import Record, read_each, records, unwrapped

_FIRST_RECORDS = 200
_NAMES_A_PERSON = re.compile(r"(?i:sender|author|creator|speaker|^from|_by$)|[a-z]By$")


def detect(transcript: Transcript) -> bool:
    """Some record near the start must be a message itself. Any JSON may have a `text` deep inside."""
    if "text" not in find_fields(transcript.json_keys):
        return False
    first = islice(unwrapped(records(transcript), "text", "content"), _FIRST_RECORDS)
    return any(isinstance(record, Record) and _is_message(record.value) for record in first)


def _is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    fields = find_fields(value)
    return "text" in value or ("text" in fields and bool(fields.keys() & {"speaker", "role"}))


def read(transcript: Transcript) -> Iterator[Event]:
    return read_each(unwrapped(records(transcript), "text", "content"), _message, "a message")


def _message(record: Record) -> Iterator[Event]:
    event = api_message(record.value, record.line)
    if isinstance(event, Turn):
        if (
            not event.speaker
            and (key := next(filter(_NAMES_A_PERSON.search, record.value), None))
            and record.value[key]
        ):
            yield Assumption(
                f"{key[:40]!r} was not read as the speaker, so the words are the user's", doubtful=True
            )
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
