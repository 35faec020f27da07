"""One read over several scopes: which they are, and how their results are merged."""

from collections.abc import Iterable

from graphmem.errors import InputError, LimitError
from graphmem.model.names import checked_name

MAX_SCOPE = 200
MAX_SCOPES = 32


def checked_scopes(given: Iterable[str] | None, own: str) -> list[str]:
    """The scopes to read, each once: those given, or else the memory's own."""
    if given is None:
        return [own]
    names = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    scopes = list(dict.fromkeys(checked_name(name, "a scope", MAX_SCOPE) for name in names))
    if not scopes:
        raise InputError("scopes is empty; leave it out to read the memory's own scope")
    if len(scopes) > MAX_SCOPES:
        raise LimitError(f"one read may cover at most {MAX_SCOPES} scopes, not {len(scopes):,}")
    return scopes
