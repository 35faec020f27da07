"""From paths and streams to one lazy run of messages, and the report on how they were read."""

import os
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from datetime import UTC
from pathlib import Path, PurePath
from typing import IO, TYPE_CHECKING, Any, cast, get_args

from graphmem.errors import InputError
from graphmem.ingest.pipeline.intake import NewMessage
from graphmem.ingest.readers.decoding import detect_encoding
from graphmem.ingest.readers.foreign import binary_format
from graphmem.ingest.readers.reading import FileReading, Options
from graphmem.ingest.readers.registry import (
    UNKNOWN_FORMAT,
    all_readers,
    known_formats,
    reader_for,
    reader_named,
)
from graphmem.ingest.readers.report import FileReport, IngestReport, Problem
from graphmem.ingest.readers.sources import READ_ERRORS, Source, Unreadable, Walk
from graphmem.ingest.readers.stamps import DateOrder
from graphmem.ingest.readers.transcript import Transcript
from graphmem.model.metadata import checked_metadata
from graphmem.model.times import Time, local_time
from graphmem.model.values import Report
from graphmem.model.zones import parse_zone

if TYPE_CHECKING:
    from graphmem.ingest.pipeline.extraction import Progress
    from graphmem.ingest.pipeline.runner import Pipeline

Input = str | os.PathLike[str] | IO[bytes]

_LISTED_WARNINGS = 20


