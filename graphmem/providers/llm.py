"""The one way to a language model. LiteLLM is slow to import, so it is loaded at the first use."""

import json
import math
import os
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from time import monotonic, sleep
from typing import Any, Protocol

from graphmem import environment, forks
from graphmem.errors import InputError, ModelError
from graphmem.model.llm_options import REPLY_LIMITS, LLMOptions, hidden_options
from graphmem.model.values import Usage
from graphmem.providers import llm_dialects as dialects
from graphmem.providers.llm_faults import Fault, fault_of, keep_out_of_logs
from graphmem.providers.llm_replies import without_thinking
from graphmem.providers.tokens import count_tokens

ATTEMPTS = 4
LONGEST_WAIT = 180.0
"""For one call, in all. Limits by the minute pass within it, and a worker's lease lasts longer."""
# Providers count with tokenizers of their own, which cut text finer than ours.
_TOKENIZER_MARGIN = 1.5
_FRAMING_TOKENS = 16


class LLMError(ModelError):
    """A call failed. `usage` is what it spent all the same."""

    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage or Usage()


class PromptRefusedError(LLMError):
    """The model refused this prompt, for its content or for no reason that we know. It may take another."""


class PromptTooLongError(PromptRefusedError):
    """The prompt, or the thinking about it, did not fit."""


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
    thought: bool = False


@dataclass(frozen=True, slots=True)
class _Prompt:
    system: str
    user: str
    schema: dict[str, Any] | None
    tokens: int
    meter: Meter | None


