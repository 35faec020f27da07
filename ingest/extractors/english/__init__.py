"""The local extractor for English. `reader.py` lists its steps; wordings and word lists are in `data/`."""

from graphmem.ingest.extractors.english.reader import English

__all__ = ["English"]
