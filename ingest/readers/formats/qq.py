"""QQ's text export: a banner for each chat, then a time, a name and a number above each message."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.blocks import blocks, placeholder
from graphmem.ingest.readers.events import NOTICE
from graphmem.ingest.readers.speakers import UNKNOWN
from graphmem.ingest.readers.stamps import Stamp, leading_stamp, trailing_stamp

_BANNER = re.compile(r"={20,}$|消息记录（|消息分组[:：]|消息对象[:：](?P<chat>.*)")
_SENDER = re.compile(
    r"(?:【[^【】]{0,30}】)?(?P<name>.*?)(?:[(（](?P<number>\d{4,12})[)）]|<(?P<mail>[^<>\s]+@[^<>\s]+)>)?"
)
_SYSTEM = ("10000", "1000000")


@dataclass(frozen=True, slots=True)
class _Header:
    stamp: Stamp
    name: str
    account: str | None


def _header(line: str) -> _Header | re.Match[str] | None:
    found = leading_stamp(line) if len(line) < 200 else None
    if found and found[0].numbers and found[0].clock and (sender := _SENDER.fullmatch(found[1].strip())):
        return _Header(found[0], sender["name"].strip(), sender["number"] or sender["mail"])
    copied = trailing_stamp(line) if len(line) < 200 else None  # from the chat window, the name comes first
    sender = (
        _SENDER.fullmatch(copied[0].strip()) if copied and copied[1].numbers and copied[1].clock else None
    )
    if copied and sender and (account := sender["number"] or sender["mail"]):
        return _Header(copied[1], sender["name"].strip(), account)
    return _BANNER.match(line)


def detect(transcript: Transcript) -> bool:
    found = [_header(line) for line in transcript.head_lines[:40]]
    headers = [header for header in found if isinstance(header, _Header)]
    banner = any(isinstance(header, re.Match) and header["chat"] for header in found)
    return banner or sum(bool(header.account) for header in headers) * 2 > len(headers)


def _names(transcript: Transcript) -> dict[str, str]:
    """Each account's first name, which a longer export does not change. Namesakes get their number."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for _, line in transcript.lines():
        header = _header(line)
        if isinstance(header, _Header) and header.account and header.name and header.account not in names:
            names[header.account] = (
                f"{header.name} ({header.account})" if header.name in taken else header.name
            )
            taken.add(header.name)
    return names


def read(transcript: Transcript) -> Iterator[Event]:
    names, chat = _names(transcript), ""
    for block in blocks(transcript.lines(), _header):
        header = block.header
        if not isinstance(header, _Header):
            chat = (header["chat"] if header else None) or chat
            continue
        speaker = names.get(header.account or "") or header.name or header.account or UNKNOWN
        is_system = header.account in _SYSTEM or header.name == "系统消息"
        if reason := NOTICE if is_system else placeholder(block.text):
            yield Skip(reason, header.stamp, speaker)
        else:
            yield Turn(
                text=block.text,
                speaker=speaker,
                speaker_id=header.account,
                role="user",
                time=header.stamp,
                chat=chat.strip(),
                line=block.line,
            )


READER = Reader(name="qq", detect=detect, read=read, priority=45)
