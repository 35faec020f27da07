"""The shape of the model's answer, and how it is sorted by message."""

from datetime import datetime
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from graphmem.model.names import MAX_VALUE, checked_text
from graphmem.providers.llm_replies import find_json

Kind = Literal["holds", "starts", "ends", "used_to", "never", "cancelled", "postponed"]
T = TypeVar("T")


class Proposal(Struct, omit_defaults=True):
    """A claim as the model wrote it, before any check. The prompt explains the fields."""

    message: int
    quote: str
    subject: str
    relation: str
    object: str = ""
    kind: Kind = "holds"
    when: str = ""
    until: str = ""
    lasting: str = ""
    anchor: str = ""
    future: bool = False
    alongside: bool = False
    replaces: str = ""
    switches: bool = False
    corrects: bool = False
    reason: str = ""


class Named(Struct):
    name: str
    type: str = ""
    messages: list[int] = []


class Answer(Struct, omit_defaults=True):
    """What the model made of one message. This is what the cache keeps."""

    claims: list[Proposal] = []
    types: dict[str, str] = {}
    """From each entity's name to its type."""
    earlier: dict[str, datetime] = {}
    """Words of the claims that an earlier message of the call has, and when it was said."""


def _array_of(kind: type) -> dict[str, Any]:
    """Without references, titles or defaults, which some providers refuse and all charge for."""
    (shape,) = msgspec.json.schema_components([kind])[1].values()
    properties = {
        name: {"type": "string"} | {key: value for key, value in field.items() if key != "default"}
        for name, field in shape["properties"].items()
    }
    return {
        "type": "array",
        "items": {"type": "object", "properties": properties, "required": shape["required"]},
    }


SCHEMA = {
    "type": "object",
    "properties": {"entities": _array_of(Named), "claims": _array_of(Proposal)},
    "required": ["entities", "claims"],
}


def read_reply(text: str, count: int) -> tuple[list[Answer], int] | None:
    """As `sort_by_message`. None if the reply has another shape, which is not the same as finding nothing."""
    found = find_json(text, SCHEMA | {"required": ["claims"]})
    if found is None:
        return None
    answers, malformed = sort_by_message(found.value, count, cut_off=found.cut_off)
    return None if 2 * malformed > len(found.value["claims"]) else (answers, malformed)


def sort_by_message(value: dict[str, Any], count: int, *, cut_off: bool) -> tuple[list[Answer], int]:
    """The answers for the first messages, as far as they are whole, and how many claims were malformed."""
    answers = [Answer() for _ in range(count)]
    claims = [_convert(item, Proposal) for item in value["claims"]]
    usable = [claim for claim in claims if claim and 1 <= claim.message <= count]
    for claim in usable:
        answers[claim.message - 1].claims.append(claim)
    for entity in filter(None, (_convert(item, Named) for item in value["entities"])):
        for number in entity.messages:
            if 1 <= number <= count:
                answers[number - 1].types[entity.name] = entity.type
    if cut_off:
        numbers = [claim.message for claim in usable]
        del answers[numbers[-1] - 1 if numbers and numbers == sorted(numbers) else 0 :]
    return answers, len(claims) - len(usable)


def _convert(item: object, kind: type[T]) -> T | None:
    try:
        return convert(item, kind) if isinstance(item, dict) else None
    except ValueError:
        return None


def convert(item: dict[str, Any], kind: type[T]) -> T:
    """Raises a ValueError that names the fault."""
    given = {name: value for name, value in item.items() if value not in (None, "")}
    given |= {name: str(value) for name, value in given.items() if type(value) in (int, float)}
    for name, value in given.items():
        if isinstance(value, str):
            checked_text(value, f"`{name}`", MAX_VALUE)
    return msgspec.convert(given, kind, strict=False)
