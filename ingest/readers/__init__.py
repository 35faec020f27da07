"""Transcript readers. One module in `formats/` is one format; `register_reader` adds your own."""

from graphmem.ingest.readers.events import Assumption, Broken, Event, Skip, Turn
from graphmem.ingest.readers.registry import Reader, register_reader
from graphmem.ingest.readers.transcript import Transcript

__all__ = ["Assumption", "Broken", "Event", "Reader", "Skip", "Transcript", "Turn", "register_reader"]
