"""A scope as JSON Lines: a header, a line for each record, and a checksum."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Restored:
    """What an archive held. `records` counts everything, history included."""

    messages: int
    entities: int
    facts: int
    records: int
