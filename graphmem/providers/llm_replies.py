"""Finds the answer in what a model wrote: after its thinking, inside fences or prose, or cut short."""

import json
import re
from typing import Any, NamedTuple

_THINKING_OPENS = re.compile(r"\s*<(?:think|thinking|reasoning)>")
_THINKING_CLOSES = re.compile(r"</(?:think|thinking|reasoning)>")
# Stricter, so that a tag that is merely quoted does not count.
_CLOSES_ALONE = re.compile(r"\n</think>|</think>(?=[\n{]|\Z)")
_FENCE = re.compile(r"```[A-Za-z]*\s*")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\],]|[^"{}\[\],]++', re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_TYPES: dict[str, type] = {"array": list, "object": dict, "string": str, "boolean": bool}
_MOST_STARTS = 200


class Found(NamedTuple):
    value: dict[str, Any]
    cut_off: bool


def citing_schema(items: str, sources: str) -> dict[str, Any]:
    """The schema of {items: [{"text": "…", sources: [1, 2]}]}: texts that cite numbered sources."""
    item = {
        "type": "object",
        "properties": {"text": {"type": "string"}, sources: {"type": "array", "items": {"type": "integer"}}},
        "required": ["text", sources],
        "additionalProperties": False,
    }
    return {
        "type": "object",
        "properties": {items: {"type": "array", "items": item}},
        "required": [items],
        "additionalProperties": False,
    }


def without_thinking(text: str) -> str:
    """Some chat templates open the block themselves, so that the reply holds only its closing tag."""
    text = text.strip()
    if text.startswith(("{", "[", "```")):
        return text
    opened = _THINKING_OPENS.match(text)
    if closing := (_THINKING_CLOSES if opened else _CLOSES_ALONE).search(text):
        return text[closing.end() :].strip()
    return "" if opened else text


def find_json(text: str, schema: dict[str, Any]) -> Found | None:
    """The last object whose top level fits the schema. An echo of the schema does not."""
    text = without_thinking(text)
    if fence := _FENCE.match(text):
        text = text[fence.end() :]
    if text.startswith("[") and len(required := schema.get("required", ())) == 1:
        _, end, cut_off = _mend(text, 0)  # a bare list stands for the one member that is required
        text = "{" + json.dumps(required[0]) + ":" + text[:end] + ("" if cut_off else "}") + text[end:]
    found, position = None, 0
    for _ in range(_MOST_STARTS):
        start = text.find("{", position)
        if start < 0:
            break
        source, end, cut_off = _mend(text, start)
        whole = _parse(source)
        value = _unwrap(whole, schema)
        if value is not None:
            found = Found(value, cut_off)
        # A part of some other JSON is no answer: taking one would lose the rest without a word.
        position = start + 1 if whole is None or (cut_off and value is None) else end
    return found


def _unwrap(value: Any, schema: dict[str, Any], depth: int = 2) -> dict[str, Any] | None:
    """The value if it fits, else its one member that does, as under an echoed "properties"."""
    if (fitting := _fit(value, schema)) is not None or not (depth and isinstance(value, dict)):
        return fitting
    inner = [one for member in value.values() if (one := _unwrap(member, schema, depth - 1))]
    return inner[0] if len(inner) == 1 else None


def _mend(text: str, start: int) -> tuple[str, int, bool]:
    """The JSON that opens at `start`, less trailing commas; where it ends; and whether it was cut off.

    A cut-off list keeps only its whole items, since half a claim can say the opposite of the whole.
    """
    pieces: list[str] = []
    closers: list[str] = []
    kept, tail = 0, ""
    for match in _TOKEN.finditer(text, start):
        token = match.group()
        if token.isspace():
            continue
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
        elif token in ("}", "]"):
            closers.pop()
            if pieces[-1] == ",":
                pieces.pop()
        pieces.append(token)
        if not closers:
            return "".join(pieces), match.end(), False
        if closers in (["}"], ["}", "]"]) and token in (",", "[", "]", "}"):
            kept, tail = len(pieces) - (token == ","), "".join(reversed(closers))
    return "".join(pieces[:kept]) + tail, len(text), True


def _parse(source: str) -> Any:
    try:
        return json.loads(source, strict=False)
    except (ValueError, RecursionError):
        return None


def _fit(value: Any, schema: dict[str, Any]) -> dict[str, Any] | None:
    """The object's known members, if those required are there and all have the right types."""
    properties = schema.get("properties", {})
    if not isinstance(value, dict) or value == schema:
        return None
    if not properties:
        return value
    members = {name: value[name] for name in properties if name in value}
    if not members or not members.keys() >= set(schema.get("required", ())):
        return None
    for name, shape in properties.items():
        if shape.get("type") == "array" and members.get(name) is None:
            members[name] = []
        wanted = _TYPES.get(str(shape.get("type")), object)
        if name in members and not isinstance(members[name], wanted):
            return None
    return members
