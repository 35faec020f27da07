"""Files that graphmem knows by sight and does not read, so that no general reader makes nonsense of them."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from graphmem.ingest.readers.transcript import Transcript

_MAGIC = {
    b"%PDF-": "it is a PDF; save it as text first",
    b"SQLite format 3\0": "it is an SQLite database; export its messages as text or CSV first",
    b"\x28\xb5\x2f\xfd": "it is compressed with Zstandard; unpack it first",
    b"\x1f\x8b\x08": "it is compressed with gzip; unpack it first",
    b"\xfd7zXZ\0": "it is compressed with xz; unpack it first",
    b"7z\xbc\xaf": "it is a 7z archive; unpack it first",
    b"Rar!\x1a": "it is a RAR archive; unpack it first",
}
_START_LINES = 12


@dataclass(frozen=True, slots=True)
class Foreign:
    """An entry of foreign.toml."""

    name: str
    keys: str = ""
    start: str = ""
    advice: str = "convert it to CSV with the columns time, speaker and text"
    chat: bool = True

    def __str__(self) -> str:
        return f"it is {self.name}, which graphmem does not read; {self.advice}"


@cache
def _known() -> list[Foreign]:
    text = files("graphmem.ingest.readers").joinpath("foreign.toml").read_text(encoding="utf-8")
    return [Foreign(**entry) for entry in tomllib.loads(text)["format"]]


def foreign_format(transcript: Transcript) -> Foreign | None:
    start = "\n".join(line[:300] for line in transcript.head_lines[:_START_LINES])
    for known in _known():
        if transcript.json_keys.issuperset(known.keys.split()) and re.match(known.start, start):
            return known
    return None


def binary_format(start: bytes) -> str | None:
    """Why a file with these first bytes is not read, if they tell."""
    return next((reason for magic, reason in _MAGIC.items() if start.startswith(magic)), None)
