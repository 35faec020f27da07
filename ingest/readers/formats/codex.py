"""Codex's session logs, rollout-*.jsonl. Much of what has the user's role in them was written by the tool."""

import re
from collections.abc import Iterator
from typing import Any

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.content import spoken
from graphmem.ingest.readers.events import BRANCH, HIDDEN, REPEATED, SUBAGENT, SYSTEM, THINKING, TOOL
from graphmem.ingest.readers.json_stream import Record, read_each, records
from graphmem.ingest.readers.locales import keyword

_RECORD_TYPE = re.compile(r'(?<!\\)"type"\s*:\s*"(?:session_meta|response_item|event_msg|turn_context)"')
_INJECTED = re.compile(
    r"# AGENTS\.md instructions|</?image(?: name=[^<>]{1,500})?>$"
    r"|<(\w{1,30}_\w{1,30}|skill|INSTRUCTIONS)[ >].*</\1>$"
    r"|Another language model started to solve this problem|Warning: apply_patch was requested",
    re.DOTALL,
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_SHOWN = {"user_message": "user", "agent_message": "assistant"}


def detect(transcript: Transcript) -> bool:
    keys = transcript.json_keys
    if "payload" in keys and "parentUuid" not in keys:
        return bool(_RECORD_TYPE.search(transcript.head))
    return {"record_type", "instructions"} <= keys  # early logs had no envelope around their items


def read(transcript: Transcript) -> Iterator[Event]:
    session = _Session()
    yield from read_each(records(transcript), session.take, "a Codex record")
    yield from session.turns or session.shown


class _Session:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self.shown: list[Turn] = []
        """The same words as the screen showed them, for a log that has nothing else."""
        self._about: dict[str, Any] = {}
        self._replaying = False

    def take(self, record: Record) -> Iterator[Event]:
        entry = record.value
        item = entry.get("payload", entry)
        kind = "session_meta" if entry.get("type") == "session_meta" else keyword(item.get("type"))
        if not self._about and (kind == "session_meta" or "instructions" in entry):
            self._about, self._replaying = item, bool(item.get("forked_from_id"))
        if self._replaying and item.get("turn_id"):
            # A fork starts with its parent's turns under new times. The ids still sort by the real ones.
            self._replaying = item["turn_id"] < self._about["id"]
        if kind == "thread_rolled_back":
            yield from self._roll_back(int(item["num_turns"]))
        elif kind == "message":
            event = self._event(keyword(item["role"]), item["content"], record)
            if isinstance(event, Turn):
                self.turns.append(event)
            else:
                yield event
        elif kind in _SHOWN and "message" in item:
            event = self._event(_SHOWN[kind], item["message"], record)
            self.shown += [event] if isinstance(event, Turn) else []
        elif entry.get("type") == "response_item":
            yield Skip(THINKING if kind == "reasoning" else TOOL)

    def _event(self, role: str, content: Any, record: Record) -> Turn | Skip:
        source, session = self._about.get("source"), self._about.get("id")
        if isinstance(source, dict) and source.keys() & {"subagent", "internal"}:
            return Skip(SUBAGENT)
        if self._replaying:
            return Skip(REPEATED)
        if role not in ("user", "assistant"):
            return Skip(SYSTEM)
        text = _typed(content) if role == "user" else spoken(content)
        if isinstance(text, Skip):
            return text
        time = record.value.get("timestamp") or self._about.get("timestamp")
        return Turn(
            text=text, role=role, time=time, session=str(session) if session else None, line=record.line
        )

    def _roll_back(self, prompts: int) -> Iterator[Skip]:
        self.shown.clear()
        while prompts > 0 and self.turns:
            prompts -= self.turns.pop().role == "user"
            yield Skip(BRANCH)


def _typed(content: Any) -> str | Skip:
    """What the person typed. An editor puts its open files above a heading, and the prompt below it."""
    parts = [spoken(block) for block in (content if isinstance(content, list) else [content])]
    texts = [part for part in parts if isinstance(part, str) and not _INJECTED.match(part)]
    return _REQUEST.split("\n\n".join(texts))[-1].strip() or Skip(HIDDEN)


# Codex compresses old logs. They are opened so that the report can say so.
READER = Reader(name="codex", detect=detect, read=read, priority=87, suffixes=(".zst",))
