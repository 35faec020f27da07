"""Times that a file has in a place where its reader did not look."""

import re

from graphmem.ingest.readers.stamps import date_within, stamp_of
from graphmem.ingest.readers.transcript import Transcript

_JSON_FIELD = re.compile(r'(?<!\\)"([^"\\\n]{1,40})"\s?:\s{0,8}(?:"([^"\\\n]{8,40})"|([\d.]{10,24}))')
_NAMES_A_TIME = re.compile(r"(?i:time|date|stamp|epoch|(?:\b|_)(?:at|ts)\b)|[a-z]At\b")


def unread_time(transcript: Transcript) -> str | None:
    """An example, for a file none of whose messages was given a date."""
    if transcript.json_keys:
        for name, text, number in _JSON_FIELD.findall(transcript.head):
            could_be_id = (text or number).isdigit() and not _NAMES_A_TIME.search(name)
            stamp = None if could_be_id else stamp_of(text or number)
            if stamp and stamp.numbers and stamp.clock:
                return f"{text or number} in the field {name!r}"
        return None
    stamps = [stamp for line in transcript.head_lines if (stamp := date_within(line)) and stamp.clock]
    # One or two may be things that someone said.
    return repr(stamps[0].written) if stamps and len(stamps) * 5 >= len(transcript.head_lines) else None
