"""Files in which a JSON record holds a whole conversation, as API logs and training sets do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from graphmem.ingest.readers.events import REPEATED, TOOL, Event, Skip, Turn, WrittenTime
from graphmem.ingest.readers.fields import message_from, pick_fields
from graphmem.ingest.readers.identity import digest
from graphmem.ingest.readers.stamps import stamp_of


def api_message(item: dict[str, Any], line: int, chat: str = "") -> Event:
    kind = item.get("type")
    if "role" not in item and isinstance(kind, str) and kind.endswith(("_call", "_output", "reasoning")):
        return Skip(TOOL)
    if not item.get("content") and (item.get("tool_calls") or item.get("function_call")):
        return Skip(TOOL)
    event = message_from(pick_fields(item), line, chat)
    return replace(event, metadata=item.get("metadata")) if isinstance(event, Turn) else event


class Conversations:
    """Tells a request that repeats the history so far from another chat that merely opens alike."""

    def __init__(self) -> None:
        self._ends: dict[str, str] = {}
        self._openings: Counter[str] = Counter()

    def read(self, record: dict[str, Any], events: list[Event]) -> Iterator[Event]:
        turns = [event for event in events if isinstance(event, Turn)]
        yield from (event for event in events if not isinstance(event, Turn))
        if not turns:
            return
        fields = pick_fields(record)
        is_log = "request" in record or "response" in record or "model" in record
        chat, repeated = self._identify(turns, fields.get("session") or fields.get("id"), is_log=is_log)
        yield from [Skip(REPEATED)] * repeated
        time: WrittenTime = next(filter(stamp_of, (fields.get("time"), fields.get("date"))), None)
        for turn in turns[repeated:]:
            yield replace(turn, chat=chat, time=turn.time or time)

    def _identify(self, turns: list[Turn], label: object, *, is_log: bool) -> tuple[str, int]:
        """The chat that these turns belong to, and how many of them an earlier record already had."""
        histories = [""]
        for turn in turns:
            histories.append(digest(histories[-1], turn.speaker, turn.text))
        repeated = next((n for n in range(len(turns) - 1, 0, -1) if histories[n] in self._ends), 0)
        if repeated:
            chat = self._ends.pop(histories[repeated])
        else:
            opening = digest(label, histories[:3][-1])
            self._openings[opening] += 1
            chat = f"{opening}:{self._openings[opening]}"
        if is_log:
            self._ends[histories[-1]] = chat
        return chat, repeated
