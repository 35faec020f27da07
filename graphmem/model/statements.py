"""A statement is a stretch of a message that settles something, in the speaker's own words."""

import msgspec

KINDS = ("decision", "rule", "lesson", "commitment", "health", "state", "event", "proposal", "reply")
STATEMENTS = "statements"
"""The kind of `Vector` that holds a message's statements."""
WIDTH = 384


class Statement(msgspec.Struct, frozen=True, array_like=True):
    """A stored shape. It has no text, only a place in its message."""

    start: int
    end: int
    kind: str
    lasting: float
    """How likely it is to be worth remembering."""
    change: float
    """How likely it is to change something that was said earlier."""
    vector: bytes
    """Signed bytes. Near those of statements on the same matter, and of tasks that need it."""


def pack_statements(statements: list[Statement]) -> bytes:
    return msgspec.msgpack.encode(statements)


def unpack_statements(data: bytes) -> list[Statement]:
    return msgspec.msgpack.decode(data, type=list[Statement])
