"""The fence around recalled text, which keeps a memory from learning its own recall again."""

import re

TAG = "graphmem-context"
_TAGS = rf"(?:{TAG}|memory-context)"  # the second is Hermes Agent's
_FENCE = re.compile(rf"<(?P<closes>/?){_TAGS}(?:\s[^<>]{{0,200}})?>", re.IGNORECASE)
# Wider than a real tag, since a model reads "< /Graphmem-Context" as one too.
_LOOKS_LIKE_FENCE = re.compile(rf"[<＜](?=[\s/\u200b-\u200f\u2060\ufeff]{{0,20}}{_TAGS})", re.IGNORECASE)


def fenced(body: str, *, partial: bool = False) -> str:
    """Nothing in the body can close the fence or open another."""
    mark = ' partial="true"' if partial else ""
    return f"<{TAG}{mark}>\n{defused(body)}\n</{TAG}>"


def defused(text: str) -> str:
    return _LOOKS_LIKE_FENCE.sub("‹", text)


def strip_recall(text: str) -> str:
    """Remove fenced blocks, nested ones too. Text without any comes back untouched.

    A block that was cut off runs to the end. A tag in mid-line that is never closed is only a mention of one.
    """
    blocks: list[tuple[int, int]] = []
    opened: list[re.Match[str]] = []
    for tag in _FENCE.finditer(text):
        if not tag["closes"]:
            opened.append(tag)
        elif opened:
            blocks.append((opened.pop().start(), tag.end()))
    blocks += [(tag.start(), len(text)) for tag in opened if text.startswith(("\n", "\r"), tag.end())]
    if not blocks:
        return text
    kept, reached = [], 0
    for start, end in sorted(blocks):
        kept.append(text[reached:start].strip())
        reached = max(reached, end)
    kept.append(text[reached:].strip())
    return "\n".join(filter(None, kept))
