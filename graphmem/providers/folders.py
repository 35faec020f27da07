"""Where graphmem keeps what it downloads."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """`GRAPHMEM_CACHE`, else the user's cache. It may not exist yet."""
    chosen = os.environ.get("GRAPHMEM_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("graphmem", appauthor=False)
