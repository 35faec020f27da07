"""The model's answers, kept in the store so that every worker shares them."""

from collections.abc import Iterable, Sequence

import msgspec

from graphmem.ingest.extractors.llm.answers import Answer
from graphmem.model.names import digest
from graphmem.model.records import LLM_CACHE, Item, MessageRow
from graphmem.model.values import Message
from graphmem.stores.base import Store, Writer


class Cache:
    """One answer for each message, so that it is found again however the messages are batched."""

    def __init__(self, store: Store, scope: str, *asker: str) -> None:
        """`asker` is what else decides an answer: the model, its options, the prompt."""
        self._store, self._scope = store, scope
        self._asker = digest(*asker)
        self._epoch = ""

    def load(self, messages: Sequence[Message]) -> dict[str, Answer]:
        keys = {message.id: self._key(message) for message in messages}
        reader = self._store.reader(self._scope)
        self._epoch = reader.head().epoch
        items = reader.find(Item, *({"kind": LLM_CACHE, "name": id} for id in keys))
        return {
            item.name: msgspec.convert(item.body["answer"], Answer)
            for item in items
            if item.body["key"] == keys[item.name]
        }

    def save(self, answered: Iterable[tuple[Message, Answer]]) -> None:
        items = [
            Item(
                LLM_CACHE, message.id, body={"key": self._key(message), "answer": msgspec.to_builtins(answer)}
            )
            for message, answer in answered
        ]

        def keep(writer: Writer) -> None:
            # An answer quotes its message or those around it, which may have been forgotten meanwhile.
            if writer.head().epoch != self._epoch:
                return
            stored = {row.id for row in writer.find(MessageRow, *({"id": item.name} for item in items))}
            writer.put(item for item in items if item.name in stored)

        self._store.write(self._scope, keep)

    def _key(self, message: Message) -> str:
        return digest(self._asker, message.speaker, message.time.isoformat(), message.text)
