"""A conversation in which facts begin, end and are corrected, and a way to compare what stores make of it."""

from collections import Counter

import msgspec

from graphmem.stores.tables import TABLES

_TURNS = [
    ("2019-03-02", "Maya", "I live in Paris and I work at Acme."),
    ("2019-03-02", "Tom", "I moved to Oslo in 2017. My sister Ana lives in Porto."),
    ("2019-03-02", "Maya", "I'm allergic to peanuts."),
    ("2019-03-02", "Tom", "Good to know!"),
    ("2020-07-11", "Maya", "I moved to Berlin last month."),
    ("2020-07-11", "Tom", "I started working at Globex in May."),
    ("2020-07-11", "Maya", "I love climbing."),
    ("2020-07-11", "Maya", "I still work at Acme."),
    ("2021-09-20", "Tom", "I moved to Austin last week."),
    ("2021-09-20", "Tom", "Sorry, I meant Boston."),
    ("2021-09-20", "Maya", "I quit my job at Acme yesterday."),
    ("2021-09-20", "Maya", "I'm learning Rust."),
    ("2023-01-15", "Maya", "I joined Initech in November."),
    ("2023-01-15", "Tom", "Ana moved to Madrid in 2022."),
    ("2023-01-15", "Maya", "I moved back to Paris last week."),
    ("2023-01-15", "Tom", "I used to play the cello."),
]
MESSAGES = [
    {"id": f"m{n}", "time": f"{day}T10:{n:02}:00Z", "session": day, "speaker": speaker, "text": text}
    for n, (day, speaker, text) in enumerate(_TURNS)
]


def contents(memory):
    """How often each record is there, old versions included, whenever it was recorded."""
    reader = memory._store.reader(memory.scope)
    return Counter(_timeless(row) for kind in TABLES for row in reader.scan(kind, history=True))


def _timeless(row):
    fields = msgspec.to_builtins(row)
    fields.pop("recorded_from", None)
    closed = fields.pop("recorded_to", None) is not None
    return f"{'closed ' * closed}{type(row).__name__} {fields}"


def periods(memory):
    return sorted(
        (f.subject, f.relation, f.object, f.status, str(f.valid_from), str(f.valid_to), len(f.evidence))
        for f in memory.timeline()
    )
