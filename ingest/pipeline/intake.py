"""Validate incoming messages, give them ids, and store and queue the new ones."""

import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from graphmem.errors import InputError
from graphmem.model import times
from graphmem.model.fence import strip_recall
from graphmem.model.names import MAX_NAME, checked_name, checked_text, digest, fold
from graphmem.model.records import Item, Job, MessageRow
from graphmem.model.times import local_time, utc_time
from graphmem.model.values import Message
from graphmem.stores import Reader, Writer

TOMBSTONE = "tombstone"
_MISNAMED_TIMES = ("timestamp", "date", "datetime")
_CLOCK_SKEW = timedelta(minutes=5)
_WIDEST_OFFSET = timedelta(hours=26)  # between any two zones
_MACHINE_ROLES = {"assistant", "ai", "bot", "model", "gpt", "system", "developer", "tool", "function"}


@dataclass(frozen=True, slots=True)
class NewMessage:
    text: str
    speaker: str | None = None
    role: str | None = None
    time: datetime | None = None
    id: str | None = None
    session: str | None = None


class Accepted(NamedTuple):
    rows: list[MessageRow]
    known: list[str]
    """The ids of those that are stored already, or were forgotten."""
    any_forgotten: bool


def new_message(
    given: Mapping[str, Any] | Message | str,
    session: str | None = None,
    zone: tzinfo = UTC,
    previous: datetime | None = None,
) -> NewMessage:
    """Check one message as a caller wrote it. Its own session counts before the one given here."""
    given = _as_mapping(given)
    if given.get("text") is None and "content" not in given:
        raise InputError("a message needs `text` (or `content`)")
    time = given.get("time")
    if time is None and (stray := next((key for key in _MISNAMED_TIMES if given.get(key)), None)):
        raise InputError(f"`{stray}` is not read, so the message would be dated now; call it `time`")
    return NewMessage(
        text=checked_text(_words(given.get("text") or given.get("content") or given.get("text")), "text"),
        speaker=_label(given.get("speaker") or given.get("name"), "speaker"),
        role=_label(given.get("role"), "role"),
        time=None if time is None else local_time(time, "time", zone, previous),
        id=_label(given.get("id"), "id"),
        session=_label(given.get("session") or session, "session"),
    )


def new_messages(
    given: Iterable[Mapping[str, Any] | Message | str], session: str | None, zone: tzinfo
) -> list[NewMessage]:
    if isinstance(given, str | Mapping | Message):
        given = [given]
    if not isinstance(given, Iterable):
        raise InputError(f"messages must be a list, not {type(given).__name__}")
    checked: list[NewMessage] = []
    for number, one in enumerate(given, 1):
        try:
            checked.append(new_message(one, session, zone, checked[-1].time if checked else None))
        except InputError as error:
            raise type(error)(f"message {number}: {error}") from None
    return checked


def _as_mapping(given: object) -> Mapping[str, Any]:
    if isinstance(given, str):
        return {"text": given}
    if isinstance(given, Message):
        return {name: getattr(given, name) for name in NewMessage.__slots__}
    if not isinstance(given, Mapping):
        raise InputError(f"a message must be a mapping with `text`, not {type(given).__name__}")
    return given


def _words(content: object) -> object:
    """The text of a chat API's content, which may be missing or a list of blocks."""
    if isinstance(content, list):
        texts = [block.get("text") if isinstance(block, Mapping) else block for block in content]
        return "\n".join(text for text in texts if isinstance(text, str))
    return "" if content is None else content


def _label(value: object, what: str) -> str | None:
    if value is None or value == "":
        return None
    return checked_name(str(value) if type(value) is int else value, what)


def identified(messages: Iterable[NewMessage]) -> Iterator[NewMessage]:
    """Strip our own recall, drop what is left empty, and give every message an id."""
    occurrences: Counter[str] = Counter()
    for message in messages:
        text = strip_recall(message.text)
        if not text.strip():
            continue
        identifier = message.id
        if identifier is None and message.time is None:
            identifier = "m" + secrets.token_hex(8)
        elif identifier is None and message.time is not None:
            key = digest(message.session or "", message.speaker or message.role, utc_time(message.time), text)
            occurrences[key] += 1
            identifier = "m" + digest(key, occurrences[key])
        yield replace(message, text=text, id=identifier)


