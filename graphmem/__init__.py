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
from graphmem.notebook import Note
from graphmem.queries.context import Context
from graphmem.queries.graph import Change, Connection, Entity, Node, Results, Subgraph
from graphmem.queries.profile import Profile
from graphmem.queries.search import Hit
from graphmem.values import Backlog, Evidence, Explanation, Fact, Failure, Message, Report, Usage

__all__ = [
    "AmbiguousNameError",
    "Backlog",
    "Change",
    "Connection",
    "Context",
    "Entity",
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
    "Node",
    "NotFoundError",
    "Note",
    "Profile",
    "Report",
    "Results",
    "StoreError",
    "StoreUnavailableError",
    "StoreVersionError",
    "Subgraph",
    "Usage",
]
