"""What a provider's error means, without the secrets that it may repeat."""

import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from graphmem.model.llm_options import LLMOptions, scrubbed

# LiteLLM knows OpenAI's, Azure's and Anthropic's. These are DashScope's, DeepSeek's, Zhipu's and the like.
_MODERATED = re.compile(
    r"inappropriate content|data_?inspection_?failed|content exists risk|content[ _]filter|敏感",
    re.IGNORECASE,
)
_RETRY_DELAY = re.compile(r"retryDelay\W{1,8}(\d+(?:\.\d+)?)s")  # Gemini's, in the body
_LONGEST_DELAY = 86_400.0
_LONGEST_CAUSE = 300
# These log a request's address or its options.
_LOGGERS = ("LiteLLM", "httpx", "openai._base_client")


@dataclass(frozen=True, slots=True)
class Fault:
    """It stands in for the exception, whose text and frames hold the key."""

    kind: Literal["too_long", "moderated", "rejected", "timeout", "passing", "lasting"]
    cause: str
    delay: float | None = None
    """The seconds that the provider asked us to wait."""


def fault_of(error: Exception, litellm: Any, options: LLMOptions) -> Fault:
    text = scrubbed(str(error), options.secrets())
    # Gemini's cause is on the later lines of its JSON.
    line = " ".join(text.partition("\nTraceback")[0].split()).removeprefix("litellm.")
    cause = "".join(filter(str.isprintable, line))[:_LONGEST_CAUSE] or type(error).__name__
    status = getattr(error, "status_code", None) or 0
    if isinstance(error, litellm.Timeout):
        return Fault("timeout", cause)
    if isinstance(error, litellm.ContextWindowExceededError) or status == 413:
        return Fault("too_long", cause)
    if isinstance(error, litellm.ContentPolicyViolationError) or _MODERATED.search(text):
        return Fault("moderated", cause)
    if status in (400, 422):
        return Fault("rejected", cause)
    if status in (408, 409, 429) or status >= 500:
        return Fault("passing", cause, _delay(getattr(error, "litellm_response_headers", None) or {}, text))
    return Fault("lasting", cause)


def _delay(headers: Any, text: str) -> float | None:
    in_body = _RETRY_DELAY.search(text)
    readers: tuple[Callable[[], float], ...] = (
        lambda: float(headers.get("retry-after-ms")) / 1000,
        lambda: float(headers.get("retry-after")),
        lambda: parsedate_to_datetime(headers.get("retry-after")).timestamp() - time.time(),
        lambda: float(in_body[1] if in_body else "") + 1,  # it is rounded down
    )
    for read in readers:
        with suppress(TypeError, ValueError):
            return min(max(0.0, read()), _LONGEST_DELAY)
    return None


class _Scrubber(logging.Filter):
    secrets: frozenset[str] = frozenset()

    def filter(self, record: logging.LogRecord) -> bool:
        with suppress(TypeError, ValueError):  # a malformed record is for its handler to report
            text = logging.Formatter().format(record)
            if (clean := scrubbed(text, self.secrets)) != text:
                record.msg, record.args, record.exc_info, record.exc_text = clean, None, None, None
        return True


_scrubber = _Scrubber()


def keep_out_of_logs(options: LLMOptions) -> None:
    """An application that logs at DEBUG would otherwise write the key to its files."""
    if options.secrets() - _scrubber.secrets:
        _scrubber.secrets |= options.secrets()
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(_scrubber)
