"""The words in a model API's `content`, which may be a string or a list of typed blocks."""

import re
from typing import Any

from graphmem.ingest.readers.events import EMPTY, MEDIA, THINKING, TOOL, Skip
from graphmem.ingest.readers.locales import keyword

_TEXT_BLOCKS = ("text", "input_text", "output_text", "audio_transcription")
_MEDIA_TOKEN = re.compile(r"<(?:image|video|audio)>")
_MACHINE_TAGS = {
    "think": THINKING,
    "thinking": THINKING,
    "antThinking": THINKING,
    "tool_call": TOOL,
    "tool_response": TOOL,
}


def spoken(content: Any) -> str | Skip:
    """The text, or the reason that there is none."""
    if isinstance(content, bool):
        raise TypeError(content)
    if isinstance(content, int | float):
        return str(content)
    blocks = content if isinstance(content, list) else [content]
    texts, reason = [], EMPTY
    for block in filter(None, blocks):
        if isinstance(block, str):
            texts.append(block)
        elif (kind := _kind(block)) in _TEXT_BLOCKS:
            text = block.get("text") or ""
            texts.append(text["value"] if isinstance(text, dict) else text)
        else:
            reason = _reason(kind)
    text = "\n\n".join(filter(None, (text.strip() for text in texts)))
    for tag, why in _MACHINE_TAGS.items():
        if (rest := without_tag(text, tag)) != text:
            text, reason = rest, why
    if _MEDIA_TOKEN.search(text):
        text, reason = _MEDIA_TOKEN.sub("", text), MEDIA
    return text.strip() or Skip(reason)


def _kind(block: dict[str, Any]) -> str:
    if block.get("thought"):
        return "thinking"
    return keyword(
        block.get("type") or block.get("content_type") or ("text" if "text" in block else min(block))
    )


def _reason(kind: str) -> str:
    if re.search("think|thought|reasoning", kind):
        return THINKING
    return TOOL if re.search("tool|function|result|call", kind) else MEDIA


def without_tag(text: str, tag: str) -> str:
    """Drop each <tag>…</tag> that starts a line. One in mid-sentence is being talked about."""
    if f"<{tag}>" not in text:
        return text
    kept, at = [], 0
    opening = re.compile(rf"^[ \t]*<{tag}>", re.MULTILINE)
    while (found := opening.search(text, at)) and (end := text.find(f"</{tag}>", found.end())) >= 0:
        kept.append(text[at : found.start()])
        at = end + len(tag) + 3
    return "".join([*kept, text[at:]])
