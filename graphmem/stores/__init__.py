"""Stores keep records and know nothing of time or ranking. `base` has the protocol."""

import os
import re
from pathlib import Path

from graphmem import environment
from graphmem.errors import InputError
from graphmem.model.address import Address, hidden
from graphmem.stores.base import Head, Reader, Store, Writer

__all__ = ["Head", "Reader", "Store", "Writer", "open_store"]

_NEO4J_SCHEMES = {base + tls for base in ("neo4j", "bolt") for tls in ("", "+s", "+ssc")}
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*)://", re.IGNORECASE)
_CREDENTIALS = re.compile(r"(?![a-z]:[\\/])(//)?[^/\\:]*:.*@|.*://", re.IGNORECASE | re.DOTALL)
_SERVER = re.compile(
    r"""(//)?([^/\\]*@)?(
        ([\w.-]+|\[[0-9a-f:]+\]):\d+(/\w*)?                 # a host and a port
        | localhost | \d+(\.\d+){3} | [\w.-]+\.neo4j\.io/?  # a host that is nothing else
    ) | (neo4j|bolt)(\+ssc?|\+s)?(:|//).* | :?memory:/?     # a scheme, mistyped or passed through Path
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FORMS = "give a file path, memory://, neo4j://… or bolt://…"


def open_store(url: str | os.PathLike[str] | None = None) -> Store:
    """Choose the store that `url` names. It connects on first use."""
    url = hidden(url) or Address(environment.get("GRAPHMEM_URL") or _default_path())
    if os.fspath(url) == "memory://":
        from graphmem.stores.networkx import NetworkXStore

        return NetworkXStore()
    scheme = _scheme(url)
    if scheme in _NEO4J_SCHEMES:
        from graphmem.stores.neo4j import Neo4jStore

        return Neo4jStore(url)
    if scheme:
        raise InputError(f"unknown store {scheme}://; {_FORMS}")
    if _lacks_scheme(url):
        raise InputError(
            f"the store's address looks like a URL without its scheme; {_FORMS}. "
            "For a file of that name, give its absolute path"
        )
    from graphmem.stores.sqlite import SQLiteStore

    return SQLiteStore(Path(url).expanduser())


def _scheme(url: Address) -> str | None:
    found = _SCHEME.match(os.fspath(url))
    return found[1].lower() if found else None


def _lacks_scheme(url: Address) -> bool:
    """A file that is already there stays a file, unless its name holds a password."""
    if _CREDENTIALS.match(os.fspath(url).strip()):
        return True
    return bool(_SERVER.fullmatch(os.fspath(url).strip())) and not os.path.isfile(url)  # noqa: PTH113


def _default_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("graphmem", appauthor=False) / "memory.db"
