"""Notice a new relation that looks like a slip for a known one."""

from collections.abc import Iterable
from difflib import get_close_matches
from string import ascii_lowercase

from graphmem.model.ontology import Ontology
from graphmem.model.records import FactRow
from graphmem.stores import Reader
from graphmem.stores.base import Range

_LETTERS = ascii_lowercase + "_"
_MOST_CHECKED = 100  # each costs some hundreds of look-ups
_SHORTEST = 4  # most short words are one letter from another


def slips(reader: Reader, ontology: Ontology, uses: Iterable[tuple[str, bool]]) -> tuple[str, ...]:
    """Warnings for one write. `uses` are its relations, each with whether its object is an entity."""
    checked = list(dict.fromkeys(uses))[:_MOST_CHECKED]
    return tuple(
        one for name, entity in checked for one in misspelt(reader, ontology, name, of_entity=entity)
    )


def misspelt(reader: Reader, ontology: Ontology, relation: str, *, of_entity: bool) -> tuple[str, ...]:
    """A warning if the relation is new to the scope, and is close to the ontology's or the scope's own."""
    if not relation or relation in ontology.relations:
        return ()
    near = _one_letter_from(relation)
    close = sorted(near & ontology.relations.keys())
    if not close and of_entity:  # attributes have names of all sorts, so they must be closer than this
        close = get_close_matches(relation, ontology.relations, 1, 0.7)
    if not close and near and not _is_used(reader, relation):
        close = sorted({row.relation for row in reader.find(FactRow, *({"relation": one} for one in near))})
    values = "many values" if of_entity else "one value at a time"
    return tuple(f"{relation} is a new relation, with {values}; did you mean {one}?" for one in close[:1])


def _is_used(reader: Reader, relation: str) -> bool:
    first = reader.page(FactRow, Range("relation", relation, limit=1))
    return bool(first) and first[0].relation == relation


def _one_letter_from(name: str) -> set[str]:
    """With a letter added, dropped, changed or swapped with the next. Digits tell names apart on purpose."""
    found = set()
    for place in range(len(name) + 1):
        head, tail = name[:place], name[place:]
        found |= {head + letter + tail for letter in _LETTERS}
        if tail and tail[0] in _LETTERS:
            found |= {head + letter + tail[1:] for letter in ("", *_LETTERS)}
            found.add(head + tail[1:2] + tail[0] + tail[2:])
    return {one for one in found - {name} if max(len(one), len(name)) >= _SHORTEST}
