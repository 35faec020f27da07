"""Check a caller's limits and budgets."""

from graphmem.errors import InputError


def checked_count(value: object, what: str, unit: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise InputError(f"{what} must be a whole number of {unit}, 0 or more")
    return value
