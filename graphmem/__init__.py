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
from graphmem.values import Backlog, Evidence, Explanation, Fact, Failure, Message, Report, Usage

__all__ = [
    "AmbiguousNameError",
    "Backlog",
    "Evidence",
    "Explanation",
    "Fact",
    "Failure",
    "GraphmemError",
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
