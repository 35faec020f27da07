"""OpenAI and Anthropic message arrays: bare, under `messages`, or in a log of requests and responses."""

from collections.abc import Iterator
from typing import Any

from graphmem.ingest.readers import Event, Reader, Skip, Transcript
from graphmem.ingest.readers.conversations import Conversations, api_message
from graphmem.ingest.readers.events import SYSTEM
from graphmem.ingest.readers.fields import find_fields
from graphmem.ingest.readers.json_stream import Record, read_each, records, unwrapped

_LISTS = (
    "messages",
    "input",
    "contents",
    "conversation",
    "conversations",
    "history",
    "segments",
    "utterances",
)


def detect(transcript: Transcript) -> bool:
    keys, fields = transcript.json_keys, find_fields(transcript.json_keys)
    if "text" not in fields or not {"role", "speaker"} & set(fields):
        return False
    first = next(unwrapped(records(transcript), "messages"), None)
    value = first.value if isinstance(first, Record) else None
    if not isinstance(value, dict):
        return isinstance(value, list) or "messages" in keys
    if value.keys() & {"request", "body", "choices"} or any(
        isinstance(value.get(key), list) for key in _LISTS
    ):
        return True
    if "text" not in find_fields(value):
        return "messages" in keys or "input" in value
    # A bare array. With more than a role and content, it is our own format.
    is_bare = {"role", "content"} <= value.keys() and not value.keys() & {"speaker", "session", "time", "id"}
    return is_bare and transcript.head.lstrip().startswith("[")


def read(transcript: Transcript) -> Iterator[Event]:
    conversations = Conversations()

    def read_record(record: Record) -> Iterator[Event]:
        value = {"messages": record.value} if isinstance(record.value, list) else record.value
        request = _inner(value, "request")
        items = next((request[key] for key in _LISTS if isinstance(request.get(key), list)), None)
        if items is None and isinstance(request.get("input"), str):
            items = [{"role": "user", "content": request["input"]}]
        replies = _replies(_inner(value, "response"))
        if items is None and not ("choices" in value or "response" in value):
            yield api_message(value, record.line, chat=str(record.array) if record.array > 1 else "")
            return
        if request.get("system") or request.get("instructions"):
            yield Skip(SYSTEM)
        found = [Record(item, record.line) for item in (*(items or ()), *replies)]
        events = read_each(found, lambda item: [api_message(item.value, item.line)], "a message")
        yield from conversations.read(value, list(events))

    return read_each(unwrapped(records(transcript), "messages"), read_record, "a list of messages")


def _inner(value: dict[str, Any], key: str) -> dict[str, Any]:
    """A log's request or response, which batch files put under `body`."""
    for name in (key, "body"):
        value = value[name] if isinstance(value.get(name), dict) else value
    return value


def _replies(response: dict[str, Any]) -> list[Any]:
    if response.get("choices"):
        return [response["choices"][0]["message"]]
    if isinstance(response.get("output"), list):
        return list(response["output"])
    if isinstance(response.get("response"), str):
        return [{"role": "assistant", "content": response["response"]}]
    return [response] if response.get("role") == "assistant" else []


READER = Reader(name="messages", detect=detect, read=read, priority=65)