class Import:
    """The messages of all the files, to be consumed once by `into`, `preview` or `estimate`.

    A file that cannot be read is a problem in the report. Only if none has a message is it an error.
    """

    def __init__(
        self,
        source: Input | Sequence[Input],
        *,
        time: Time | None = None,
        tz: str | None = None,
        format: str | None = None,
        me: str | None = None,
        date_order: str | None = None,
        name: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self._inputs = [
            _checked_input(one) for one in (source if isinstance(source, list | tuple) else [source])
        ]
        self._name = name
        self._options = replace(
            _checked_options(time, tz, format, me, date_order), metadata=checked_metadata(metadata)
        )
        readers = all_readers()
        self._suffixes = {suffix for reader in readers for suffix in reader.suffixes}
        self._companions = {name for reader in readers for name in reader.companions}
        self._files: list[FileReport] = []
        self._warnings: list[str] = []
        self._failures: list[InputError] = []

    def __iter__(self) -> Iterator[NewMessage]:
        for given in self._inputs:
            before = len(self._files)
            for source in self._sources(given):
                if isinstance(source, Unreadable):
                    self._fail(source.name, source.error)
                else:
                    yield from self._read(source)
            if not any(file.messages or file.problems for file in self._files[before:]):
                self._fail(self._name_of(given), InputError(_why_nothing(self._files[before:])))
        if self._failures and not any(file.messages for file in self._files):
            raise self._failures[0]

    def into(self, pipeline: "Pipeline", progress: "Progress | None" = None) -> IngestReport:
        return self._report(pipeline.add_stream(self, progress=progress))

    def preview(self, progress: "Progress | None" = None) -> IngestReport:
        deque(self._counted(progress), maxlen=0)
        return self._report(Report(), dry_run=True)

    def estimate(self, pipeline: "Pipeline", progress: "Progress | None" = None) -> IngestReport:
        return self._report(Report(usage=pipeline.estimate(self._counted(progress))), dry_run=True)

    def _counted(self, progress: "Progress | None") -> Iterator[NewMessage]:
        for message in self:
            yield message
            if progress:
                progress(1)

    def _report(self, written: Report, *, dry_run: bool = False) -> IngestReport:
        skipped = sum((Counter(file.skipped) for file in self._files), Counter[str]())
        warnings = self._warnings[:_LISTED_WARNINGS]
        if unlisted := len(self._warnings) - len(warnings):
            warnings.append(f"{unlisted} more warnings like these are among the files' assumptions")
        values = {field.name: getattr(written, field.name) for field in fields(Report)}
        values["warnings"] = (*warnings, *written.warnings)
        return IngestReport(
            **values,
            messages_read=sum(file.messages for file in self._files),
            messages_skipped=skipped.total(),
            skipped=dict(skipped.most_common()),
            problems=tuple(problem for file in self._files for problem in file.problems),
            files=tuple(self._files),
            dry_run=dry_run,
        )

    def _name_of(self, given: Path | IO[bytes]) -> str:
        name = str(given) if isinstance(given, Path) else self._name or getattr(given, "name", None)
        return name if isinstance(name, str) and name else "<stream>"

    def _sources(self, given: Path | IO[bytes]) -> Iterator[Source | Unreadable]:
        walk, name = Walk(self._is_wanted), self._name_of(given)
        try:
            yield from walk.path(given) if isinstance(given, Path) else walk.stream(given, name)
        except (InputError, OSError) as error:
            yield Unreadable(name, error)

    def _is_wanted(self, path: PurePath) -> bool:
        return path.suffix.lower() in self._suffixes and path.name.lower() not in self._companions

    def _read(self, source: Source) -> Iterator[NewMessage]:
        try:
            reading = self._open(source)
        except (InputError, *READ_ERRORS) as error:
            self._fail(source.name, error)
            return
        if isinstance(reading, str) and source.listed:
            self._files.append(FileReport(file=source.name, assumptions=(f"passed over: {reading}",)))
            self._warnings.append(f"{source.name}: passed over: {reading}")
        elif isinstance(reading, str):
            self._fail(
                source.name, InputError(f"{reading}; {_formats()}" if reading == UNKNOWN_FORMAT else reading)
            )
        else:
            yield from reading
            self._finish(reading, listed=source.listed)

    def _open(self, source: Source) -> FileReading | str:
        """The file's reading, or why it has none."""
        if source.attached_to:
            return f"it is in an export from {source.attached_to}, and is not one of its conversations"
        with source.open() as stream:
            if reason := binary_format(stream.read(16)):
                return reason
        with source.open() as stream:
            encoding = detect_encoding(stream)
        if encoding is None:
            return "it is not text"
        transcript = Transcript(source, encoding.name)
        if transcript.head.strip() in ("", "[]"):
            return "it is empty"
        if transcript.head.startswith('{"format":"graphmem-archive"'):
            return "it is an archive, which `graphmem restore` reads"
        reader = self._options.reader or reader_for(transcript)
        if isinstance(reader, str):
            return reader
        return FileReading(source, transcript, encoding, reader, self._options)

    def _finish(self, reading: FileReading, *, listed: bool) -> None:
        file = reading.report()
        if reading.failure and not reading.understood:
            self._fail(file.file, reading.failure)
            return
        # An export may well have a day of nothing but notices, or a subagent's log.
        if not file.messages and (file.problems or not (listed and reading.understood)):
            self._fail(file.file, InputError(reading.why_empty()))
            return
        self._files.append(file)
        self._warnings += (f"{file.file}: {found.text}" for found in reading.assumptions if found.doubtful)

    def _fail(self, name: str, error: Exception) -> None:
        cause = str(error) if isinstance(error, InputError) else f"it cannot be read ({_cause(error)})"
        self._files.append(FileReport(file=name, problems=(Problem(name, None, cause),)))
        kind = type(error) if isinstance(error, InputError) else InputError
        self._failures.append(kind(f"{name}: {cause}"))


def _checked_options(
    time: Time | None, tz: str | None, format: str | None, me: str | None, date_order: str | None
) -> Options:
    if date_order not in (None, *get_args(DateOrder)):
        raise InputError(f"date_order must be dmy, mdy or ymd, not {date_order!r}")
    if me is not None and not (isinstance(me, str) and me.strip()):
        raise InputError("me must be a name")
    zone = None if tz is None else parse_zone(tz)
    return Options(
        reader=None if format is None else reader_named(format),
        time=None if time is None else local_time(time, "time", zone or UTC),
        zone=zone,
        order=cast(DateOrder | None, date_order),
        me=me and me.strip(),
    )


def _checked_input(given: object) -> Path | IO[bytes]:
    if hasattr(given, "read"):
        return cast(IO[bytes], given)
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"ingest takes a path, a list of paths or a binary stream, not {type(given).__name__}"
        )
    path = os.path.expanduser(given)  # noqa: PTH111  (Path's own raises on an unknown user)
    if not os.path.exists(path):  # noqa: PTH110  (Path's own raises on a long name)
        raise InputError(f"{path[:200]!r}: no such file or folder")
    return Path(path)


def _cause(error: Exception) -> str:
    if "password" in str(error):
        return "the zip has a password; unpack it first"
    return getattr(error, "strerror", None) or str(error)


def _why_nothing(files: list[FileReport]) -> str:
    """Why a folder or a zip gave no message."""
    if any(file.format for file in files):
        reasons = dict.fromkeys(reason for file in files for reason in file.skipped)
        return f"it holds no message, only: {', '.join(reasons)}"
    example = f" ({files[0].file} was {files[0].assumptions[0]})" if files else ""
    return f"it holds no transcript{example}; {_formats()}"


def _formats() -> str:
    return f"the known formats (--format) are {known_formats()}"
