"""Stores keep records and know nothing of time or ranking. `base` has the protocol."""

import os
from pathlib import Path

from graphmem import environment
from graphmem.errors import InputError
from graphmem.stores.base import Head, Reader, Store, Writer

__all__ = ["Head", "Reader", "Store", "Writer", "open_store"]

_NEO4J_SCHEMES = {base + tls for base in ("neo4j", "bolt") for tls in ("", "+s", "+ssc")}


def open_store(url: str | os.PathLike[str] | None = None) -> Store:
    """Choose the store that `url` names. It connects on first use."""
    address = os.fspath(url or environment.get("GRAPHMEM_URL") or _default_path())
    scheme, is_url, _ = address.partition("://")
    if address == "memory://":
        from graphmem.stores.networkx import NetworkXStore

        return NetworkXStore()
    if is_url and scheme.lower() in _NEO4J_SCHEMES:
        from graphmem.stores.neo4j import Neo4jStore

        return Neo4jStore(address)
    if is_url:
        raise InputError(f"unknown store {scheme}://; give a file path, memory://, neo4j://… or bolt://…")
    from graphmem.stores.sqlite import SQLiteStore

    return SQLiteStore(Path(address).expanduser())


def _default_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("graphmem", appauthor=False) / "memory.db"