def tombstone(message_id: str) -> Item:
    """Stands for a forgotten message, and holds none of its words, not even its id."""
    return Item(TOMBSTONE, digest(message_id))


def accept(
    writer: Writer,
    messages: Sequence[NewMessage],
    claims_from: frozenset[str],
    *,
    edits: bool,
    lease: timedelta | None,
) -> Accepted:
    """Store and queue the new ones among identified messages.

    A caller that will extract them itself takes a `lease`, which keeps servers' workers off them meanwhile.
    """
    texts, forgotten = _already_seen(writer, messages, edits=edits)
    rows, known = [], []
    for message in messages:
        identifier = message.id or ""
        if texts.get(identifier, message.text) != message.text:
            if not edits:
                raise InputError(f"the id {identifier!r} already belongs to a message with other text")
            identifier = _edit_id(message)
        if identifier in texts or digest(identifier) in forgotten:
            known.append(identifier)
        else:
            texts[identifier] = message.text
            rows.append(_row(writer, message, identifier, claims_from))
    leased_until = writer.now + lease if lease else None
    writer.put([*rows, *(Job(row.id, row.position, leased_until=leased_until) for row in rows)])
    return Accepted(rows, known, bool(forgotten))


def future_warnings(rows: Sequence[MessageRow], zone: tzinfo) -> tuple[str, ...]:
    """One for each likely cause, and in the same words for each batch, so that an import repeats none."""
    now = times.now()
    causes = (
        f"a time without an offset, such as datetime.now(), is read in {zone}; "
        "give it its offset, or set the scope's time zone (tz)"
        if row.time - now <= _WIDEST_OFFSET
        else "check its year, the order of its day and month, and this machine's clock"
        for row in rows
        if row.time - now > _CLOCK_SKEW
    )
    return tuple(
        f"a message is dated in the future, so what it says does not hold yet: {cause}"
        for cause in dict.fromkeys(causes)
    )


def _already_seen(
    reader: Reader, messages: Sequence[NewMessage], *, edits: bool
) -> tuple[dict[str, str], set[str]]:
    """The stored texts of these messages by id, and the tombstones of those that were forgotten."""
    ids = {message.id or "" for message in messages}
    texts = {row.id: row.text for row in reader.find(MessageRow, *({"id": one} for one in ids))}
    if edits:
        edited = {_edit_id(m) for m in messages if texts.get(m.id or "", m.text) != m.text}
        texts |= {row.id: row.text for row in reader.find(MessageRow, *({"id": one} for one in edited))}
        ids |= edited
    stones = reader.find(Item, *({"kind": TOMBSTONE, "name": digest(one)} for one in ids - texts.keys()))
    return texts, {stone.name for stone in stones}


def speaks(speaker: str, role: str, claims_from: frozenset[str]) -> bool:
    """Whether a message can make claims. A machine's cannot, unless `claims_from` names it."""
    return role.lower() not in _MACHINE_ROLES or fold(speaker) in claims_from


def _edit_id(message: NewMessage) -> str:
    return f"{(message.id or '')[: MAX_NAME - 17]}~{digest(message.id, message.text)}"


def _row(writer: Writer, message: NewMessage, identifier: str, claims_from: frozenset[str]) -> MessageRow:
    speaker = message.speaker or message.role or "user"
    role = (message.role or ("assistant" if fold(speaker) == "assistant" else "user")).lower()
    head = writer.head()
    head.messages += 1
    return MessageRow(
        id=identifier,
        text=message.text,
        speaker=speaker,
        role=role,
        time=local_time(message.time or writer.now),
        session=message.session or "",
        position=head.messages,
        recorded_from=writer.now,
        speaks=speaks(speaker, role, claims_from),
    )
