"""Rows of facts from CSV, JSON Lines or a JSON array. Unlike a transcript, a file is taken whole or not."""

import csv
import io
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from graphmem.errors import InputError, LimitError
from graphmem.ingest.facts.exact import located
from graphmem.ingest.readers.decoding import detect_encoding
from graphmem.model.plain_values import guessed

MAX_BYTES = 100_000_000

Placed = Iterator[tuple[str, object]]


def rows(source: str | os.PathLike[str] | IO[bytes]) -> Placed:
    """Each row, after the words that say where it is."""
    text = _text(source)
    first = text.lstrip()[:1]
    if first == "[":
        return ((f"row {number}", row) for number, row in enumerate(_json(text), 1))
    return _json_lines(text) if first == "{" else _table(text)


def _text(source: str | os.PathLike[str] | IO[bytes]) -> str:
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as stream:
                return _text(stream)
        data = source.read(MAX_BYTES + 1)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {source}: {getattr(error, 'strerror', None) or error}") from None
    if not isinstance(data, bytes):
        raise InputError("open the file in binary mode")
    if len(data) > MAX_BYTES:
        raise LimitError(f"the file is over the limit of {MAX_BYTES:,} bytes; split it")
    encoding = detect_encoding(io.BytesIO(data))
    try:
        return data.decode(encoding.name if encoding else "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: it is damaged, or not text; save the file as UTF-8") from None


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise InputError(f"broken JSON at {line}column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError("the JSON is nested too deeply, or has a number with thousands of digits") from None


def _json_lines(text: str) -> Placed:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            with located(place := f"line {number}"):
                row = _json(line)
            yield place, row


def _table(text: str) -> Placed:
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    table = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    names: list[str] = []
    line = 1
    try:
        for cells in table:
            place, line = f"line {line}", table.line_num + 1  # a quoted cell may span lines
            if not any(map(str.strip, cells)):
                continue
            with located(place):
                row = _row(names, cells) if names else None
                names = names or _header(cells)
            if row is not None:
                yield place, row
    except csv.Error as error:
        raise InputError(f"line {line}: broken CSV: {error}") from None


def _header(cells: list[str]) -> list[str]:
    names = [cell.strip().lower() for cell in cells]
    if not {"subject", "relation"} <= set(names):
        raise InputError("the first row must name the columns: subject, relation, and object or value")
    for name in (name for name in names if name and names.count(name) > 1):
        raise InputError(f"two columns are called {name[:40]!r}")
    return names


def _row(names: list[str], cells: list[str]) -> dict[str, Any]:
    if any(map(str.strip, cells[len(names) :])):
        raise InputError(
            f"it has {len(cells)} cells, for {len(names)} columns; quote a cell that has a comma"
        )
    row: dict[str, Any] = {
        name: cell.strip() for name, cell in zip(names, cells, strict=False) if cell.strip()
    }
    for name in row.keys() & ({"alongside"} if "value_type" in row else {"alongside", "value"}):
        row[name] = guessed(row[name])
    return row