class LLM:
    """A model, named as LiteLLM names it. Keys and addresses are options, or its provider's variables."""

    def __init__(
        self,
        model: str,
        options: Mapping[str, Any] | None = None,
        *,
        timeout: float | None = None,
        pause: float = 1.0,
    ) -> None:
        self.options = options = hidden_options(options) or LLMOptions()
        if not isinstance(model, str) or not model.strip():
            raise InputError("llm must name a model, such as openai/gpt-4o-mini or ollama_chat/qwen3")
        self.model = model.strip()
        self._timeout = timeout or options.get("timeout") or environment.llm_timeout()
        self._limit: int | None = next((options[name] for name in REPLY_LIMITS if name in options), None)
        self._pause = pause
        self._dialect = dialects.Dialect()
        self._thinks = dialects.asks_for_thinking(options)
        self._not_before = 0.0
        keep_out_of_logs(options)

    def complete(
        self,
        system: str,
        user: str,
        max_tokens: int,
        *,
        schema: dict[str, Any] | None = None,
        meter: Meter | None = None,
    ) -> Reply:
        """The reply as it came, after waiting out rate limits and transient faults.

        `max_tokens` is for the answer. A model that thinks first is given more.
        """
        prompt = _Prompt(system, user, schema, self.count_prompt(system, user, schema), meter)
        thinks = self._thinks or bool(self._listing().get("supports_reasoning"))
        reply = self._call(prompt, self._limit or (self._with_thinking(max_tokens) if thinks else max_tokens))
        if reply.cut_off and reply.thought and not (thinks or self._limit):
            reply = self._call_with_thinking(prompt, max_tokens, reply)
        if reply.cut_off and not without_thinking(reply.text):
            raise PromptTooLongError(
                f"{self.model} spent its reply on thinking; "
                "lower reasoning_effort or raise max_completion_tokens in llm_options",
                reply.usage,
            )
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
        price = self._listing()
        return float(
            prompt_tokens * (price.get("input_cost_per_token") or 0)
            + completion_tokens * (price.get("output_cost_per_token") or 0)
        )

    def _listing(self) -> dict[str, Any]:
        models = load_litellm().model_cost
        return models.get(self.model) or models.get(self.model.partition("/")[2]) or {}

    def _with_thinking(self, max_tokens: int) -> int:
        wanted = max_tokens + (dialects.thinking_budget(self.options) or dialects.THINKING_TOKENS)
        return min(wanted, self._listing().get("max_output_tokens") or wanted)

    def _call_with_thinking(self, prompt: _Prompt, max_tokens: int, first: Reply) -> Reply:
        """For a model not known to think. If its server has no room for more, the first reply stands."""
        try:
            second = self._call(prompt, self._with_thinking(max_tokens))
        except PromptRefusedError as error:
            return replace(first, usage=first.usage + error.usage)
        except LLMError as error:
            error.usage += first.usage
            raise
        self._thinks = True
        return replace(second, usage=first.usage + second.usage)

    def _call(self, prompt: _Prompt, max_tokens: int) -> Reply:
        dialect, failures, waited = self._dialect, 0, self._wait_until_allowed()
        while isinstance(outcome := self._attempt(prompt, max_tokens, dialect), Fault):
            if outcome.kind == "rejected" and (plainer := dialect.plainer(outcome.cause)):
                dialect = plainer
                continue
            # A time-out is slow and may be paid for, so it gets one more try and no more.
            failures += {"passing": 1, "timeout": ATTEMPTS // 2}.get(outcome.kind, ATTEMPTS)
            pause = outcome.delay or self._pause * 2.0 ** (failures - 1) * random.uniform(0.75, 1.25)
            if failures >= ATTEMPTS or waited + pause > LONGEST_WAIT:
                self._not_before = max(self._not_before, monotonic() + (outcome.delay or 0))
                raise self._error(outcome)
            sleep(pause)
            waited += pause
        self._dialect = dialect
        return outcome

    def _wait_until_allowed(self) -> float:
        """A delay that one call could not sit out binds the later ones."""
        wait = max(0.0, self._not_before - monotonic())
        if wait > LONGEST_WAIT:
            raise LLMError(f"{self.model} asked not to be called for another {math.ceil(wait / 60)} minutes")
        if wait:
            sleep(wait)
        return wait

    def _attempt(self, prompt: _Prompt, max_tokens: int, dialect: dialects.Dialect) -> Reply | Fault:
        meter = prompt.meter
        if meter:
            max_tokens = meter.reserve(math.ceil(prompt.tokens * _TOKENIZER_MARGIN), max_tokens)
        response = self._send(prompt, max_tokens, dialect)
        if isinstance(response, Fault):
            if meter and response.kind != "timeout":
                meter.settle(0)
            return response
        reply = self._reply(response, prompt.tokens)
        if meter:
            meter.settle(reply.usage.prompt_tokens + reply.usage.completion_tokens)
        if _is_refusal(response):  # its words are left out: they may quote the prompt, and errors are stored
            raise PromptRefusedError(f"{self.model} refused the content", reply.usage)
        return reply

    def _send(self, prompt: _Prompt, max_tokens: int, dialect: dialects.Dialect) -> Any:
        """LiteLLM's response, or a Fault. No exception leaves this frame, which holds the options."""
        litellm = load_litellm()
        try:
            arguments = dialect.arguments(self.model, max_tokens, prompt.schema, self.options)
            if unlisted := dialects.unlisted(self.model, self.options, litellm):
                arguments.setdefault("allowed_openai_params", unlisted)
            messages = [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ]
            return litellm.completion(
                model=self.model, messages=messages, **arguments | {"timeout": self._timeout}
            )
        except Exception as error:  # a wrong option can raise anything
            return fault_of(error, litellm, self.options)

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
        thought = (
            not text.strip()
            or without_thinking(text) != text.strip()
            or getattr(choice and choice.message, "reasoning_content", None)
            or getattr(getattr(reported, "completion_tokens_details", None), "reasoning_tokens", None)
        )
        return Reply(text, bool(choice and choice.finish_reason == "length"), usage, bool(thought))

    def _error(self, fault: Fault) -> LLMError:
        if fault.kind == "timeout":
            allowed = "timeout in llm_options" if "timeout" in self.options else "GRAPHMEM_LLM_TIMEOUT"
            return LLMError(f"{self.model} did not answer in {self._timeout:g} s; {allowed} allows longer")
        kinds = {
            "too_long": PromptTooLongError,
            "moderated": PromptRefusedError,
            "rejected": PromptRefusedError,
        }
        asked = f", and asked for a wait of {math.ceil(fault.delay):,} s" if fault.delay else ""
        return kinds.get(fault.kind, LLMError)(f"{self.model} failed{asked}: {fault.cause}")


def _is_refusal(response: Any) -> bool:
    """LiteLLM calls every provider's filter `content_filter`. Its versions keep `refusal` in two places."""
    return any(
        choice.finish_reason == "content_filter"
        or getattr(choice.message, "refusal", None)
        or (getattr(choice.message, "provider_specific_fields", None) or {}).get("refusal")
        for choice in response.choices or ()
    )


@cache
def load_litellm() -> Any:
    environment.prepare_for_litellm()
    with forks.postponed:
        import litellm

    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True  # it prints to standard output, where --json and MCP write
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: _drop_clients(litellm))
        _postpone_forks_while_it_logs()
    return litellm


def _postpone_forks_while_it_logs() -> None:
    """LiteLLM logs each reply on a thread of its own, whose locks would stay held in a child."""
    from litellm.litellm_core_utils import thread_pool_executor

    executor: Any = thread_pool_executor.executor

    def run(work: Callable[..., object], /, *arguments: object, **options: object) -> object:
        with forks.postponed:
            return work(*arguments, **options)

    executor.submit = partial(executor.submit, run)


def _drop_clients(litellm: Any) -> None:
    """On a connection that it shares with its parent, a child could be given the other's answer."""
    litellm.in_memory_llm_clients_cache = type(litellm.in_memory_llm_clients_cache)()
    litellm.module_level_client = litellm.llms.custom_httpx.http_handler.HTTPHandler(litellm.request_timeout)
