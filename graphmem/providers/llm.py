"""The one way to a language model. LiteLLM is slow to import, so it is loaded at the first use."""

import json
import math
import os
import random
from dataclasses import dataclass
from functools import cache
from time import sleep
from typing import Any, Protocol

from graphmem import environment, forks
from graphmem.errors import InputError, ModelError
from graphmem.model.values import Usage
from graphmem.providers.tokens import count_tokens

ATTEMPTS = 4
LONGEST_PAUSE = 30.0
# Providers count with tokenizers of their own, which cut text finer than ours.
_TOKENIZER_MARGIN = 1.5
_FRAMING_TOKENS = 16
# Ollama's default is a few thousand tokens, and it drops the rest of a prompt without a word.
_OLLAMA_CONTEXT = 16384


class LLMError(ModelError):
    """A call failed. `usage` is what it spent all the same."""

    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage or Usage()


class PromptRefusedError(LLMError):
    """The model refused this prompt, for its length or its content. It may take another."""


class Meter(Protocol):
    """Keeps calls within a budget."""

    def reserve(self, prompt_tokens: int, max_tokens: int) -> int:
        """Set tokens aside for one attempt, and return how many the reply may have. Or raise LLMError."""

    def settle(self, tokens: int) -> None:
        """Replace the reservation with what was spent. One that is never settled counts in full."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    cut_off: bool
    usage: Usage


class LLM:
    """A model, named as LiteLLM names it. Keys and addresses come from its provider's usual variables."""

    def __init__(self, model: str, *, timeout: float | None = None, pause: float = 1.0) -> None:
        if not isinstance(model, str) or not model.strip():
            raise InputError("llm must name a model, such as openai/gpt-4o-mini or ollama_chat/qwen3")
        self.model = model.strip()
        self._timeout = timeout or environment.llm_timeout()
        self._pause = pause
        self._dialect = 0

    def complete(
        self,
        system: str,
        user: str,
        max_tokens: int,
        *,
        schema: dict[str, Any] | None = None,
        meter: Meter | None = None,
    ) -> Reply:
        """The reply as it came, after waiting out rate limits and transient faults."""
        litellm = load_litellm()
        dialects = _dialects(schema)
        dialect, failures = self._dialect, 0
        prompt_tokens = self.count_prompt(system, user, schema)
        while True:
            try:
                reply = self._attempt(system, user, prompt_tokens, max_tokens, dialects[dialect], meter)
            except (litellm.ContextWindowExceededError, litellm.ContentPolicyViolationError) as error:
                raise PromptRefusedError(self._explain(error)) from error
            except (litellm.BadRequestError, litellm.UnprocessableEntityError) as error:
                dialect += 1
                if dialect == len(dialects):
                    raise LLMError(self._explain(error)) from error
            except _provider_error() as error:
                # A time-out is slow and may be paid for, so it gets one more try and no more.
                failures += ATTEMPTS // 2 if isinstance(error, litellm.Timeout) else 1
                pause = self._pause_after(error, failures)
                if pause is None:
                    raise LLMError(self._explain(error)) from error
                sleep(pause)
            else:
                self._dialect = dialect
                return reply

    def count_tokens(self, text: str) -> int:
        """By one tokenizer, whatever the model."""
        return count_tokens(text)

    def count_prompt(self, system: str, user: str, schema: dict[str, Any] | None = None) -> int:
        """Some providers charge for the schema, so it counts."""
        parts = (system, user, json.dumps(schema, separators=(",", ":")) if schema else "")
        return _FRAMING_TOKENS + sum(map(self.count_tokens, parts))

    def price(self, prompt_tokens: int, completion_tokens: int) -> float:
        """In US dollars, by the list that ships with LiteLLM; 0 for a model that is not on it."""
        prices = load_litellm().model_cost
        price = prices.get(self.model) or prices.get(self.model.partition("/")[2]) or {}
        return float(
            prompt_tokens * (price.get("input_cost_per_token") or 0)
            + completion_tokens * (price.get("output_cost_per_token") or 0)
        )

    def _attempt(
        self,
        system: str,
        user: str,
        prompt_tokens: int,
        max_tokens: int,
        options: dict[str, Any],
        meter: Meter | None,
    ) -> Reply:
        litellm = load_litellm()
        if self.model.startswith("ollama"):
            options = {**options, "num_ctx": _OLLAMA_CONTEXT}
        if meter:
            max_tokens = meter.reserve(math.ceil(prompt_tokens * _TOKENIZER_MARGIN), max_tokens)
        try:
            response = litellm.completion(
                model=self.model,
                messages=[{"role": "system", "content": system}, {"role": "user", "content": user}],
                max_tokens=max_tokens,
                timeout=self._timeout,
                max_retries=0,
                drop_params=True,
                **options,
            )
        except _provider_error() as error:
            if meter and not isinstance(error, litellm.Timeout):
                meter.settle(0)
            raise
        reply = self._reply(response, prompt_tokens)
        if meter:
            meter.settle(reply.usage.prompt_tokens + reply.usage.completion_tokens)
        return reply

    def _reply(self, response: Any, prompt_tokens: int) -> Reply:
        choice = response.choices[0] if response.choices else None
        text = (choice and choice.message.content) or ""
        reported = getattr(response, "usage", None)
        prompt_tokens = getattr(reported, "prompt_tokens", 0) or prompt_tokens
        completion_tokens = getattr(reported, "completion_tokens", 0) or self.count_tokens(text)
        cost = getattr(response, "_hidden_params", {}).get("response_cost")
        usage = Usage(
            calls=1,
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            cost=cost or self.price(prompt_tokens, completion_tokens),
        )
        return Reply(text, bool(choice and choice.finish_reason == "length"), usage)

    def _pause_after(self, error: Exception, failures: int) -> float | None:
        """How long to wait before another attempt, if one is worth making."""
        status = getattr(error, "status_code", None) or 500
        if failures >= ATTEMPTS or not (status in (408, 409, 429) or status >= 500):
            return None
        headers = getattr(error, "litellm_response_headers", None) or {}
        try:
            asked = max(0.0, float(headers.get("retry-after", "")))
        except ValueError:
            return self._pause * 2.0 ** (failures - 1) * random.uniform(0.75, 1.25)
        return asked if asked <= LONGEST_PAUSE else None

    def _explain(self, error: Exception) -> str:
        if isinstance(error, load_litellm().Timeout):
            return f"{self.model} did not answer in {self._timeout:g} s; GRAPHMEM_LLM_TIMEOUT allows longer"
        cause = str(error).strip().partition("\n")[0].removeprefix("litellm.")
        return f"{self.model} failed: {''.join(filter(str.isprintable, cause))[:300]}"


def _dialects(schema: dict[str, Any] | None) -> list[dict[str, Any]]:
    """A request's options, then fewer and fewer of them, for servers that refuse some."""
    if schema is None:
        return [{"temperature": 0}, {"temperature": 0}, {}]
    structured = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    return [
        {"temperature": 0, "response_format": structured},
        {"temperature": 0, "response_format": {"type": "json_object"}},
        {},
    ]


def _provider_error() -> type[Exception]:
    """The base of the errors that LiteLLM raises, for every provider."""
    from openai import OpenAIError

    return OpenAIError


@cache
def load_litellm() -> Any:
    environment.prepare_for_litellm()
    with forks.postponed:
        import litellm

    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True  # it prints to standard output, where --json and MCP write
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: _drop_clients(litellm))
    return litellm


def _drop_clients(litellm: Any) -> None:
    """On a connection that it shares with its parent, a child could be given the other's answer."""
    litellm.in_memory_llm_clients_cache = type(litellm.in_memory_llm_clients_cache)()
    litellm.module_level_client = litellm.llms.custom_httpx.http_handler.HTTPHandler(litellm.request_timeout)
