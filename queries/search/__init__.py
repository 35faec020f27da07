"""Search over messages, facts and entities. Import `searcher` late: it loads numpy."""

from graphmem.queries.search.hits import Hit, Kind

__all__ = ["Hit", "Kind"]
