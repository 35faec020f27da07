"""What an application attaches to a message, and the filter that picks messages by it."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from graphmem.errors import InputError, LimitError
from graphmem.model.names import checked_name, checked_text

MAX_KEYS = 64
MAX_KEY = 100
MAX_SIZE = 16_000
"""Characters, as JSON."""
MAX_DEPTH = 8
MAX_CHOICES = 1000

Tag = tuple[str, str]
"""A key, and one of its values as text."""


def checked_metadata(given: object) -> dict[str, Any]:
    """A copy that every store, and JSON, gives back as it is."""
    if given is None:
        return {}
    metadata = {key: _as_json(value, f"metadata[{key!r}]", 1) for key, value in _items(given, "metadata")}
    if (size := len(json.dumps(metadata, ensure_ascii=False))) > MAX_SIZE:
        raise LimitError(f"metadata has {size:,} characters as JSON; the limit is {MAX_SIZE:,}")
    return metadata


def tags(metadata: Mapping[str, Any]) -> set[Tag]:
    """What a filter can match: each plain value, and each plain member of a list."""
    return {
        (key, _as_text(one))
        for key, value in metadata.items()
        for one in (value if isinstance(value, list) else [value])
        if isinstance(one, str | int | float)
    }


def strings(value: object) -> Iterator[str]:
    """All the text among metadata's values, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from strings(one)


@dataclass(frozen=True, slots=True)
class Where:
    """A message matches if it has a tag from each group."""

    groups: tuple[frozenset[Tag], ...]

    @classmethod
    def read(cls, given: Mapping[str, Any] | None) -> Self | None:
        """None if it would let everything through."""
        groups = () if given is None else tuple(_choices(key, value) for key, value in _items(given, "where"))
        return cls(groups) if groups else None

    def matches(self, metadata: Mapping[str, Any]) -> bool:
        return bool(metadata) and not any(map(tags(metadata).isdisjoint, self.groups))


def _choices(key: str, value: object) -> frozenset[Tag]:
    what = f"where[{key!r}]"
    values = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    if not all(isinstance(one, str | int | float) for one in values):
        raise InputError(f"{what} must be text, a number or a boolean, or a list of them to match any")
    if len(values) > MAX_CHOICES:
        raise LimitError(f"{what} has {len(values):,} values; the limit is {MAX_CHOICES:,}")
    return frozenset(tags({key: _as_json(values, what, 1)}))


def _as_text(value: str | float) -> str:
    """A command line or a URL cannot tell 42 from "42", so no filter does."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _items(given: object, what: str) -> Iterator[tuple[str, object]]:
    if not isinstance(given, Mapping):
        raise InputError(f'{what} must be a mapping, as {{"repo": "billing"}}, not {type(given).__name__}')
    if len(given) > MAX_KEYS:
        raise LimitError(f"{what} has {len(given):,} keys; the limit is {MAX_KEYS}")
    return ((checked_name(key, f"a key of {what}", MAX_KEY), value) for key, value in given.items())


def _as_json(value: object, what: str, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise LimitError(f"{what} is nested more than {MAX_DEPTH} deep")
    if isinstance(value, Mapping):
        return {key: _as_json(one, what, depth + 1) for key, one in _items(value, what)}
    if isinstance(value, list | tuple):
        return [_as_json(one, what, depth + 1) for one in value]
    return None if value is None else _scalar(value, what)


def _scalar(value: object, what: str) -> str | int | float:
    """Text, a number or a boolean, as a built-in type: the stores do not take subclasses."""
    if isinstance(value, str):
        return str.__str__(checked_text(value, what, MAX_SIZE))
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise LimitError(f"{what} is a whole number of more than 64 bits; give it as text")
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise InputError(f"{what} must be a finite number, not {value}")
        return float(value)
    raise InputError(f"{what} is of the type {type(value).__name__}, which JSON cannot hold; give it as text")
