"""Where graphmem keeps what it downloads."""

from pathlib import Path

import platformdirs

from graphmem import environment


def cache_folder() -> Path:
    """`GRAPHMEM_CACHE`, else the user's cache. It may not exist yet."""
    chosen = environment.get("GRAPHMEM_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("graphmem", appauthor=False)
