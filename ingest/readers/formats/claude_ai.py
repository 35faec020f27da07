"""Claude.ai's export: conversations.json, with `chat_messages` as a list or, in newer ones, a tree."""

from collections.abc import Iterator
from typing import Any

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.content import spoken
from graphmem.ingest.readers.events import BRANCH, EMPTY, SYSTEM
from graphmem.ingest.readers.json_stream import Record, read_each, records, unwrapped
from graphmem.ingest.readers.locales import keyword
from graphmem.ingest.readers.trees import leaves, path_to

_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}


def detect(transcript: Transcript) -> bool:
    return "chat_messages" in transcript.json_keys


def read(transcript: Transcript) -> Iterator[Event]:
    found = unwrapped(records(transcript), "chat_messages")
    return read_each(found, _conversation, "a Claude.ai conversation")


def _conversation(record: Record) -> Iterator[Event]:
    chat = record.value
    messages = chat["chat_messages"] or []
    live = _live_branch(messages, chat.get("current_leaf_message_uuid"))
    yield from [Skip(BRANCH)] * (len(messages) - len(live))
    session = chat.get("uuid")

    def read_message(found: Record) -> Iterator[Event]:
        message = found.value
        role = _ROLES.get(keyword(message.get("role") or message["sender"]))
        text = spoken(message.get("content")) if role else Skip(SYSTEM)
        if role and isinstance(text, Skip) and text.reason == EMPTY:
            text = spoken(message.get("text"))
        yield (
            text
            if isinstance(text, Skip)
            else Turn(
                text=text,
                role=role,
                time=message.get("created_at") or chat.get("created_at"),
                id=f"{session}:{message['uuid']}" if session and message.get("uuid") else None,
                session=str(session) if session else None,
                chat=f"{chat.get('created_at')} {chat.get('name')}",
                line=record.line,
            )
        )

    yield from read_each((Record(message, record.line) for message in live), read_message, "a message")


def _live_branch(messages: list[Any], current: str | None) -> list[Any]:
    nodes = {str(message.get("uuid")): message for message in messages if isinstance(message, dict)}
    parents = {key: node.get("parent_message_uuid") for key, node in nodes.items()}
    if not any(parent and parent in nodes for parent in parents.values()):
        return messages
    if current is None or current not in nodes:
        current = max(reversed(leaves(parents)), key=lambda key: nodes[key].get("created_at") or "")
    return [nodes[key] for key in path_to(current, parents)]


READER = Reader(
    name="claude-ai",
    detect=detect,
    read=read,
    priority=90,
    companions=("users.json", "projects.json", "memories.json"),
)
