"""Check the rows of `add_facts`, which come as mappings or from a file."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import tzinfo
from itertools import islice
from typing import IO, Any

from graphmem.errors import InputError, LimitError
from graphmem.ingest.facts import exact, files
from graphmem.model.times import is_wall_clock, local_time

Facts = Iterable[Mapping[str, Any]] | str | os.PathLike[str] | IO[bytes]

MAX_FACTS = 100_000

_TIMES = ("valid_from", "valid_to", "said_at")
_FIELDS = ("subject", "relation", "object", "value", "value_type", *_TIMES, "alongside", "reason")


def requests(facts: Facts, zone: tzinfo, limit: int) -> list[exact.Request]:
    rows = list(islice(_placed(facts), limit + 1))
    if len(rows) > limit:
        raise LimitError(f"one batch in this store may have at most {limit:,} facts; split it")
    checked = []
    for place, row in rows:
        with exact.located(place):
            checked.append(replace(_request(row, zone), place=place))
    return checked


def _placed(facts: Any) -> Iterable[tuple[str, object]]:
    if isinstance(facts, str | os.PathLike) or hasattr(facts, "read"):
        return files.rows(facts)
    if isinstance(facts, Mapping | bytes) or not isinstance(facts, Iterable):
        raise InputError(f"facts must be a list of mappings, or a file, not {type(facts).__name__}")
    return ((f"row {number}", row) for number, row in enumerate(facts, 1))


def _request(row: object, zone: tzinfo) -> exact.Request:
    if not isinstance(row, Mapping):
        raise InputError(f"a fact must be a mapping with `subject` and `relation`, not {type(row).__name__}")
    for name in (name for name in row if name not in _FIELDS):
        raise InputError(f"{str(name)[:40]!r} is not one of a fact's fields: {', '.join(_FIELDS)}")
    for name in (name for name in _FIELDS[:2] if row.get(name) is None):
        raise InputError(f"it has no {name}")
    if row.get("alongside") not in (None, True, False):
        raise InputError("alongside must be true or false")
    start, end, said_at = (
        local_time(row[name], name, zone) if is_wall_clock(row.get(name)) else row.get(name)
        for name in _TIMES
    )
    return exact.request(
        "holds" if start is None else "starts",
        row["subject"],
        row["relation"],
        row.get("object"),
        row.get("value"),
        value_type=row.get("value_type"),
        start=start,
        end=end,
        said_at=said_at,
        alongside=bool(row.get("alongside")),
        reason=row.get("reason"),
    )
