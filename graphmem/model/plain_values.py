"""A plain value's type. A value is stored and compared as text, and the type turns that text back."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from numbers import Integral

from graphmem.errors import InputError, LimitError
from graphmem.model.names import MAX_VALUE, checked_name
from graphmem.model.records import ValueType

Value = str | bool | int | float | Decimal | datetime | date

# Texts that differ in case or spacing are one value, so each of these takes any such spelling.
_PARSERS: dict[ValueType, Callable[[str], Value]] = {
    "text": str,
    "boolean": lambda text: bool(("false", "true").index(text.strip().casefold())),
    "integer": int,
    "float": float,
    "decimal": Decimal,
    "datetime": lambda text: datetime.fromisoformat(" ".join(text.upper().split())),
    "date": lambda text: date.fromisoformat(text.strip().upper()),
}
VALUE_TYPES = tuple(_PARSERS)


def spelled(value: object, value_type: str | None = None) -> tuple[str, ValueType]:
    """The value's text and type. With `value_type` it is converted first, as JSON and CSV need."""
    text, own = _spelled(value)
    if value_type is None:
        return text, own
    if value_type not in VALUE_TYPES:
        raise InputError(f"value_type must be one of {', '.join(VALUE_TYPES)}, not {str(value_type)[:40]!r}")
    return _spelled(parsed(text, value_type))


def parsed(text: str, value_type: ValueType) -> Value:
    try:
        return _PARSERS[value_type](text)
    except (ValueError, ArithmeticError):
        raise InputError(f"the value {text[:40]!r} is not of the type {value_type}") from None


def guessed(text: str) -> Value:
    """For a table's cell: the type that would spell it just so. 02139 stays text, and 1.10 keeps its 0."""
    for value_type in ("boolean", "integer", "decimal", "date", "datetime"):
        with suppress(InputError):
            if spelled(text, value_type)[0].casefold() == text.casefold().replace("z", "+00:00"):
                return parsed(text, value_type)
    return text


def _spelled(value: object) -> tuple[str, ValueType]:
    match value:
        case str():
            return checked_name(value, "value", MAX_VALUE), "text"
        case bool():
            return str(value), "boolean"
        case Integral() | float() | Decimal():
            return _number(value)
        case datetime() if 1 < value.year < 9999:  # so that it can be moved to any offset
            return value.isoformat(), "datetime"
        case datetime():
            raise InputError("a value that is a time must be between the years 2 and 9998")
        case date():
            return value.isoformat(), "date"
    raise InputError(f"value must be text, a number, a boolean or a date, not {type(value).__name__}")


def _number(value: Integral | float | Decimal) -> tuple[str, ValueType]:
    if isinstance(value, Integral):
        if abs(int(value)) >= 10**300:
            raise LimitError("value has more than 300 digits; give it as text")
        return str(int(value)), "integer"
    if (isinstance(value, Decimal) and not value.is_finite()) or not math.isfinite(value):
        raise InputError(f"value must be a finite number, not {str(value)[:40]}")
    if isinstance(value, float):
        return repr(float(value)), "float"
    return checked_name(format(value, "f" if value.adjusted() > -300 else ""), "value", MAX_VALUE), "decimal"
