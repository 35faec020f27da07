"""What a scope may spend on an LLM in a day. It is kept in the store, so that every worker shares it."""

import secrets

from graphmem.model import times
from graphmem.model.records import LLM_USAGE, Item
from graphmem.providers.llm import LLMError
from graphmem.stores.base import Store, Writer

_SHORTEST_USEFUL_REPLY = 512


class DailyBudget:
    """A scope's tokens for each UTC day. Each call's worst case is set aside first, under the lock."""

    def __init__(self, store: Store, scope: str, limit: int | None) -> None:
        self._store, self._scope, self._limit = store, scope, limit
        self._day = self._ticket = ""

    def reserve(self, prompt_tokens: int, max_tokens: int) -> int:
        # The ticket makes both steps safe for the store to repeat.
        self._day, self._ticket = times.now().date().isoformat(), secrets.token_hex(8)

        def set_aside(writer: Writer) -> int:
            spent, reserved = self._read(writer)
            reserved.pop(self._ticket, None)
            granted = max_tokens
            if self._limit is not None:
                granted = min(granted, self._limit - spent - sum(reserved.values()) - prompt_tokens)
            if granted < min(max_tokens, _SHORTEST_USEFUL_REPLY):
                return 0
            self._write(writer, spent, reserved | {self._ticket: prompt_tokens + granted})
            return granted

        if granted := self._store.write(self._scope, set_aside):
            return granted
        raise LLMError(f"the daily budget of {self._limit:,} LLM tokens has no room for another call")

    def settle(self, tokens: int) -> None:
        def charge(writer: Writer) -> None:
            spent, reserved = self._read(writer)
            if reserved.pop(self._ticket, None) is not None:
                self._write(writer, spent + tokens, reserved)

        self._store.write(self._scope, charge)

    def _read(self, writer: Writer) -> tuple[int, dict[str, int]]:
        items = writer.find(Item, {"kind": LLM_USAGE, "name": self._day})
        body = items[0].body if items else {}
        return body.get("spent", 0), dict(body.get("reserved", {}))

    def _write(self, writer: Writer, spent: int, reserved: dict[str, int]) -> None:
        writer.put([Item(LLM_USAGE, self._day, body={"spent": spent, "reserved": reserved})])
