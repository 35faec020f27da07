"""What the extractor keeps in the store, so that every worker shares it: answers, and the day's spending."""

import secrets
from collections.abc import Iterable, Sequence

import msgspec

from graphmem import times
from graphmem.ingest.extractors.llm.answers import Answer
from graphmem.llm import LLMError
from graphmem.names import digest
from graphmem.records import Item, MessageRow
from graphmem.stores.base import Store, Writer
from graphmem.values import Message

CACHE = "llm_cache"
USAGE = "llm_usage"
_SHORTEST_USEFUL_REPLY = 512


class Cache:
    """One answer for each message, so that it is found again however the messages are batched."""

    def __init__(self, store: Store, scope: str, model: str, prompt: str) -> None:
        self._store, self._scope = store, scope
        self._asker = digest(model, prompt)

    def load(self, messages: Sequence[Message]) -> dict[str, Answer]:
        keys = {message.id: self._key(message) for message in messages}
        items = self._store.reader(self._scope).find(Item, *({"kind": CACHE, "name": id} for id in keys))
        return {
            item.name: msgspec.convert(item.body["answer"], Answer)
            for item in items
            if item.body["key"] == keys[item.name]
        }

    def save(self, answered: Iterable[tuple[Message, Answer]]) -> None:
        items = [
            Item(CACHE, message.id, body={"key": self._key(message), "answer": msgspec.to_builtins(answer)})
            for message, answer in answered
        ]

        def keep(writer: Writer) -> None:
            # An answer quotes its message, which may have been forgotten while the model was reading it.
            stored = {row.id for row in writer.find(MessageRow, *({"id": item.name} for item in items))}
            writer.put(item for item in items if item.name in stored)

        self._store.write(self._scope, keep)

    def _key(self, message: Message) -> str:
        return digest(self._asker, message.speaker, message.time.isoformat(), message.text)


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
        items = writer.find(Item, {"kind": USAGE, "name": self._day})
        body = items[0].body if items else {}
        return body.get("spent", 0), dict(body.get("reserved", {}))

    def _write(self, writer: Writer, spent: int, reserved: dict[str, int]) -> None:
        writer.put([Item(USAGE, self._day, body={"spent": spent, "reserved": reserved})])
