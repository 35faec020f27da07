"""API keys, and what each may do."""

import hashlib
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import msgspec

from graphmem import environment
from graphmem.errors import InputError

SHORTEST_KEY = 16


@dataclass(frozen=True)
class Grant:
    """A key that may write may also read, since a write's report shows the facts that it ended."""

    writes: bool
    scopes: frozenset[str] = frozenset()
    prefix: str | None = None

    def covers(self, scope: str) -> bool:
        return scope in self.scopes or (self.prefix is not None and scope.startswith(self.prefix))


EVERYTHING = Grant(writes=True, prefix="")


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    secret: str
    access: Literal["read", "write"]
    scopes: frozenset[str] | None = None
    prefix: str | None = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    key: list[_Entry]


class Keys:
    """Looks keys up by their hashes, so that the time taken says nothing about a secret."""

    def __init__(self) -> None:
        self._grants: dict[bytes, Grant] = {}

    @classmethod
    def load(cls, file: str | None = None) -> Self:
        """The key in GRAPHMEM_API_KEY, which may do everything, and the limited ones in a file."""
        keys = cls()
        if secret := environment.get("GRAPHMEM_API_KEY"):
            keys.add(secret, EVERYTHING, "GRAPHMEM_API_KEY")
        for number, entry in enumerate(_entries(file) if file else [], 1):
            where = f"{file}: key {number}"
            if entry.scopes is None and entry.prefix is None:
                raise InputError(f'{where} needs `scopes` or a `prefix`; prefix = "" is every scope')
            grant = Grant(entry.access == "write", entry.scopes or frozenset(), entry.prefix)
            keys.add(entry.secret, grant, where)
        return keys

    def add(self, secret: str, grant: Grant, where: str = "a key") -> None:
        if len(secret) < SHORTEST_KEY or not all("!" <= character <= "~" for character in secret):
            raise InputError(f"{where} must be {SHORTEST_KEY} or more ASCII characters, without spaces")
        if self.grant(secret):
            raise InputError(f"{where} has the same secret as another key")
        self._grants[_hashed(secret)] = grant

    def grant(self, secret: str) -> Grant | None:
        return self._grants.get(_hashed(secret))

    def __bool__(self) -> bool:
        return bool(self._grants)


def _hashed(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def _entries(file: str) -> list[_Entry]:
    try:
        entries = msgspec.convert(tomllib.loads(Path(file).read_text(encoding="utf-8")), _File).key
    except OSError as error:
        raise InputError(f"{file}: cannot read the keys: {error.strerror}") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{file}: {error}") from None
    if not entries:
        raise InputError(f"{file}: it has no [[key]]")
    return entries
