"""Chooses the messages of each call: as many as the model copes with, or fewer to find a refused one."""

from collections.abc import Callable, Sequence

from graphmem.ingest.extractors.llm.prompting import message_line
from graphmem.model.values import Message
from graphmem.providers.tokens import count_tokens

WINDOW_MESSAGES = 32
WINDOW_TOKENS = 3000


class Windows:
    def __init__(self, wanted: Callable[[Message], bool]) -> None:
        self._wanted = wanted
        self._size = WINDOW_MESSAGES
        self._suspects: set[str] = set()
        self._wary = False

    def take(self, rest: Sequence[Message]) -> list[Message]:
        """The next messages to send. It starts and ends with a wanted one, and keeps what each replies to."""
        size = self._size
        if self._wary or self._suspects:
            size = max(1, min(size, len(self._suspects) // 2))
        end = asked = tokens = 0
        for index, message in enumerate(rest):
            wanted = self._wanted(message)
            tokens += count_tokens(message_line(message, 1 if wanted else None))
            if asked and (asked == size or tokens > WINDOW_TOKENS):
                break
            if wanted:
                end, asked = index + 1, asked + 1
        return list(rest[:end])

    def answered(self, messages: Sequence[Message]) -> None:
        self._suspects -= {message.id for message in messages}
        self._wary = False

    def too_long(self, asked: Sequence[Message]) -> None:
        self._size = len(asked) // 2

    def suspect(self, asked: Sequence[Message]) -> None:
        """One of these is at fault, so half of them go next."""
        self._suspects = {message.id for message in asked}

    def set_aside(self) -> None:
        """The one at fault was found. The next goes alone, since such messages come in runs."""
        self._size, self._suspects, self._wary = WINDOW_MESSAGES, set(), True
