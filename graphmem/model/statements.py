"""A statement is a stretch of a message that settles something, in the speaker's own words."""

from typing import Annotated

import msgspec
from msgspec import Meta

KINDS = ("decision", "rule", "lesson", "commitment", "health", "state", "event", "proposal", "reply")
STATEMENTS = "statements"
"""The kind of `Vector` that holds a message's statements."""
WIDTH = 384

_Chance = Annotated[float, Meta(ge=0, le=1)]


class Statement(msgspec.Struct, frozen=True, array_like=True):
    """A stored shape. It has no text, only a place in its message."""

    start: int
    end: int
    kind: Annotated[str, Meta(pattern=f"^({'|'.join(KINDS)})$")]
    lasting: _Chance
    """How likely it is to be worth remembering."""
    change: _Chance
    """How likely it is to change something that was said earlier."""
    vector: Annotated[bytes, Meta(min_length=WIDTH, max_length=WIDTH)]
    """Signed bytes. Near those of statements on the same matter, and of tasks that need it."""


def pack_statements(statements: list[Statement]) -> bytes:
    return msgspec.msgpack.encode(statements)


def unpack_statements(data: bytes) -> list[Statement]:
    return msgspec.msgpack.decode(data, type=list[Statement])
