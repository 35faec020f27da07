"""Claude Code's session logs: JSON Lines, mostly written by the tool and not by anyone talking."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.content import spoken, without_tag
from graphmem.ingest.readers.events import BRANCH, HIDDEN, NOTICE, SUBAGENT
from graphmem.ingest.readers.json_stream import Record, read_each, records
from graphmem.ingest.readers.trees import path_to

_INJECTED = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_MACHINE_WRITTEN = re.compile(
    r"<(?:command-|local-command-|bash-|task-notification|teammate-message|user-prompt-submit-hook)"
    r"|\[Request interrupted by user|Caveat: The messages below were generated"
    r"|This session is being continued from a previous conversation"
)
_SPOKEN_TYPE = re.compile(r'"type"\s*:\s*"\s*(?:user|assistant)\s*"', re.IGNORECASE)


@dataclass(slots=True)
class _Node:
    parent: str | None
    turn: Turn | None = None
    reply: str | None = None
    queued: bool = False


def detect(transcript: Transcript) -> bool:
    keys = transcript.json_keys
    marks = {"parentUuid", "leafUuid", "isSidechain", "isSnapshotUpdate"}
    if "type" in keys and keys & marks:
        return True
    is_log = {"message", "role", "content"} <= keys and keys & {
        "sessionId",
        "uuid",
        "session_id",
        "timestamp",
    }
    return bool(is_log and _SPOKEN_TYPE.search(transcript.head))


def read(transcript: Transcript) -> Iterator[Event]:
    nodes: dict[str, _Node] = {}

    def collect(record: Record) -> Iterator[Event]:
        entry = _unqueued(record.value)
        key = entry.get("uuid") or f"line {record.line}"
        event = _event(entry, record.line) if entry["type"] in ("user", "assistant") else None
        if isinstance(event, Skip):
            yield event
        node = _Node(str(entry.get("parentUuid") or entry.get("logicalParentUuid") or "") or None)
        node.queued = entry is not record.value
        if isinstance(event, Turn):
            node.turn, node.reply = event, entry["message"].get("id") if event.role == "assistant" else None
        nodes[key] = node

    yield from read_each(records(transcript), collect, "a Claude Code record")
    rewound = _rewound(nodes)
    held: _Node | None = None
    for key, node in nodes.items():
        if not node.turn:
            continue
        if key in rewound:
            yield Skip(BRANCH)
        elif held and held.turn and node.reply and node.reply == held.reply:
            if node.turn.text.startswith(held.turn.text):  # written again while it was streaming
                held.turn = replace(held.turn, text=node.turn.text)
            else:
                held.turn = replace(held.turn, text=f"{held.turn.text}\n\n{node.turn.text}")
        else:
            yield from [held.turn] if held and held.turn else []
            held = node
    yield from [held.turn] if held and held.turn else []


def _unqueued(entry: dict[str, Any]) -> dict[str, Any]:
    """A prompt typed during a turn is logged as an attachment. So are the tool's own notifications."""
    queued = entry.get("attachment") if entry["type"] == "attachment" else None
    if not queued or queued.get("type") != "queued_command":
        return entry
    typed = queued.get("commandMode", "prompt") == "prompt" and not queued.get("isMeta")
    return entry | {
        "type": "user",
        "message": {"content": queued["prompt"]},
        "origin": queued.get("origin") or entry.get("origin"),
        "isMeta": entry.get("isMeta") or not typed,
        "timestamp": entry.get("timestamp") or queued.get("timestamp"),
    }


def _skip_reason(entry: dict[str, Any]) -> str | None:
    """Why the record's flags rule it out as speech, if they do."""
    message, origin = entry["message"], (entry.get("origin") or {}).get("kind", "human")
    if entry.get("isSidechain"):
        return SUBAGENT
    if (
        entry.get("isMeta")
        or entry.get("isCompactSummary")
        or (entry["type"] == "user" and origin != "human")
    ):
        return HIDDEN
    if entry.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
        return NOTICE
    return None


def _event(entry: dict[str, Any], line: int) -> Turn | Skip:
    if reason := _skip_reason(entry):
        return Skip(reason)
    text = spoken(entry["message"]["content"])
    if isinstance(text, Skip):
        return text
    for tag in _INJECTED:
        text = without_tag(text, tag).strip()
    if not text or (entry["type"] == "user" and _MACHINE_WRITTEN.match(text)):
        return Skip(HIDDEN)
    uuid, session = entry.get("uuid"), entry.get("sessionId") or entry.get("session_id")
    # Resuming copies records into a new session under the same UUIDs.
    message_id = uuid if not uuid or len(uuid) >= 32 else f"{session}:{uuid}"
    return Turn(
        text=text,
        role=entry["type"],
        time=entry.get("timestamp"),
        id=str(message_id) if message_id else None,
        session=str(session) if session else None,
        line=line,
    )


def _rewound(nodes: dict[str, _Node]) -> set[str]:
    """Prompts that another prompt replaced, and all below them.

    Walking up from the last record is not enough: parallel tool calls fork the tree, and links go missing.
    """
    last = next((key for key in reversed(nodes) if nodes[key].turn and not nodes[key].queued), None)
    live = set(path_to(last, {key: node.parent for key, node in nodes.items()}))
    rewound: set[str] = set()
    for siblings in _sibling_prompts(nodes):
        kept = next((key for key in siblings if key in live), siblings[-1])
        rewound |= set(siblings) - {kept}
    for key, node in nodes.items():
        if node.parent in rewound:
            rewound.add(key)
    return rewound


def _sibling_prompts(nodes: dict[str, _Node]) -> list[list[str]]:
    """The user's prompts, grouped by the turn that they follow."""
    last_said: dict[str | None, str | None] = {}
    prompts: dict[str, list[str]] = {}
    for key, node in nodes.items():
        above = last_said.get(node.parent)
        last_said[key] = key if node.turn else above
        if above and node.turn and node.turn.role == "user" and not node.queued:
            prompts.setdefault(above, []).append(key)
    return list(prompts.values())


READER = Reader(name="claude-code", detect=detect, read=read, priority=85)
