"""CSV and TSV with ordinary column names, in English or Chinese."""

import re
from collections.abc import Iterator
from dataclasses import replace

from graphmem.errors import InputError
from graphmem.ingest.readers import Assumption, Broken, Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import DayClock, placeholder
from graphmem.ingest.readers.fields import find_fields, message_from, pick_fields
from graphmem.ingest.readers.speakers import UNKNOWN
from graphmem.ingest.readers.stamps import parse_stamp
from graphmem.ingest.readers.tables import Header, Row, find_header, rows

_CLOCK = re.compile(r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,6})?")


def _is_header(names: list[str]) -> bool:
    fields = find_fields(names)
    return "text" in fields and len(fields) > 1


def detect(transcript: Transcript) -> bool:
    if transcript.path.suffix.lower() in (".csv", ".tsv") and not transcript.json_keys:
        return True  # so that `read` can say which column it misses
    header = find_header(transcript, _is_header)
    return header is not None and (header.separator != "|" or header.text in transcript.head_lines[:2])


def read(transcript: Transcript) -> Iterator[Event]:
    header = find_header(transcript, _is_header) or find_header(
        transcript, lambda n: "text" in find_fields(n)
    )
    if header is None:
        raise InputError(
            "no header row names a column of text, such as text, message, content or 内容; "
            "speaker and time are the other usual columns"
        )
    fields = find_fields(header.names)
    named = bool({"speaker", "role"} & set(fields))
    yield Assumption(
        "columns: "
        + ", ".join(f"{field} is {names[0]!r}" for field, names in fields.items() if field != "id")
    )
    if not named:
        yield Assumption("no column names the speaker, so every row is taken as the user's", doubtful=True)
    clock = DayClock()
    for row in rows(transcript, header):
        event = row if isinstance(row, Broken) else _message(row, header, fields["text"][0], named)
        if isinstance(event, Turn) and isinstance(event.time, str) and _CLOCK.fullmatch(event.time):
            time, offset = clock.place(parse_stamp(event.time) or event.time)
            event = replace(event, time=time, offset=offset)
        yield event


def _message(row: Row, header: Header, text_column: str, named: bool) -> Event:
    fields = pick_fields(row.cells)
    if row.extra and header.names[-1] == text_column:  # separators in text that nobody quoted
        gap = " " if header.separator in ",;" else ""
        fields["text"] = (header.separator + gap).join([fields["text"] or "", *row.extra])
    elif row.extra:
        return Broken(row.line, f"the row has {len(row.extra)} more cells than the header")
    elif header.separator != "\t" and text_column in header.names[len(header.names) - row.missing :]:
        return Broken(row.line, f"the row ends before the column {text_column!r}")
    if named and not (fields.get("speaker") or fields.get("role")):
        fields["speaker"] = UNKNOWN
    event = message_from(fields, row.line)
    if isinstance(event, Turn) and (reason := placeholder(event.text)):
        return Skip(reason, event.time, event.speaker)
    return event


READER = Reader(name="csv", detect=detect, read=read, priority=50, suffixes=(".csv", ".tsv"))
