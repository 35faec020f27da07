"""Dry runs that cannot differ from the real thing: do the write, and roll it back."""

from collections.abc import Callable
from contextlib import suppress

from graphmem.stores.base import Store, T, Writer


class _RollBackError(Exception):
    pass


def write_and_roll_back(store: Store, scope: str, work: Callable[[Writer], T]) -> T:
    results: list[T] = []

    def abandoned(writer: Writer) -> None:
        results.append(work(writer))
        raise _RollBackError

    with suppress(_RollBackError):
        store.write(scope, abandoned)
    return results[-1]
