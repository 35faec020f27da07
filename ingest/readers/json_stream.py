"""JSON and JSON Lines, one record at a time.

The standard decoder parses each record. This finds where they start, so that each has a line number and a
broken one costs only itself; streaming parsers offer neither.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from graphmem.errors import InputError, LimitError
from graphmem.ingest.readers import limits
from graphmem.ingest.readers.events import Broken, Event
from graphmem.ingest.readers.transcript import Transcript

_CHUNK = 1 << 18
_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[\s\ufeff\0]*")
_FIRST_KEY = re.compile(r'\{\s{0,80}"\w{1,40}"')
_MOST_BLIND_RETRIES = 100


@dataclass(frozen=True, slots=True)
class Record:
    value: Any
    line: int
    array: int = 0
    """Which of the file's top-level arrays it is in, counted from 1."""


class BrokenJsonError(InputError):
    """The text at the cursor is not JSON."""


class Cursor:
    """A position in a JSON text, of which only the current record is held in memory."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._text = ""
        self._at = 0
        self._indent: str | None = ""  # None when the cursor is not at the first word of its line
        self.line = 1

    def peek(self) -> str:
        """The next character that is not space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read(_CHUNK):
                return self._text[self._at : self._at + 1]

    def take(self, character: str) -> bool:
        if found := self.peek() == character:
            self._move(self._at + 1)
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.pos >= len(self._text) - 16 or error.msg.startswith("Unterminated")
                if cut and self._grow():
                    continue
                raise BrokenJsonError(
                    "the JSON is cut short" if cut else f"broken JSON ({error.msg})"
                ) from None
            except RecursionError:
                raise BrokenJsonError("the JSON is nested past the limit of about 1,000 levels") from None
            except ValueError:
                raise BrokenJsonError("the JSON has a number with thousands of digits") from None
            if end < len(self._text) - 2 or not self._grow():  # a number may go on in the next chunk
                self._move(end)
                return value

    def keys(self) -> Iterator[str]:
        """Enter an object. The caller consumes each key's value."""
        self.take("{")
        while not self.take("}"):
            key = self.value()
            if not isinstance(key, str) or not self.take(":"):
                raise BrokenJsonError("broken JSON (expecting a key)")
            yield key
            self.take(",")

    def items(self, array: int = 0) -> Iterator[Record | Broken]:
        """Enter an array and read its items."""
        self.take("[")
        blind_retries = 0
        while not self.take("]"):
            if not self.peek():
                yield Broken(self.line, "the JSON is cut short")
                return
            blind = self._indent is None
            record = self.record(array)
            yield record
            blind_retries += blind and isinstance(record, Broken)
            if blind_retries > _MOST_BLIND_RETRIES:
                raise BrokenJsonError("the JSON is too broken to read any further")
            if isinstance(record, Broken) and not self.peek():
                return
            self.take(",")

    def record(self, array: int = 0) -> Record | Broken:
        """The next value. After a broken one, the cursor goes to where another starts as it did."""
        self.peek()
        line = self.line
        try:
            return Record(self.value(), line, array)
        except BrokenJsonError as error:
            key = _FIRST_KEY.match(self._text, self._at)
            marker = (
                f"\n{self._indent or ''}{{" if self._indent is not None or not (key and array) else key[0]
            )
            self._skip_to(marker)
            lost = not self.peek() and self.line > line + 1
            return Broken(line, f"{error}; nothing after it could be read" if lost else str(error))

    def skip_line(self) -> None:
        self._skip_to("\n")

    def _skip_to(self, marker: str) -> None:
        self._move(min(self._at + 1, len(self._text)))
        while (found := self._text.find(marker, self._at)) < 0:
            self._move(max(self._at, len(self._text) - len(marker)))
            if not self._read(_CHUNK):
                found = len(self._text)
                break
        self._move(found)

    def _move(self, end: int) -> None:
        if end == self._at:
            return
        if (newline := self._text.rfind("\n", self._at, end)) >= 0:
            self.line += self._text.count("\n", self._at, end)
            self._at, self._indent = newline + 1, ""
        if self._indent is not None:
            passed = self._text[self._at : min(end, self._at + 200)]
            self._indent = None if passed.strip() else (self._indent + passed)[:200]
        self._at = end

    def _grow(self) -> bool:
        held = len(self._text) - self._at
        if held > limits.RECORD_CHARACTERS:
            raise LimitError(
                f"the record at line {self.line} is past the limit of {limits.RECORD_CHARACTERS:,} characters"
            )
        return self._read(max(_CHUNK, min(held, limits.RECORD_CHARACTERS + 1 - held)))

    def _read(self, size: int) -> bool:
        if more := self._stream.read(size):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def records(transcript: Transcript) -> Iterator[Record | Broken]:
    """The items of a top-level array, or the values that follow one another in the file."""
    with transcript.open() as stream:
        cursor, arrays = Cursor(stream), 0
        try:
            while first := cursor.peek():
                if first == "[":
                    arrays += 1
                    yield from cursor.items(arrays)
                elif first in "`/":  # a code fence or a comment
                    cursor.skip_line()
                elif not cursor.take(","):
                    yield cursor.record()
        except BrokenJsonError as error:
            yield Broken(cursor.line, str(error))


def read_each(
    found: Iterable[Record | Broken], read: Callable[[Record], Iterable[Event]], what: str
) -> Iterator[Event]:
    """Apply `read` to each record. One whose shape makes it fail is reported as not being `what`."""
    for record in found:
        if isinstance(record, Broken):
            yield record
            continue
        try:
            yield from read(record)
        except KeyError as error:
            yield Broken(record.line, f"not {what}: it has no {error}")
        except (AttributeError, IndexError, TypeError, ValueError, OverflowError, RecursionError):
            yield Broken(record.line, f"not {what}")


def unwrapped(found: Iterable[Record | Broken], *keys: str) -> Iterator[Record | Broken]:
    """Open wrappers such as {"data": [...]} around the records that have one of `keys`."""

    def is_wanted(value: Any) -> bool:
        return isinstance(value, dict) and any(key in value for key in keys)

    def holds_wanted(value: Any) -> bool:
        return isinstance(value, list) and bool(value) and is_wanted(value[0])

    for record in found:
        if isinstance(record, Record) and isinstance(record.value, dict):
            wrapped = ("data", "items", "conversations", "chats", "results", "records")
            if inner := next(filter(holds_wanted, map(record.value.get, wrapped)), None):
                yield from (Record(value, record.line, 1) for value in inner)
                continue
        yield record
