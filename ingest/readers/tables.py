"""Read delimited tables, detecting the separator and the header row."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from graphmem.ingest.readers import limits
from graphmem.ingest.readers.events import Broken
from graphmem.ingest.readers.transcript import Transcript

_SEPARATORS = ",\t;|，"
_HEADER_WITHIN = 30
_RULE = re.compile(r"[\s|:-]*|```\w*")


@dataclass(frozen=True, slots=True)
class Header:
    text: str
    separator: str
    names: list[str]


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]
    extra: list[str]
    """The cells beyond the header's last column."""
    missing: int


def find_header(transcript: Transcript, is_header: Callable[[list[str]], bool]) -> Header | None:
    for line in [] if transcript.json_keys else transcript.head_lines[:_HEADER_WITHIN]:
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            with suppress(csv.Error):
                names = [
                    name.strip()
                    for name in next(
                        csv.reader([line[:5000]], delimiter=separator, skipinitialspace=True), []
                    )
                ]
                if is_header(names):
                    return Header(line, separator, names)
    return None


def rows(transcript: Transcript, header: Header) -> Iterator[Row | Broken]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    lines = _Lines(transcript.lines())
    for line in lines:
        lines.taken.clear()
        if line == f"{header.text}\n":
            break
    while True:
        lines.taken.clear()
        # A quote left open in lines that were given back would fail as the first did, after as long a search.
        source = islice(lines, 1) if len(lines.again) > 1 else lines
        try:
            cells = next(csv.reader(source, delimiter=header.separator, skipinitialspace=True, strict=True))
        except StopIteration:
            return
        except csv.Error:
            # A stray quote must not swallow the rows below it.
            lines.again.extendleft(reversed(lines.taken[1:]))
            cells = lines.taken[0][1].split(header.separator)
            if len(cells) != len(header.names):
                yield Broken(lines.taken[0][0], "the row's quotes do not pair up")
                continue
        number, text = lines.taken[0]
        if text != header.text and any(map(str.strip, cells)) and not _RULE.fullmatch(text):
            yield _row(number, cells, header.names)


def _row(line: int, cells: list[str], names: list[str]) -> Row:
    padded = [cell.strip() for cell in cells] + [""] * len(names)
    named = dict(reversed(list(zip(names, padded, strict=False))))  # the first of two like-named columns
    extra = cells[len(names) :]
    return Row(line, named, extra if any(map(str.strip, extra)) else [], max(0, len(names) - len(cells)))


class _Lines:
    """Lines for the csv module, which can be given back."""

    def __init__(self, lines: Iterator[tuple[int, str]]) -> None:
        self._lines = lines
        self.taken: list[tuple[int, str]] = []
        self.again: deque[tuple[int, str]] = deque()

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        self.taken.append(self.again.popleft() if self.again else next(self._lines))
        return f"{self.taken[-1][1]}\n"
