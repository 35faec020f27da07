"""A message that arrives late can change whom a name meant in the messages that were said after it."""

from collections.abc import Iterator, Mapping, Set

from graphmem.ingest.entities.directory import Directory
from graphmem.ingest.entities.spellings import short_forms
from graphmem.ingest.extractors.base import Name, Reading
from graphmem.model.names import fold
from graphmem.model.records import AliasRow, Mention, MessageRow
from graphmem.stores import Reader
from graphmem.stores.base import Range

MOST_MESSAGES = 200
"""Past this many mentions a name stays as it was first linked, until `reextract`."""


def unsettled_names(reading: Reading, directory: Directory) -> Iterator[str]:
    """The folded names whose meaning the reading may bear on. Repeating a known name bears on none."""
    for alias in reading.aliases:
        yield from (fold(alias.name), fold(alias.entity.text))
    ends = [end for one in reading.statements for end in (one.subject, one.object, one.replaces)]
    for name in (one for one in (*reading.mentions, *ends) if isinstance(one, Name) and not one.id):
        known = directory.find(name)
        if known is None or known.name != name.text or name.qualifier not in (None, known.qualifier):
            yield from (fold(name.text), fold(known.name if known else name.text))
            yield from short_forms(name.text, name.type)


def to_read_again(reader: Reader, names: Mapping[str, MessageRow], batch: Set[str]) -> list[MessageRow]:
    """The messages that mention whoever has these names, if one that is not in the batch was said later.

    Each name comes with the first message of the batch that bears on it.
    """
    found: set[str] = set()
    overtaken = False
    for alias in sorted(reader.find(AliasRow, *({"folded": name} for name in names)), key=_key):
        page = reader.page(Mention, Range("time", limit=MOST_MESSAGES + 1), entity_id=alias.entity_id)
        mentions, row = [mention for mention in page if not mention.recorded_to], names[alias.folded]
        more = found | {row.id, *(mention.message_id for mention in mentions)}
        if max(len(page), len(more)) <= MOST_MESSAGES:
            found = more
            overtaken |= any(one.time > row.time and one.message_id not in batch for one in mentions)
    return reader.find(MessageRow, *({"id": one} for one in found)) if overtaken else []


def _key(alias: AliasRow) -> tuple[str, str]:
    return alias.folded, alias.entity_id
