"""Slack's export: CHANNEL/YYYY-MM-DD.json, with the names in users.json and channels.json."""

import html
import re
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.events import DELETED, EMPTY, MEDIA, NOTICE
from graphmem.ingest.readers.json_stream import Record, read_each, records
from graphmem.ingest.readers.speakers import UNKNOWN, clean_name

_SPEECH = (None, "thread_broadcast", "reply_broadcast", "file_share", "me_message", "bot_message")
_TS = re.compile(r'"ts"\s*:\s*"?\d{9,10}\.\d')
_MARKUP = re.compile(r"<((?:[@#!]|[a-z]{2,12}:)[^<>|]{1,2000})(?:\|([^<>]{0,2000}))?>")
_TOKEN = re.compile(r"[?&](?:t|token|pub_secret)=(?:xox)?[\w-]+")
_UPLOADED = re.compile(r"<@[^<>]{1,80}> (?:uploaded|shared) a file: <[^<>]*>(?: and commented: )?")
_DIRECTORIES: WeakKeyDictionary[Transcript, dict[str, str]] = WeakKeyDictionary()


def detect(transcript: Transcript) -> bool:
    keys = transcript.json_keys
    people = keys & {"user", "username", "bot_id", "subtype"}
    return bool(people and "speaker" not in keys and _TS.search(transcript.head))


def read(transcript: Transcript) -> Iterator[Event]:
    users, channels = _directory(transcript, "users.json"), _directory(transcript, "channels.json")
    is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", transcript.path.stem)
    folder = transcript.path.parent.name if is_day else None
    # Every workspace has a #general.
    channel = next((f"{name}:{key}" for key, name in channels.items() if name == folder), folder)

    def read_record(record: Record) -> Iterator[Event]:
        for message in record.value.get("messages", [record.value]):  # the API wraps them
            yield _message(message, record.line, channel, users, channels)

    return read_each(records(transcript), read_record, "a Slack message")


def _directory(transcript: Transcript, name: str) -> dict[str, str]:
    """Names by id, read once for all of an export's files."""
    folder = transcript.path.parent
    listing = transcript.neighbour(folder.parent / name) or transcript.neighbour(folder / name)
    if listing is None:
        return {}
    if listing not in _DIRECTORIES:
        entries = (r.value for r in records(listing) if isinstance(r, Record) and isinstance(r.value, dict))
        _DIRECTORIES[listing] = {str(entry.get("id")): _name(entry) for entry in entries if _name(entry)}
    return _DIRECTORIES[listing]


def _name(entry: dict[str, Any]) -> str:
    profile = entry["profile"] if isinstance(entry.get("profile"), dict) else entry
    names = (profile.get("real_name"), entry.get("real_name"), profile.get("display_name"), entry.get("name"))
    return str(next(filter(None, names), ""))


def _message(
    message: dict[str, Any], line: int, channel: str | None, users: dict[str, str], channels: dict[str, str]
) -> Event:
    subtype, user = message.get("subtype"), message.get("user") or message.get("bot_id") or ""
    if subtype not in _SPEECH:
        return Skip(DELETED if subtype in ("tombstone", "message_deleted") else NOTICE)
    if user and user not in users and (name := _name(message.get("user_profile") or {})):
        users[user] = name
    text = _UPLOADED.sub("", message.get("text") or "")
    if not text.strip():
        return Skip(MEDIA if message.get("files") or subtype == "file_share" else EMPTY)
    speaker, role = _author(message, user, users)
    return Turn(
        text=html.unescape(_MARKUP.sub(lambda found: _shown(found, users, channels), text)),
        speaker=speaker,
        role=role,
        time=message["ts"],
        id=f"{float(message['ts']):.6f}:{user}",
        session=_session(message, channel),
        line=line,
    )


def _author(message: dict[str, Any], user: str, users: dict[str, str]) -> tuple[str, str]:
    """The speaker and the role."""
    bot = _name(message.get("bot_profile") or {})
    is_bot = message.get("subtype") == "bot_message" or bot or user == "USLACKBOT"
    speaker = users.get(user) or message.get("username") or bot or user or UNKNOWN
    return speaker, "assistant" if is_bot else "user"


def _session(message: dict[str, Any], channel: str | None) -> str | None:
    """Each thread is a session, and so is the rest of its channel."""
    parts = channel or clean_name(message.get("channel_name") or ""), message.get("thread_ts")
    return ":".join(str(part) for part in parts if part) or None


def _shown(markup: re.Match[str], users: dict[str, str], channels: dict[str, str]) -> str:
    target, label = markup.groups()
    if target[0] in "@#":
        names = users if target[0] == "@" else channels
        return target[0] + (names.get(target[1:]) or label or target[1:])
    if target[0] == "!":
        return label or f"@{target[1:]}"
    url = _TOKEN.sub("", html.unescape(target)) if "slack" in target else target
    return url if not label or label == target else label if label in url else f"{label} ({url})"


READER = Reader(
    name="slack",
    detect=detect,
    read=read,
    priority=75,
    companions=(
        *("users.json", "org_users.json", "channels.json", "groups.json", "dms.json", "mpims.json"),
        *("integration_logs.json", "canvases.json", "lists.json", "huddle_transcripts.json"),
        "file_conversations.json",
    ),
)
