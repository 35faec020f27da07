"""Bring another memory across: its messages are replayed, and the facts that they cannot give are stated."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from pathlib import Path, PurePath
from typing import NamedTuple

from graphmem import scope_settings
from graphmem.errors import InputError, NotFoundError
from graphmem.ingest.facts import exact
from graphmem.ingest.facts.storing import combine
from graphmem.ingest.pipeline import intake
from graphmem.ingest.pipeline.extraction import Progress
from graphmem.ingest.pipeline.importing import Import
from graphmem.ingest.pipeline.intake import NewMessage
from graphmem.ingest.pipeline.runner import Pipeline
from graphmem.ingest.readers.decoding import Encoding, detect_encoding
from graphmem.ingest.readers.events import Event
from graphmem.ingest.readers.memories import Edge, Group
from graphmem.ingest.readers.memories.mem0 import Export
from graphmem.ingest.readers.reading import FileReading
from graphmem.ingest.readers.registry import Reader
from graphmem.ingest.readers.report import IngestReport, Problem
from graphmem.ingest.readers.sources import READ_ERRORS, Source, Unreadable, Walk
from graphmem.ingest.readers.transcript import Transcript
from graphmem.model.address import Address
from graphmem.model.records import Item, MessageRow
from graphmem.model.values import Report
from graphmem.providers.secrets.masking import masked
from graphmem.settings import Settings
from graphmem.stores import Reader as StoreReader
from graphmem.stores import Store

_EDGES_A_WRITE = 256
_LISTED_PROBLEMS = 100
_LISTED_GROUPS = 20
_ENDED = ":ended"


class Request(NamedTuple):
    """The arguments of `Memory.import_from`."""

    source: Address | None
    groups: Iterable[str] | None
    into: str | None
    me: str | None
    dry_run: bool
    estimate: bool
    progress: Progress | None


def import_from(
    store: Store, scope: str, settings: Settings, request: Request, checked_scope: Callable[[str], str]
) -> dict[str, IngestReport]:
    """Report on each scope. All their names are checked before any is written to."""
    with _open_source(request.source) as found:
        scopes = _by_scope(found, request.groups, request.into, scope)
        moves = {checked_scope(name): Move(groups, request.me) for name, groups in scopes.items()}
        return {name: _run(move, store, name, settings, request) for name, move in moves.items()}


def _run(move: "Move", store: Store, scope: str, settings: Settings, request: Request) -> IngestReport:
    if request.estimate:
        own = store.read(scope, lambda reader: scope_settings.for_reading(reader, scope, settings))
        return move.with_edges(move.estimate(Pipeline(store, scope, own), request.progress))
    if request.dry_run:
        return move.with_edges(move.preview(request.progress))
    pipeline = Pipeline(store, scope, scope_settings.for_writing(store, scope, settings))
    return move.write(pipeline, store.reader(scope), request.progress)


def _open_source(source: Address | None) -> AbstractContextManager[list[Group]]:
    """No error repeats the source unless it is a file that exists, since it may hold a password."""
    if source and os.fspath(source).lower().startswith(("bolt", "neo4j")) and "://" in os.fspath(source)[:13]:
        from graphmem.ingest.readers.memories import graphiti

        return graphiti.groups(source)
    if not (source and os.path.exists(os.path.expanduser(source))):  # noqa: PTH110, PTH111  (Path's raise)
        raise InputError(
            "the source must be a Mem0 export that exists, or Graphiti's Neo4j as bolt://… or neo4j://…"
        )
    return nullcontext(_mem0_groups(Path(source).expanduser()))


def _mem0_groups(path: Path) -> list[Group]:
    export = Export()
    try:
        for source in Walk(lambda file: file.suffix.lower() in (".json", ".jsonl")).path(path):
            if isinstance(source, Unreadable):
                raise InputError(f"{source.name}: it cannot be read ({source.error})")
            with source.open() as stream:
                encoding = detect_encoding(stream)
            if encoding and (transcript := Transcript(source, encoding.name)).json_keys:
                export.read(transcript)
    except READ_ERRORS as error:
        raise InputError(f"{path}: it cannot be read ({error})") from None
    if not export.owners:
        raise InputError(
            f"{path}: it holds no Mem0 memories as `get_all` returns them. A transcript is read by "
            "`graphmem ingest`, an archive by `graphmem restore`, and facts by `graphmem add-facts`"
        )
    remarks: list[Event] = [*export.remarks, *export.missing_pages()]
    return [
        Group(
            name=name,
            format="mem0",
            source=f"{path.name}, {name!r}",
            user=name or "user",
            remarks=remarks,
            events=contents.events,
            edges=contents.edges.copy,
        )
        for name, contents in sorted(export.owners.items())
    ]


def _by_scope(
    found: Sequence[Group], chosen: Iterable[str] | None, into: str | None, default: str
) -> dict[str, list[Group]]:
    names = [group.name for group in found]
    wanted = set(names if chosen is None else [chosen] if isinstance(chosen, str) else chosen)
    if unknown := wanted.difference(names):
        listed = ", ".join(map(repr, names[:_LISTED_GROUPS])) + ", …" * (len(names) > _LISTED_GROUPS)
        raise NotFoundError(f"there is no group {min(map(repr, unknown))}; the source has {listed}")
    scopes = defaultdict(list)
    for group in (group for group in found if group.name in wanted):
        scopes[(group.name or default) if into is None else into].append(group)
    return dict(scopes)


class Move(Import):
    """The groups that go to one scope. They are read as files are, and reported as its `files`."""

    def __init__(self, groups: Sequence[Group], me: str | None) -> None:
        super().__init__([], me=me)
        self._groups = groups

    def __iter__(self) -> Iterator[NewMessage]:
        for group in self._groups:
            source = Source(name=group.source, path=PurePath(group.format), open=io.BytesIO)
            reader = Reader(name=group.format, detect=bool, read=partial(_read, group))
            reading = FileReading(
                source, Transcript(source, "utf-8"), Encoding("utf-8"), reader, self._options
            )
            yield from reading
            self._files.append(reading.report())
            self._warnings += (f"{group.source}: {one.text}" for one in reading.assumptions if one.doubtful)

    def write(self, pipeline: Pipeline, reader: StoreReader, progress: Progress | None) -> IngestReport:
        """Messages go first, so that the facts find their entities."""
        report = pipeline.add_stream(self, progress=progress)
        for place, group in enumerate(self._groups):
            writing, count = _EdgeWriter(pipeline, group, partial(self._note_problem, place)), 0
            edges = (_with_me(edge, group.user, self._options.me) for edge in group.edges())
            while batch := list(islice(edges, _EDGES_A_WRITE)):
                report = combine(report, writing.write(reader, batch))
                count += len(batch)
                if progress:
                    progress(len(batch))
            self._note_edges(place, count)
        return self._report(report)

    def with_edges(self, dry_run: IngestReport) -> IngestReport:
        for place, group in enumerate(self._groups):
            self._note_edges(place, sum(1 for _ in group.edges()))
        return self._report(Report(usage=dry_run.usage), dry_run=True)

    def _note_edges(self, place: int, count: int) -> None:
        if count:
            file = self._files[place]
            text = f"facts that no message gives are copied, each with its sentence as a message: {count:,}"
            self._files[place] = replace(
                file, messages=file.messages + count, assumptions=(*file.assumptions, text)
            )

    def _note_problem(self, place: int, cause: str) -> None:
        file = self._files[place]
        problems = (*file.problems, Problem(file.file, None, cause))[:_LISTED_PROBLEMS]
        skipped = {**file.skipped, "fact refused": file.skipped.get("fact refused", 0) + 1}
        self._files[place] = replace(file, problems=problems, skipped=skipped)


def _read(group: Group, _: Transcript) -> Iterator[Event]:
    yield from group.events()
    yield from group.remarks
    group.remarks.clear()


def _with_me(edge: Edge, user: str, me: str | None) -> Edge:
    subject, thing = (me if me and name == user else name for name in (edge.subject, edge.object))
    return replace(edge, subject=subject, object=thing)


class _EdgeWriter:
    """States an edge as a fact, and then stores its sentence as a message that makes no claims.

    That message shows a later run that the edge is done, so what was forgotten since does not come back.
    """

    def __init__(self, pipeline: Pipeline, group: Group, refuse: Callable[[str], None]) -> None:
        self._pipeline, self._group, self._refuse = pipeline, group, refuse

    def write(self, reader: StoreReader, edges: Sequence[Edge]) -> Report:
        ids = [self._id(edge, ended) for edge in edges for ended in (False, True)]
        stored = {row.id for row in reader.find(MessageRow, *({"id": one} for one in ids))}
        stones = {intake.tombstone(one).name: one.removesuffix(_ENDED) for one in ids}
        found = reader.find(Item, *({"kind": intake.TOMBSTONE, "name": name} for name in stones))
        forgotten = {stones[stone.name] for stone in found}
        kept = [edge for edge in edges if self._id(edge, False) not in forgotten]
        stated = self._state([edge for edge in kept if self._id(edge, bool(edge.end)) not in stored])
        sentences = self._pipeline.add_stream(message for edge in kept if (message := self._sentence(edge)))
        return reduce(combine, (stated, sentences, Report(messages_known=len(edges) - len(kept))))

    def _id(self, edge: Edge, ended: bool) -> str:
        """An edge that has ended since the last run is a new message, and so is stated again."""
        return f"{self._group.format}:{edge.id}{_ENDED * ended}"

    def _state(self, edges: Sequence[Edge]) -> Report:
        """A refusal halves the batch, until the edge that causes it stands alone."""
        try:
            return self._pipeline.add_exact(*map(_request, edges)) if edges else Report()
        except InputError as error:
            if len(edges) > 1:
                return combine(self._state(edges[: len(edges) // 2]), self._state(edges[len(edges) // 2 :]))
            self._refuse(f"{str(edges[0].sentence)[:80]!r} cannot be a fact: {error}")
            return Report()

    def _sentence(self, edge: Edge) -> NewMessage | None:
        # A relation such as `wifi_password` is a cue that the sentence lacks.
        shown, text = masked(edge.object, name=edge.relation), edge.sentence
        if shown != edge.object:
            text = re.sub(re.escape(edge.object), lambda _: shown, text, flags=re.IGNORECASE)
        given = {
            "id": self._id(edge, bool(edge.end)),
            "text": f"{text} (until {edge.end:%Y-%m-%d})" if edge.end else text,
            "speaker": f"{self._group.format.capitalize()}'s graph",
            "role": "tool",
            "time": edge.said_at,
            "session": f"{self._group.format}:graph",
            "metadata": edge.metadata,
        }
        try:
            return intake.new_message(given)
        except InputError as error:
            self._refuse(f"the sentence of the fact {edge.id} cannot be stored: {error}")
            return None


def _request(edge: Edge) -> exact.Request:
    return exact.request(
        "starts" if edge.start else "holds",
        edge.subject,
        edge.relation,
        edge.object,
        None,
        start=edge.start,
        end=edge.end,
        said_at=edge.said_at,
        alongside=edge.alongside,
    )
