"""ChatGPT's export: conversations.json, in which each conversation is a tree of nodes."""

import re
from collections.abc import Iterator
from typing import Any

from graphmem.ingest.readers import Event, Reader, Skip, Transcript, Turn
from graphmem.ingest.readers.content import spoken
from graphmem.ingest.readers.events import BRANCH, HIDDEN, SYSTEM, THINKING, TOOL
from graphmem.ingest.readers.json_stream import Record, read_each, records, unwrapped
from graphmem.ingest.readers.locales import keyword
from graphmem.ingest.readers.trees import leaves, path_to

_CITATION = re.compile(r" ?\ue200(?!entity)[^\ue200\ue201]{0,2000}\ue201| ?【\d+(?::\d+)?†[^【】]{0,200}】")
_ENTITY = re.compile(r'\ue200entity\ue202\["[^"]{0,80}", ?"([^"]{0,200})"[^\ue200\ue201]{0,500}\ue201')
_NOT_SPEECH = {
    "user_editable_context": HIDDEN,
    "model_editable_context": HIDDEN,
    "thoughts": THINKING,
    "reasoning_recap": THINKING,
}


def detect(transcript: Transcript) -> bool:
    keys = transcript.json_keys
    return "mapping" in keys and bool(keys & {"current_node", "author", "children", "parent"})


def read(transcript: Transcript) -> Iterator[Event]:
    return read_each(unwrapped(records(transcript), "mapping"), _conversation, "a ChatGPT conversation")


def _conversation(record: Record) -> Iterator[Event]:
    chat = record.value
    nodes = {key: node for key, node in chat["mapping"].items() if node}
    live = _live_branch(nodes, chat.get("current_node"))
    yield from (Skip(BRANCH) for key in nodes.keys() - set(live) if nodes[key].get("message"))
    session = chat.get("conversation_id") or chat.get("id")
    time = chat.get("create_time")

    def read_node(found: Record) -> Iterator[Event]:
        nonlocal time
        message = nodes[found.value]["message"]
        time = message.get("create_time") or time
        text = _words(message)
        yield (
            text
            if isinstance(text, Skip)
            else Turn(
                text=text,
                role=keyword(message["author"]["role"]),
                time=time,
                id=f"{session}:{found.value}" if session else None,
                session=str(session) if session else None,
                chat=f"{chat.get('create_time')} {live[0]}",
                line=record.line,
            )
        )

    found = (Record(key, record.line) for key in live if nodes[key].get("message"))
    yield from read_each(found, read_node, "a ChatGPT message")


def _live_branch(nodes: dict[str, Any], current: str | None) -> list[str]:
    parents = {key: node.get("parent") for key, node in nodes.items()}
    for key, node in nodes.items():
        for child in node.get("children") or ():
            if child in parents and not parents[child]:
                parents[child] = key
    if not any(parents.values()):
        return list(nodes)
    if current not in nodes:
        current = max(
            reversed(leaves(parents)),
            key=lambda key: float((nodes[key].get("message") or {}).get("create_time") or 0),
        )
    return path_to(current, parents)


def _words(message: dict[str, Any]) -> str | Skip:
    role, content = keyword(message["author"]["role"]), message.get("content") or {}
    kind = keyword(content.get("content_type", "text"))
    if role not in ("user", "assistant"):
        return Skip(SYSTEM if role == "system" else TOOL)
    if (message.get("metadata") or {}).get("is_visually_hidden_from_conversation"):
        return Skip(HIDDEN)
    if keyword(message.get("recipient") or "all") != "all" or kind not in ("text", "multimodal_text"):
        return Skip(_NOT_SPEECH.get(kind, TOOL))
    text = spoken(content.get("parts") or content.get("text"))
    return text if isinstance(text, Skip) else _CITATION.sub("", _ENTITY.sub(r"\1", text))


READER = Reader(
    name="chatgpt",
    detect=detect,
    read=read,
    priority=90,
    companions=(
        *("user.json", "user_settings.json", "export_manifest.json"),
        *("message_feedback.json", "model_comparisons.json", "shared_conversations.json"),
    ),
)
