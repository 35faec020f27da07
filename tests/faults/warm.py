"""Imported once by the process from which the others are forked."""

import neo4j  # noqa: F401

from graphmem import Memory
from tests.faults.story import MESSAGES

with Memory("memory://") as memory:
    memory.add(MESSAGES)
