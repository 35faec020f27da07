"""One file, as a reader sees it."""

import io
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import TextIO

from graphmem.errors import LimitError
from graphmem.ingest.readers import limits
from graphmem.ingest.readers.sources import Source

_HEAD_CHARACTERS = 1 << 18
_HEAD_LINES = 200
_JSON_START = re.compile(r'^(?:\{\s*["}]|\[\s*(?:[\[{]|\]\s*\Z))', re.MULTILINE)
_JSON_KEY = re.compile(r'(?<!\\)"([^"\\\n]{1,40})"\s*:')
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,20}m")


class Transcript:
    """Decoded text, with every kind of line end as a newline."""

    def __init__(self, source: Source, encoding: str) -> None:
        self._source = source
        self._encoding = encoding

    @property
    def path(self) -> PurePath:
        """Its name and folders. It may be inside a zip, so use `open` or `lines` to read it."""
        return self._source.path

    def open(self) -> TextIO:
        return io.TextIOWrapper(self._source.open(), encoding=self._encoding, errors="replace")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and text, without trailing space and with no-break spaces as spaces."""
        with self.open() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(limits.LINE_CHARACTERS + 1), ""), 1):
                if len(line) > limits.LINE_CHARACTERS:
                    raise LimitError(
                        f"line {number} is past the limit of {limits.LINE_CHARACTERS:,} characters"
                    )
                yield number, _tidy(line)

    @cached_property
    def head(self) -> str:
        """The start of the text, to detect the format by."""
        with self.open() as stream:
            return stream.read(_HEAD_CHARACTERS)

    @cached_property
    def head_lines(self) -> list[str]:
        """The first lines that are not blank."""
        return list(islice(filter(None, map(_tidy, self.head.split("\n"))), _HEAD_LINES))

    @cached_property
    def json_keys(self) -> frozenset[str]:
        """The keys, at any depth, near the start of a JSON or JSON Lines file. Empty for other files."""
        first, _, rest = self.head.lstrip().partition("\n")
        # The first line may be a code fence or a comment, or the tail of a record that was cut.
        spoiled = first.startswith(("```", "//")) or first.rstrip().endswith("}")
        is_json = _JSON_START.match(f"{first}\n{rest}") or (spoiled and _JSON_START.match(rest))
        return frozenset(_JSON_KEY.findall(self.head)) if is_json else frozenset()

    def neighbour(self, path: PurePath) -> "Transcript | None":
        """Another UTF-8 file of the same folder or zip. It is the same object for each file that asks."""
        cache = self._source.cache
        if path not in cache:
            opener = self._source.neighbour(path)
            cache[path] = opener and Transcript(Source(name=path.name, path=path, open=opener), "utf-8-sig")
        found: Transcript | None = cache[path]
        return found


def _tidy(line: str) -> str:
    return COLOUR_CODE.sub("", line).replace("\xa0", " ").lstrip("\ufeff").rstrip().rstrip("\0\x1a").rstrip()
