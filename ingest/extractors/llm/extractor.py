"""Asks the model about a window of messages at a time, and falls back on another extractor."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from graphmem.ingest.extractors.base import Context, Extractor, Reading
from graphmem.ingest.extractors.llm import prompting
from graphmem.ingest.extractors.llm.answers import SCHEMA, Answer, sort_by_message
from graphmem.ingest.extractors.llm.cache import Cache
from graphmem.ingest.extractors.llm.verification import verify
from graphmem.ingest.pipeline.budget import DailyBudget
from graphmem.model.ontology import Ontology
from graphmem.model.values import Message, Usage
from graphmem.providers.llm import LLM, LLMError, PromptRefusedError
from graphmem.providers.llm_replies import find_json
from graphmem.stores.base import Store

WINDOW_MESSAGES = 32
WINDOW_TOKENS = 3000
LONGEST_MESSAGE = 8000
"""In characters. A longer one is nearly always a pasted log or file, and is read locally."""
REPLY_TOKENS = 4096
_FAILURES_IN_A_ROW = 2
_ESTIMATE_BATCH = 256
_ESTIMATED_CONTEXT_TOKENS = 500  # the known facts and the messages before a window


class LLMExtractor:
    """Serves one batch. Afterwards `usage` and `warnings` say how it went.

    A message for which `speaks` is false is sent only as context, and shortened.
    """

    def __init__(
        self,
        llm: LLM,
        ontology: Ontology,
        store: Store,
        scope: str,
        *,
        fallback: Extractor,
        daily_tokens: int | None = None,
        speaks: Callable[[Message], bool] = lambda message: True,
    ) -> None:
        self.name = f"llm:{llm.model}"
        self.usage = Usage()
        self._llm, self._ontology, self._fallback, self._speaks = llm, ontology, fallback, speaks
        self._system = prompting.system_prompt(ontology)
        self._cache = Cache(store, scope, llm.model, self._system)
        self._budget = DailyBudget(store, scope, daily_tokens)
        self._answers: dict[str, Answer] = {}
        self._failed: dict[str, str] = {}
        self._too_long = 0
        self._size = WINDOW_MESSAGES
        self._failures = 0

    @property
    def warnings(self) -> list[str]:
        warnings = [
            f"{_messages(count)} extracted locally and marked for another try: {cause}"
            for cause, count in Counter(self._failed.values()).items()
        ]
        if self._too_long:
            limit = f"the LLM is sent none longer than {LONGEST_MESSAGE:,} characters"
            warnings.append(f"{_messages(self._too_long)} extracted locally: {limit}")
        return warnings

    def read(self, batch: Sequence[tuple[Message, Context]]) -> Iterator[Reading]:
        messages = [message for message, _ in batch]
        self._answers = self._cache.load(messages)
        cached = set(self._answers)
        for index, (message, context) in enumerate(batch):
            while self._wanted(message):
                self._ask(messages[index:], context)
            if message.id in self._answers:
                reading, dropped = verify(self._answers[message.id], message, context, self._ontology)
                if message.id not in cached:
                    self.usage += Usage(dropped=dropped)
            else:
                (reading,) = self._fallback.read([(message, context)])
                reading.retry = self._failed.get(message.id)
                self._too_long += self._speaks(message) and len(message.text) > LONGEST_MESSAGE
            yield reading

    def estimate(self, messages: Iterable[Message]) -> Usage:
        """Without a call. The replies are guessed to be as long as the messages."""
        calls = prompt = completion = 0
        stream = iter(messages)
        while rest := list(islice(stream, _ESTIMATE_BATCH)):
            self._answers = self._cache.load(rest)
            while rest:
                window = self._window(rest) if self._wanted(rest[0]) else []
                if window:
                    sent = prompting.transcript(window, self._wanted)
                    calls += 1
                    prompt += self._llm.count_prompt(self._system, sent, SCHEMA) + _ESTIMATED_CONTEXT_TOKENS
                    completion += sum(self._llm.count_tokens(m.text) for m in window if self._wanted(m))
                del rest[: len(window) or 1]
        cost = self._llm.price(prompt, completion)
        return Usage(calls=calls, prompt_tokens=prompt, completion_tokens=completion, cost=cost)

    def _wanted(self, message: Message) -> bool:
        """Whether the model is still to be asked about it."""
        if message.id in self._answers or message.id in self._failed or not self._speaks(message):
            return False
        return len(message.text) <= LONGEST_MESSAGE and bool(message.text.strip())

    def _window(self, rest: Sequence[Message]) -> list[Message]:
        """The next messages to send. It starts and ends with a wanted one, and keeps what each replies to."""
        end = asked = tokens = 0
        for index, message in enumerate(rest):
            wanted = self._wanted(message)
            tokens += self._llm.count_tokens(prompting.message_line(message, 1 if wanted else None))
            if asked and (asked == self._size or tokens > WINDOW_TOKENS):
                break
            if wanted:
                end, asked = index + 1, asked + 1
        return list(rest[:end])

    def _ask(self, rest: Sequence[Message], context: Context) -> None:
        """One call, which answers or fails the first message, or makes the next window smaller."""
        window = self._window(rest)
        asked = list(filter(self._wanted, window))
        earlier = context.recent[-prompting.EARLIER_MESSAGES :]
        numbered = {message.id for message in asked}
        known = prompting.known_facts(asked, context, self._ontology)
        lines = prompting.transcript([*earlier, *window], lambda message: message.id in numbered)
        try:
            reply = self._llm.complete(
                self._system, f"{known}\n{lines}", REPLY_TOKENS, schema=SCHEMA, meter=self._budget
            )
        except PromptRefusedError as error:
            return self._shrink(asked, rest, str(error))
        except LLMError as error:
            return self._fail(rest, rest, str(error))
        self.usage += reply.usage
        found = find_json(reply.text, SCHEMA)
        if found is None and not reply.cut_off:
            return self._fail(asked, rest, f"{self._llm.model} did not answer with JSON")
        answers, malformed = (
            sort_by_message(found.value, len(asked), cut_off=found.cut_off) if found else ([], 0)
        )
        if not answers:
            return self._shrink(asked, rest, f"the answer of {self._llm.model} was cut off")
        self.usage += Usage(dropped=malformed)
        answered = list(zip(asked, answers, strict=False))
        self._cache.save(answered)
        self._answers.update((message.id, answer) for message, answer in answered)
        self._failures = 0
        return None

    def _shrink(self, asked: Sequence[Message], rest: Sequence[Message], cause: str) -> None:
        if len(asked) > 1:
            self._size = len(asked) // 2
        else:
            self._size = WINDOW_MESSAGES
            self._fail(asked, rest, cause)

    def _fail(self, messages: Sequence[Message], rest: Sequence[Message], cause: str) -> None:
        """A model that keeps failing is not paid to fail on the rest of the batch."""
        self._failures += 1
        given_up = rest if self._failures >= _FAILURES_IN_A_ROW else messages
        self._failed.update({message.id: cause for message in given_up if self._wanted(message)})


def _messages(count: int) -> str:
    return "1 message was" if count == 1 else f"{count:,} messages were"
