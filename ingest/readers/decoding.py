"""The encoding of a file."""

import codecs
import re
from dataclasses import dataclass
from typing import IO

_CHUNK = 1 << 20
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_WESTERN = re.compile(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])|(?<=[A-Za-z])[\x80-\xff]{2,3}(?=[a-z])")
_LEGACY = ["gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252", "cp1253", "cp1255", "cp1256"]


@dataclass(frozen=True, slots=True)
class Encoding:
    name: str
    guessed: bool = False
    damaged_line: int | None = None
    """The first line with bytes that are not valid, in a file that is otherwise UTF-8."""


def detect_encoding(stream: IO[bytes]) -> Encoding | None:
    """None if this is not text. All of the stream is checked, as the first accent may come late."""
    chunk = stream.read(_CHUNK)
    for bom, name in _BOMS:
        if chunk.startswith(bom):
            return Encoding(name)
    start = chunk[:4096]
    if wide := _unmarked_utf16(start):
        return Encoding(wide, guessed=True)
    if len(_CONTROL.findall(start)) > max(4, len(start) // 50):
        return None
    decoder, line, multibyte = codecs.getincrementaldecoder("utf-8")(), 1, 0
    while True:
        try:
            multibyte += len(chunk) - len(decoder.decode(chunk, final=not chunk))
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            if multibyte > 8 or start.startswith(codecs.BOM_UTF8) or _mostly_utf8(error.object):
                return Encoding("utf-8-sig", damaged_line=line)
            return Encoding(_legacy(error.object + stream.readline(_CHUNK)), guessed=True)
        if not chunk:
            return Encoding("utf-8-sig")
        line += chunk.count(b"\n")
        chunk = stream.read(_CHUNK)


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) < max(4, len(start) // 20) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - damaged >= 2 * damaged


def _legacy(data: bytes) -> str:
    """Guess a legacy encoding. Western and Chinese text are recognised by their bytes, the rest by a library.

    On a short chat, charset-normalizer alone misreads about half of such files, and chardet one in twelve.
    """
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:65_536]
    high = sum(map(len, _HIGH_RUN.findall(sample)))
    if sum(map(len, _WESTERN.findall(sample))) >= 0.6 * high:
        return "cp1252"
    characters = [c for c in sample.decode("gb18030", "replace") if not c.isascii()]
    leads = [c.encode("gb2312", "replace")[0] for c in characters]
    everyday = sum(0xA1 <= lead <= 0xA3 or 0xB0 <= lead <= 0xD7 for lead in leads)
    hangul = len(set(characters)) >= 6 and max(leads) <= 0xC8  # Korean uses only these first bytes
    if everyday >= 0.8 * len(leads):
        return "cp949" if hangul else "gb18030"

    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_LEGACY).best()
    return best.encoding if best else "cp1252" if "\ufffd" in characters else "gb18030"
