"""A scope as Markdown, for people to read. It cannot be restored."""

import re
from collections.abc import Iterator
from datetime import tzinfo
from itertools import islice

from graphmem.model.notes import Note
from graphmem.model.ontology import Ontology
from graphmem.model.records import AliasRow, EntityRow, FactRow, MessageRow
from graphmem.model.zones import speakers_time
from graphmem.queries.facts import Clocks, Selection, select
from graphmem.queries.notes import notes
from graphmem.queries.search.hits import fact_text
from graphmem.replay import Entry
from graphmem.resolver import said
from graphmem.stores import Reader
from graphmem.stores.base import Range

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_QUOTES = 3
_PAGE = 500


def markdown(reader: Reader, ontology: Ontology, zone: tzinfo, scope: str) -> Iterator[bytes]:
    parts = (_notes(notes(reader)), _entities(reader, ontology, zone), _messages(reader, zone))
    yield f"# Memory: {_text(scope)}\n".encode()
    for title, lines in zip(("Notes", "Facts", "Messages"), parts, strict=True):
        if first := list(islice(lines, 1)):
            yield f"\n## {title}\n{first[0]}\n".encode()
            yield from (f"{line}\n".encode() for line in lines)


def _text(words: str) -> str:
    """On one line, and with nothing that a viewer would take for a link, an image or HTML."""
    return _MARKUP.sub(r"\\\g<0>", _CONTROL.sub("\ufffd", " ".join(words.split())))


def _notes(found: list[Note]) -> Iterator[str]:
    for note in found:
        yield f"\n### {_text(note.name)}\n"
        yield from (f"- {_text(entry)}" for entry in note.entries)


def _entities(reader: Reader, ontology: Ontology, zone: tzinfo) -> Iterator[str]:
    subjects = {row.subject_id for row in reader.scan(FactRow)}
    entities = [entity for entity in reader.scan(EntityRow) if entity.id in subjects]
    for entity in sorted(entities, key=lambda entity: (entity.name.casefold(), entity.id)):
        kind = ", ".join(filter(None, (entity.type, entity.qualifier)))
        yield f"\n### {_text(entity.name)}{f' ({_text(kind)})' if kind else ''}\n"
        aliases = reader.find(AliasRow, {"entity_id": entity.id})
        if others := sorted({alias.name for alias in aliases if not alias.partial} - {entity.name}):
            yield f"Also called {_text(', '.join(others))}.\n"
        found = select(reader, ontology, Selection((entity.id,)), Clocks())
        for entry in sorted(found, key=lambda entry: entry.row.relation):
            yield from _fact(entry, ontology, zone)


def _fact(entry: Entry, ontology: Ontology, zone: tzinfo) -> Iterator[str]:
    yield f"- {_text(fact_text(entry.row, ontology, zone))}{', inferred' if entry.row.inferred else ''}"
    for claim in sorted((claim for claim in entry.claims if claim.quote), key=said)[:_QUOTES]:
        day = claim.said_at.astimezone(zone).date()
        yield f"  - {day}, {_text(claim.speaker or '')}: “{_text(claim.quote)}”"


def _messages(reader: Reader, zone: tzinfo) -> Iterator[str]:
    position, session = 0, None
    while rows := reader.page(MessageRow, Range("position", position, limit=_PAGE)):
        for row in rows:
            if row.session != session:
                session = row.session
                yield f"\n### {_text(session) or 'No session'}"
            time = speakers_time(row.time, zone).isoformat(" ", "minutes")
            yield f"\n**{_text(row.speaker)}**, {time}, id {_text(row.id)}\n"
            yield "\n".join(f"> {_text(line)}  " for line in row.text.splitlines()).rstrip()
        position = rows[-1].position + 1
