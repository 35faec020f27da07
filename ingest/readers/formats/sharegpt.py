"""ShareGPT: records of {id, conversations: [{from, value}]}."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from graphmem.ingest.readers import Event, Reader, Transcript, Turn
from graphmem.ingest.readers.conversations import Conversations, api_message
from graphmem.ingest.readers.json_stream import Record, read_each, records, unwrapped

_LISTS = ("conversations", "conversation", "items", "messages")
_TEXT_VALUE = re.compile(r'"value"\s*:\s*"')
_SCRAPED = re.compile(r"<(?:div|p)[ >]")
_BLOCK_END = re.compile(r"</(?:p|div|li|pre|h\d|tr)>|<br ?/?>")
_TAG = re.compile(r"<[^<>]{1,1000}>")


def detect(transcript: Transcript) -> bool:
    keys = transcript.json_keys
    is_paired = {"from", "value"} <= keys and bool(_TEXT_VALUE.search(transcript.head))
    return is_paired or {"conversation", "human", "assistant"} <= keys


def read(transcript: Transcript) -> Iterator[Event]:
    conversations = Conversations()

    def read_record(record: Record) -> Iterator[Event]:
        value = {"conversations": record.value} if isinstance(record.value, list) else record.value
        if "from" in value:
            yield from _turns(record)
            return
        items = value[next((key for key in _LISTS if key in value), "conversations")]
        events = read_each([Record(item, record.line) for item in items], _turns, "a ShareGPT turn")
        yield from conversations.read(value, list(events))

    return read_each(unwrapped(records(transcript), *_LISTS), read_record, "a ShareGPT conversation")


def _turns(record: Record) -> Iterator[Event]:
    items: list[dict[str, Any]] = [record.value]
    if "human" in record.value:  # some dumps pair each question with its answer
        items = [{"from": side, "value": record.value.get(side)} for side in ("human", "assistant")]
    for item in items:
        event = api_message(item, record.line)
        if isinstance(event, Turn) and event.speaker not in ("human", "user") and _SCRAPED.match(event.text):
            event = replace(event, text=html.unescape(_TAG.sub("", _BLOCK_END.sub("\n", event.text))))
        yield event


READER = Reader(name="sharegpt", detect=detect, read=read, priority=70)
