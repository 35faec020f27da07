"""What the tests of forgetting, merging and archives share."""

from dataclasses import replace

from graphmem.model import times
from graphmem.stores.tables import TABLES, encode


def say(memory, id, text, *, speaker="Maya", day=None, session="s1", **options):
    """By default, the message with the id m7 is said on the 7th of January 2024."""
    time = day or f"2024-01-{int(id[1:]):02}T12:00:00Z"
    message = {"id": id, "speaker": speaker, "text": text, "time": time}
    return memory.add([message], session=session, **options)


def held(memory, subject, relation=None, **clocks):
    return sorted(fact.object for fact in memory.facts(subject, relation, **clocks))


def stored(memory):
    """Every record of the scope, as JSON."""
    reader = memory._store.reader(memory.scope)
    return sorted(encode(row) for kind in TABLES for row in reader.scan(kind, history=True))


def moment(memory):
    """A recorded time that has every write so far, and no later one."""
    return memory._store.reader(memory.scope).head().recorded or times.now()


def whole_timeline(memory, **clocks):
    """Without `recorded_to`, which is the one part of a past answer that a later write fills in."""
    return [replace(fact, recorded_to=None) for fact in memory.timeline(**clocks)]
