"""A message from named fields: a table's row or a JSON object."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import lru_cache
from typing import Any

from graphmem.ingest.readers.content import spoken
from graphmem.ingest.readers.events import EMPTY, Broken, Event, Skip, Turn, WrittenTime
from graphmem.ingest.readers.locales import keyword
from graphmem.ingest.readers.speakers import ANONYMOUS, ASSISTANTS, MACHINES
from graphmem.ingest.readers.stamps import parse_stamp, stamp_of

# Each field's names, the surest first, without case, spaces or underscores.
_NAMES = {
    "text": "text content messagetext messagecontent messagebody message msg body utterance value parts "
    "transcript transcription dialogue dialog sentence comment contents said speech line "
    "内容 消息内容 聊天内容 发言内容 对话内容 消息 文本 正文 发言 內容 訊息 訊息內容",
    "speaker": "speaker speakername sendername authorname fromname displayname sender author username from "
    "name user nickname person participant character who 发言人 发言者 说话人 讲话人 发送人 发送者 发送方 "
    "发件人 姓名 昵称 用户名 用户 作者 名字 發言人 發送者 傳送者 暱稱 speakerid senderid authorid userid",
    "role": "role 角色",
    "time": "timestamp datetime time createdat createtime created sentat senttime sendtime messagetime "
    "messagedate datesent sent ts when timestampms createddatetime createddate postedat "
    "时间 发送时间 消息时间 发言时间 日期时间 时间戳 创建时间 時間",
    "date": "date day 日期",
    "start": "start starttime begin offset 开始时间",
    "session": "session sessionid conversationid conversation chatid chatsession chatname chat threadid "
    "thread dialogueid channel room 会话 会话id 群名 群名称 聊天对象",
    "id": "id messageid",
}
_FIELD_OF = {
    name: (field, rank) for field, names in _NAMES.items() for rank, name in enumerate(names.split())
}
_ELAPSED = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,3}):)?(\d{1,6})(?:[.,](\d{1,9}))?")


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """ "Sent At (UTC) " as "sentat"."""
    return re.sub(r"\([^()]*\)|[\W_]", "", unicodedata.normalize("NFKC", name[:80]).casefold())


def find_fields(names: Iterable[str]) -> dict[str, list[str]]:
    """For each field that is there, the names that can supply it, the surest first."""
    found: dict[str, list[str]] = {}
    known = (name for name in names if plain_name(name) in _FIELD_OF)
    for name in sorted(known, key=lambda name: _FIELD_OF[plain_name(name)]):
        found.setdefault(_FIELD_OF[plain_name(name)][0], []).append(name)
    return found


def elapsed(text: str) -> timedelta | None:
    """Read 75.5, 1:15 or 00:01:15,500."""
    if not (found := _ELAPSED.fullmatch(text.strip())):
        return None
    hours, minutes, seconds = (int(part or 0) for part in found.groups()[:3])
    return timedelta(hours=hours, minutes=minutes, seconds=seconds + float(f"0.{found[4] or 0}"))


def pick_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    """The value of each field that has a column or a key; None where it is empty."""
    picked = {}
    for field, names in find_fields(record).items():
        # A row's empty text cell must not be filled from some lesser column.
        values = [(name, record[name]) for name in (names[:1] if field == "text" else names)]
        name, value = next(((name, value) for name, value in values if value not in (None, "")), ("", None))
        in_utc = field in ("time", "date") and "utc" in name.lower() and isinstance(value, str)
        stamp = parse_stamp(str(value)) if in_utc else None
        picked[field] = f"{value}Z" if stamp and stamp.clock and not stamp.clock.tzinfo else value
    return picked


def message_from(fields: Mapping[str, Any], line: int, chat: str = "") -> Event:
    """The turn that `pick_fields` found, or why there is none."""
    role, speaker = _label(fields.get("role")), _label(fields.get("speaker"))
    if reason := MACHINES.get(keyword(role or speaker)):
        return Skip(reason)
    if "text" not in fields:
        return Broken(line, 'the message has no "text" or "content"')
    text = spoken(fields["text"])
    if isinstance(text, Skip):
        return text
    if not text:
        return Skip(EMPTY)
    if keyword(speaker) in ("human", "user", "gpt", "assistant"):
        speaker = keyword(speaker)
    time, offset = _when(fields)
    side = keyword(role)
    known_side = "assistant" if side in ASSISTANTS else "user" if side in ANONYMOUS else None
    return Turn(
        text=text,
        speaker=speaker or known_side or role,
        role=known_side,
        time=time,
        offset=offset,
        chat=chat or _label(fields.get("session")) or "",
        line=line,
    )


def _label(value: Any) -> str | None:
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, ("name", "username", "role", "id"))), None)
    if isinstance(value, list | dict):
        raise TypeError(value)
    return None if value is None else str(value).strip() or None


def _when(fields: Mapping[str, Any]) -> tuple[WrittenTime, timedelta | None]:
    time, day, start = fields.get("time"), fields.get("date"), fields.get("start")
    if time is None and start is not None:
        offset = elapsed(str(start))
        if offset is not None:
            return day, offset
        time = start
    if time is None or day is None:
        return (day if time is None else time), None
    stamp, dated = stamp_of(time), stamp_of(day)
    if stamp and not stamp.numbers and dated and dated.numbers:
        joined = f"{'-'.join(map(str, dated.numbers)) if dated.settled else str(day).split()[0]} {time}"
        return parse_stamp(joined) or f"{day} {time}", None
    return (time if not stamp or stamp.numbers else f"{day} {time}"), None
