"""Check arguments that several methods take."""

from collections.abc import Iterable

from graphmem.errors import InputError
from graphmem.model.names import checked_name


def checked_count(value: object, what: str, unit: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise InputError(f"{what} must be a whole number of {unit}, 0 or more")
    return value


def message_ids(given: object) -> list[str]:
    """One id, or several."""
    ids = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    return [checked_name(one, "a message's id") for one in ids]
