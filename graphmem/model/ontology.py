"""Relations and entity types, read from the built-in data files and the user's own."""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import msgspec

from graphmem.errors import InputError
from graphmem.model.names import entity_id, fold, is_entity, relation_name, value_id

_HERE = Path(__file__).parent


class Relation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    one: bool = False
    one_subject: bool = False
    symmetric: bool = False
    event: bool = False
    subject: str | None = None
    object: str | None = None
    category: str | None = None
    ends_with: str = ""
    description: str = ""
    exclusive: tuple[tuple[str, ...], ...] = ()
    phrase: dict[str, str] = msgspec.field(default_factory=dict)
    wordings: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)


class _File(msgspec.Struct, forbid_unknown_fields=True):
    entity_types: tuple[str, ...] = ()
    opposites: tuple[tuple[str, ...], ...] = ()
    alternatives: tuple[tuple[str, ...], ...] = ()
    relations: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)
    categories: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Ontology:
    relations: dict[str, Relation]
    entity_types: tuple[str, ...]
    opposites: dict[str, tuple[str, ...]]
    """From a relation to the whole set that it is in; likewise `alternatives`."""
    alternatives: dict[str, tuple[str, ...]]
    own_categories: dict[str, tuple[str, ...]]
    source: str
    """The text of the user's file, which a scope keeps."""

    def relation(self, name: str) -> Relation:
        return self.relations.get(name) or Relation(name)

    def is_single(self, relation: str, object_id: str) -> bool:
        """Whether it has one value at a time. So has a plain value under an unknown name: an attribute."""
        known = self.relations.get(relation)
        return known.one if known else not is_entity(object_id)

    def phrase(self, relation: str, language: str = "en") -> str:
        """The words between subject and object in a sentence."""
        words = relation.replace("_", " ")
        return self.relation(relation).phrase.get(language, words)

    def category(self, name: str) -> str | None:
        return self._categories.get(fold(name))

    @cached_property
    def exclusive(self) -> dict[tuple[str, str], int]:
        """From (relation, object id) to the number of its set of exclusive values."""
        return {
            (relation.name, identify(name)): number
            for relation in self.relations.values()
            for number, names in enumerate(relation.exclusive)
            for name in names
            for identify in (entity_id, value_id)
        }

    @cached_property
    def ends_with(self) -> dict[str, str]:
        """From a relation to the one whose end ends it. In a chain, the one that ends first comes first."""
        leaders = {
            relation.name: relation.ends_with
            for relation in self.relations.values()
            if self._is_plain(relation.name) and self._is_plain(relation.ends_with)
        }
        order = TopologicalSorter({name: [leader] for name, leader in leaders.items()}).static_order()
        return {name: leaders[name] for name in order if name in leaders}

    @cached_property
    def families(self) -> dict[str, tuple[str, ...]]:
        """From a relation to all those whose claims about the same subject can end its facts."""
        return _sets([*self.opposites.values(), *self.ends_with.items()])

    def _is_plain(self, name: str) -> bool:
        relation = self.relations.get(name)
        return relation is not None and not (
            relation.symmetric or relation.event or name in self.alternatives
        )

    @cached_property
    def _categories(self) -> dict[str, str]:
        listed = [*_read(_HERE / "categories.toml").categories.items(), *self.own_categories.items()]
        return {fold(name): category for category, names in listed for name in names}


def load_ontology(path: str | Path | None = None) -> Ontology:
    """The built-in ontology, with the user's file laid over it."""
    if path is None:
        return _built_in()
    try:
        return parse_ontology(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"ontology {path}: {getattr(error, 'strerror', None) or error}") from None


@lru_cache(maxsize=256)
def parse_ontology(source: str) -> Ontology:
    """Raises ValueError. One text gives one object, by which indexes and extractors are cached."""
    return _combine([_read(_HERE / "ontology.toml"), _parse(source)], source) if source else _built_in()


@cache
def _built_in() -> Ontology:
    return _combine([_read(_HERE / "ontology.toml")])


def _read(path: Path) -> _File:
    return _parse(path.read_text(encoding="utf-8"))


def _parse(text: str) -> _File:
    try:
        return msgspec.convert(tomllib.loads(text), _File)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _combine(files: list[_File], source: str = "") -> Ontology:
    fields: dict[str, dict[str, Any]] = {}
    for file in files:
        for name, given in file.relations.items():
            fields.setdefault(relation_name(name), {}).update(given)
    types = tuple(dict.fromkeys(name for file in files for name in file.entity_types))
    ontology = Ontology(
        relations={name: _relation(name, given, types) for name, given in fields.items()},
        entity_types=types,
        opposites=_sets([names for file in files for names in file.opposites]),
        alternatives=_sets([names for file in files for names in file.alternatives]),
        own_categories=files[-1].categories,
        source=source,
    )
    _check_ends_with(ontology, files[-1])
    return ontology


def _check_ends_with(ontology: Ontology, file: _File) -> None:
    try:
        usable = ontology.ends_with
    except CycleError as error:
        raise ValueError(f"ends_with goes round in a circle: {', '.join(error.args[1])}") from None
    for name, given in file.relations.items():
        if given.get("ends_with") and relation_name(name) not in usable:
            raise ValueError(
                f"relation {name}: ends_with must name a relation of the ontology, "
                "and neither of the two may be symmetric, an event or among the alternatives"
            )


def _relation(name: str, given: dict[str, Any], types: tuple[str, ...]) -> Relation:
    try:
        relation = msgspec.convert({**given, "name": name}, Relation)
    except msgspec.ValidationError as error:
        raise ValueError(f"relation {name}: {error}") from None
    if unknown := {relation.subject, relation.object} - {None, *types}:
        raise ValueError(f"relation {name}: add {unknown.pop()!r} to entity_types")
    if relation.one_subject and (relation.symmetric or relation.event):
        raise ValueError(f"relation {name}: one_subject is not for a symmetric relation, or an event")
    return relation


def _sets(groups: list[tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """Index the sets by member. Sets that share a member are one set."""
    index: dict[str, tuple[str, ...]] = {}
    for group in groups:
        names = [relation_name(name) for name in group]
        joined = tuple(sorted({member for name in names for member in index.get(name, (name,))}))
        index.update(dict.fromkeys(joined, joined))
    return index
