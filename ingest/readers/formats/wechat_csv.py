"""The CSV files of WeChat export tools: WeChatMsg, PyWxDump, WeFlow and chatlog."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from graphmem.errors import InputError
from graphmem.ingest.readers import Broken, Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import placeholder
from graphmem.ingest.readers.events import MEDIA, NOTICE
from graphmem.ingest.readers.fields import plain_name
from graphmem.ingest.readers.locales import keyword
from graphmem.ingest.readers.speakers import UNKNOWN
from graphmem.ingest.readers.stamps import local_instant
from graphmem.ingest.readers.tables import Row, find_header, rows

_TEXT = ("strcontent", "msg", "content", "内容", "消息内容")
_MARKS = {"strcontent", "msgsvrid", "issender", "issend", "talkername", "typename"}
_SPEECH = re.compile(r"1|text|quote|reply|文本(?:消息)?|文字|.*引用.*|", re.IGNORECASE)
_NOTICE = re.compile(r"1000\d|system|系统|撤回|拍一拍", re.IGNORECASE)
_GROUP_SENDER = re.compile(r"([A-Za-z][\w-]{5,40}):\n")
_QUOTED = re.compile(r"\n\s?\[引用\]")


def _is_header(names: list[str]) -> bool:
    plain = set(map(plain_name, names))
    typed = bool(plain & {"类型", "消息类型"} and plain & {"消息id", "发送人", "发送者"})
    return bool(plain.intersection(_TEXT) and (plain & _MARKS or typed))


def detect(transcript: Transcript) -> bool:
    return find_header(transcript, _is_header) is not None


def read(transcript: Transcript) -> Iterator[Event]:
    if not (header := find_header(transcript, _is_header)):
        raise InputError("no header row has the columns of a WeChat export; try --format csv")
    for row in rows(transcript, header):
        yield row if isinstance(row, Broken) else _message(row)


def _message(row: Row) -> Event:
    cells = {plain_name(name): cell for name, cell in row.cells.items()}

    def first(*names: str) -> str:
        return next(filter(None, map(cells.get, names)), "")

    def code(*names: str) -> str:
        """A spreadsheet may have turned 1 into 1.0 or 1E+00."""
        with suppress(ValueError):
            return f"{float(first(*names)):.15g}"
        return keyword(first(*names))

    kind, text = code("typename", "type", "类型", "消息类型"), _words(first(*_TEXT))
    time = local_instant(first("strtime", "时间", "发送时间", "time"), first("createtime"))
    speaker = first(
        "备注", "remark", "sendername", "发送人", "发送者", "nickname", "昵称", "sender", "talker"
    )
    if code("issender", "issend") in ("1", "true"):
        speaker = "user"  # the other columns may describe the contact, even on one's own messages
    elif sender := _GROUP_SENDER.match(text):
        speaker, text = speaker or sender[1], text[sender.end() :]
    chat = first("roomname") or code("talkerid") or (first("talker") if "talkername" in cells else "")
    speaker = speaker or (f"Contact {chat}" if chat else UNKNOWN)
    reason = placeholder(text) if _SPEECH.fullmatch(kind) else NOTICE if _NOTICE.search(kind) else MEDIA
    if reason:
        return Skip(reason, time, speaker)
    return Turn(text=text, speaker=speaker, role="user", time=time, chat=chat, line=row.line)


def _words(cell: str) -> str:
    if cell.startswith("{"):
        with suppress(ValueError, KeyError, RecursionError):
            cell = str(json.loads(cell)["msg"])
    return _QUOTED.split(cell)[0].strip()


READER = Reader(name="wechat-csv", detect=detect, read=read, priority=52)
