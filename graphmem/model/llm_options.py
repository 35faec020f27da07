"""A user's options for LiteLLM, kept so that no traceback, error or log shows the secrets among them."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from graphmem.errors import InputError

REPLY_LIMITS = ("max_tokens", "max_completion_tokens")

_OURS = ("model", "messages", "stream", "n", "tools", "functions")
_SECRET_NAME = re.compile(r"key|token(?!s)|secret|passw|credential|auth|header|query|cookie", re.IGNORECASE)
_SECRET_IN_URL = re.compile(r"://([^/@:]*)(?::([^/]*))?@|[?&][^=&]+=([^&#]{8,})")
# Of "Bearer abc…" or a service account's JSON, a server may repeat one part.
_LONG_PART = re.compile(r"[\w+/.~-]{12,}")
_SHORTEST_SECRET = 4


class LLMOptions(Mapping[str, Any]):
    """Assign it to the parameter that it came from, before anything can raise. Making one never does."""

    def __init__(self, given: Mapping[str, Any] | None = None) -> None:
        self._malformed = not isinstance(given, Mapping | None)
        self._values = dict(given) if isinstance(given, Mapping) else {}

    @classmethod
    def from_json(cls, text: str | None) -> "LLMOptions":
        try:
            return cls(json.loads(text or "{}"))
        except (ValueError, RecursionError):
            return cls(text)  # type: ignore[arg-type]  # `check` refuses it, where no frame holds the text

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return "<options for an LLM>"

    def check(self) -> None:
        """An error names an option, and never its value."""
        if self._malformed or not all(isinstance(name, str) for name in self):
            raise InputError(
                'llm_options must be a dict, and GRAPHMEM_LLM_OPTIONS a JSON object: {"api_base": "…"}'
            )
        if ours := [name for name in _OURS if name in self]:
            raise InputError(f"llm_options cannot set {ours[0]}, which graphmem decides")
        limits = [name for name in REPLY_LIMITS if name in self]
        if len(limits) > 1:
            raise InputError("llm_options can have max_tokens or max_completion_tokens, but not both")
        if limits and not (type(self[limits[0]]) is int and self[limits[0]] > 0):
            raise InputError(f"{limits[0]} in llm_options must be a whole number, 1 or more")
        if "timeout" in self and not (
            type(self["timeout"]) in (int, float) and 0 < self["timeout"] < math.inf
        ):
            raise InputError("timeout in llm_options must be a number of seconds")

    def secrets(self) -> set[str]:
        found = {whole for name, value in self.items() for whole in _secrets(name, value)}
        found |= {part for whole in found for part in _LONG_PART.findall(whole)}
        return {secret for secret in found if len(secret) >= _SHORTEST_SECRET}

    def fingerprint(self) -> str:
        """What may change a model's answers. A new key does not."""
        telling = {name: self[name] for name in self if name != "timeout" and not _SECRET_NAME.search(name)}
        text = json.dumps(telling, sort_keys=True, ensure_ascii=False, default=lambda one: type(one).__name__)
        return scrubbed(text, self.secrets())


def hidden_options(given: Mapping[str, Any] | None) -> LLMOptions | None:
    return given if isinstance(given, LLMOptions | None) else LLMOptions(given)


def scrubbed(text: str, secrets: set[str] | frozenset[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return text


def _secrets(path: str, value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _secrets(f"{path} {name}", inner)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _secrets(path, inner)
    elif isinstance(value, str) and _SECRET_NAME.search(path):
        yield value
    elif isinstance(value, str):
        for user, password, argument in _SECRET_IN_URL.findall(value):
            secret = password or user or argument
            yield from (secret, unquote(secret))
