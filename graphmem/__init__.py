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
from graphmem.ingest.archive import Restored
from graphmem.ingest.consolidation import Conflict, Consolidation, Duplicate
from graphmem.ingest.forgetting import Erasure
from graphmem.ingest.readers.report import FileReport, IngestReport, Problem
from graphmem.memory import Memory
from graphmem.memory.asynchronous import AsyncMemory
from graphmem.notebook import Note
from graphmem.queries.ask import Answer, Understanding
from graphmem.queries.context import Context
from graphmem.queries.digest import Digest, DigestLine
from graphmem.queries.graph import Change, Connection, Entity, Node, Results, Subgraph
from graphmem.queries.profile import Profile
from graphmem.queries.search import Hit
from graphmem.values import Backlog, Evidence, Explanation, Fact, Failure, Message, Report, Usage

__all__ = [
    "AmbiguousNameError",
    "Answer",
    "AsyncMemory",
    "Backlog",
    "Change",
    "Conflict",
    "Connection",
    "Consolidation",
    "Context",
    "Digest",
    "DigestLine",
    "Duplicate",
    "Entity",
    "Erasure",
    "Evidence",
    "Explanation",
    "Fact",
    "Failure",
    "FileReport",
    "GraphmemError",
    "Hit",
    "IngestReport",
    "InputError",
    "LimitError",
    "Memory",
    "Message",
    "ModelError",
    "Node",
    "NotFoundError",
    "Note",
    "Problem",
    "Profile",
    "Report",
    "Restored",
    "Results",
    "StoreError",
    "StoreUnavailableError",
    "StoreVersionError",
    "Subgraph",
    "Understanding",
    "Usage",
]
