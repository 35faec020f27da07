"""The encoding of a file: UTF-8 if it reads as that, else chardet's guess."""

import io
import re
from dataclasses import dataclass
from typing import IO

_CHUNK = 1 << 20
_NOT_UTF8 = re.compile("[\udc80-\udcff\0]")
# Among all that it knows, chardet misreads one short chat in twelve.
_LIKELY = (
    "utf-8 utf-16 utf-16-le utf-16-be utf-32 gb18030 big5 cp932 cp949 cp1251 cp1252 cp1253 cp1255 cp1256"
)


@dataclass(frozen=True, slots=True)
class Encoding:
    name: str
    guessed: bool = False
    damaged_line: int | None = None
    """The first line with bytes that are not valid, in a file that is otherwise UTF-8."""


def detect_encoding(stream: IO[bytes]) -> Encoding | None:
    """None if this is not text. All of the stream is read, as the first accent may come late."""
    text, line, valid = io.TextIOWrapper(stream, "utf-8", "surrogateescape", newline=""), 1, 0
    while chunk := text.read(_CHUNK):
        valid += len(chunk) - len(chunk.encode("ascii", "ignore"))
        if first := _NOT_UTF8.search(chunk.rstrip("\0")):
            start = chunk.rfind("\n", 0, first.start()) + 1
            # chardet takes a single damaged byte for proof of another encoding.
            if chunk[0] == "\ufeff" or valid >= 3 * len(_NOT_UTF8.findall(chunk)):
                return Encoding("utf-8-sig", damaged_line=line + chunk.count("\n", 0, start))
            return _guess(chunk[start:].encode("utf-8", "surrogateescape"))
        line += chunk.count("\n")
    return Encoding("utf-8-sig")


def _guess(sample: bytes) -> Encoding | None:
    import chardet  # slow to import, and seldom needed

    name = chardet.detect(sample, include_encodings=_LIKELY.split(), compat_names=False)["encoding"]
    return Encoding(name, guessed=name not in ("utf-8", "utf-16", "utf-32")) if name else None
