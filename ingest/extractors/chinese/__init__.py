"""The local extractor for Chinese. Its words and wordings are in `data/`; `reader.py` lists the steps."""

from graphmem.ingest.extractors.chinese.reader import Chinese

__all__ = ["Chinese"]
