"""The time zone and the ontology that a scope keeps in the store, so that every process agrees.

What a `Memory` was opened with is saved by its first write to a scope. From then on it follows the store.
"""

import os
import warnings
from dataclasses import dataclass, replace
from datetime import tzinfo

from graphmem.errors import InputError, StoreVersionError
from graphmem.model.ontology import load_ontology, parse_ontology
from graphmem.model.records import SCOPE_SETTING, Claim, Item
from graphmem.model.zones import named_zone, zone_name
from graphmem.settings import Given, Settings
from graphmem.stores import Reader, Store, Writer

_REBUILD = "the scope's ontology has changed; `graphmem rebuild` resolves its stored claims under the new one"

Values = dict[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class ScopeSettings:
    """`tz` is a zone's name. `ontology` is the text of the scope's own file, if it has one."""

    tz: str = "UTC"
    ontology: str | None = None


def describe(reader: Reader, scope: str, given: Given) -> ScopeSettings:
    stored = _stored(reader)
    return _described(stored | _unsaved(stored, scope, given))


def for_reading(reader: Reader, scope: str, settings: Settings) -> Settings:
    """The settings with the scope's zone and ontology."""
    return _applied(describe(reader, scope, settings.given), settings)


def for_writing(store: Store, scope: str, settings: Settings) -> Settings:
    """The same, once what the memory was opened with is saved."""
    stored = store.read(scope, _stored)
    if _unsaved(stored, scope, settings.given):
        stored = _save(store, scope, settings.given, {})
    return _applied(_described(stored), settings)


def configure(
    store: Store, scope: str, given: Given, tz: str | tzinfo | None, ontology: str | os.PathLike[str] | None
) -> ScopeSettings:
    changes = {} if tz is None else {"tz": zone_name(tz)}
    if ontology is not None:
        changes["ontology"] = load_ontology(os.fspath(ontology) or None).source
    if not changes:
        raise InputError("say what to set: tz, ontology or both")
    return _described(_save(store, scope, given, changes))


def check_item(item: Item) -> None:
    """Raise ValueError unless it is a setting that can be used here."""
    value = item.body.get("value")
    if item.name not in ("tz", "ontology") or item.version or not isinstance(value, str):
        raise InputError("a scope's setting is malformed")
    if item.name == "ontology":
        parse_ontology(value)
    elif zone_name(value) != value:
        raise InputError("a time zone's name is not in its usual form")


def _stored(reader: Reader) -> Values:
    return {item.name: item.body["value"] for item in reader.find(Item, {"kind": SCOPE_SETTING})}


def _unsaved(stored: Values, scope: str, given: Given) -> Values:
    """A zone is one person's, so it replaces only that of the scope for which it was given."""
    unsaved = {
        name: value
        for name, value in given.values.items()
        if name not in stored
        or (stored[name] != value and scope not in given.saved and (name != "tz" or scope == given.scope))
    }
    if given.values and not unsaved:
        given.saved.add(scope)
    return unsaved


def _save(store: Store, scope: str, given: Given, changes: Values) -> Values:
    def write(writer: Writer) -> tuple[Values, bool]:
        stored = _stored(writer)
        new = _unsaved(stored, scope, given) | changes
        writer.put(Item(SCOPE_SETTING, name, body={"value": value}) for name, value in new.items())
        # A scope from before ontologies were stored has most likely had this one all along.
        before = stored.get("ontology", "" if "ontology" in changes else new.get("ontology"))
        return stored | new, new.get("ontology", before) != before and bool(writer.cursor(Claim))

    values, outdated = store.write(scope, write)
    given.saved.add(scope)
    if outdated:
        warnings.warn(_REBUILD, RuntimeWarning, stacklevel=2)
    return values


def _described(values: Values) -> ScopeSettings:
    return ScopeSettings(tz=values.get("tz", "UTC"), ontology=values.get("ontology") or None)


def _applied(own: ScopeSettings, settings: Settings) -> Settings:
    try:
        return replace(settings, zone=named_zone(own.tz), ontology=parse_ontology(own.ontology or ""))
    except ValueError as error:
        raise StoreVersionError(
            f"the scope's settings cannot be used here: {error}; `graphmem configure` sets others"
        ) from None
