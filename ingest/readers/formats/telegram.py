"""Telegram Desktop's result.json: one chat, or a whole account. It is one object, so it is streamed."""

from collections.abc import Iterable, Iterator
from typing import Any

from graphmem.ingest.readers import Broken, Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.events import EMPTY, MEDIA, NOTICE
from graphmem.ingest.readers.json_stream import BrokenJsonError, Cursor, Record, read_each
from graphmem.ingest.readers.speakers import UNKNOWN
from graphmem.ingest.readers.stamps import local_instant

_DEEPEST = 4
_RICH_PARTS = ("title", "text", "block", "blocks", "items", "rows", "cells", "caption")
_NOT_THE_SENDERS = ("thinking", "embed_post")


def detect(transcript: Transcript) -> bool:
    keys = transcript.json_keys
    if keys & {"personal_information", "frequent_contacts"} or {"about", "contacts", "list"} <= keys:
        return True
    marks = keys & {"date_unixtime", "text_entities", "from_id", "actor_id"}
    return "messages" in keys and bool(marks or {"from", "date", "text", "type"} <= keys)


def read(transcript: Transcript) -> Iterator[Event]:
    with transcript.open() as stream:
        cursor = Cursor(stream)
        try:
            while first := cursor.peek():
                if first in "`/":  # a code fence or a comment
                    cursor.skip_line()
                else:
                    yield from _chats(cursor, depth=0)
        except BrokenJsonError as error:
            yield Broken(cursor.line, str(error))


def _chats(cursor: Cursor, depth: int) -> Iterator[Event]:
    if depth > _DEEPEST or cursor.peek() not in ("[", "{"):
        cursor.value()
    elif cursor.take("["):
        while not cursor.take("]"):
            yield from _chats(cursor, depth + 1)
            cursor.take(",")
    else:
        yield from _chat(cursor, depth)


def _chat(cursor: Cursor, depth: int) -> Iterator[Event]:
    about: dict[str, Any] = {}
    early: list[Record | Broken] = []  # messages that come before the chat's id, if the keys were reordered
    for key in cursor.keys():  # noqa: SIM118  (a cursor is no dict)
        if key in ("chats", "left_chats", "list"):
            yield from _chats(cursor, depth + 1)
        elif key != "messages" or cursor.peek() != "[":
            about[key] = cursor.value()
        elif about.keys() & {"id", "name"}:
            yield from _messages(cursor.items(1), about)
        else:
            early += cursor.items(1)
    yield from _messages(early, about)


def _messages(found: Iterable[Record | Broken], chat: dict[str, Any]) -> Iterator[Event]:
    return read_each(found, lambda record: [_message(record, chat)], "a message")


def _message(record: Record, chat: dict[str, Any]) -> Event:
    message = record.value
    if message.get("type") == "service" or "actor" in message:
        return Skip(NOTICE)
    text = _text(message)
    if not text.strip():
        return Skip(
            MEDIA if message.keys() & {"photo", "file", "media_type", "poll", "rich_message"} else EMPTY
        )
    sender, session = message.get("from_id"), _id_text(chat.get("id"))
    speaker = message.get("from") or str(sender or "Deleted Account")
    return Turn(
        text=text,
        speaker=message.get("forwarded_from", speaker) or UNKNOWN,  # the words are their author's
        speaker_id=str(sender) if sender else None,
        role="user",
        time=local_instant(message.get("date"), message.get("date_unixtime")),
        id=f"{session}:{_id_text(message['id'])}" if session and "id" in message else None,
        session=str(session) if session else None,
        chat=str(chat.get("name")),
        line=record.line,
    )


def _text(message: dict[str, Any]) -> str:
    """Formatted text comes as a list of strings and entities."""
    plain = _inline(message.get("text") or message.get("text_entities"))
    return plain or "\n".join(filter(None, _rich_lines(message.get("rich_message"))))


def _inline(text: Any) -> str:
    if isinstance(text, list):
        return "".join(map(_inline, text))
    return _inline(text.get("text") or text.get("source")) if isinstance(text, dict) else text or ""


def _rich_lines(node: Any) -> Iterator[str]:
    """The paragraphs, items, cells and captions of a message from the rich text editor."""
    if isinstance(node, list):
        for child in node:
            yield from _rich_lines(child)
    elif isinstance(node, dict) and node.get("type") not in _NOT_THE_SENDERS:
        mark = "> " if "quote" in node.get("type", "") else ""
        for key in _RICH_PARTS:
            lines = [_inline(node.get(key))] if key in ("title", "text") else _rich_lines(node.get(key))
            yield from (mark + line for text in lines for line in text.splitlines())


def _id_text(number: object) -> str:
    """An id, even after a program has saved 12 as 12.0."""
    return "" if number is None else str(number).removesuffix(".0")


READER = Reader(name="telegram", detect=detect, read=read, priority=80)
