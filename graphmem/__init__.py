"""A temporal knowledge-graph memory for AI agents."""

from graphmem.errors import (
    AmbiguousNameError,
    GraphmemError,
    InputError,
    LimitError,
    ModelError,
    NotFoundError,
    StoreError,
    StoreUnavailableError,
    StoreVersionError,
)
from graphmem.memory import Memory
from graphmem.queries.context import Context
from graphmem.queries.search import Hit
from graphmem.values import Backlog, Evidence, Explanation, Fact, Failure, Message, Report, Usage

__all__ = [
    "AmbiguousNameError",
    "Backlog",
    "Context",
    "Evidence",
    "Explanation",
    "Fact",
    "Failure",
    "GraphmemError",
    "Hit",
    "InputError",
    "LimitError",
    "Memory",
    "Message",
    "ModelError",
    "NotFoundError",
    "Report",
    "StoreError",
    "StoreUnavailableError",
    "StoreVersionError",
    "Usage",
]
