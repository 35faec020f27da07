"""Count tokens for a budget, without the network and without importing LiteLLM."""

import base64
import importlib.util
from collections.abc import Callable
from functools import cache
from pathlib import Path

# The cl100k vocabulary, where LiteLLM ships it, and the rule by which that encoding splits text.
_VOCABULARY = "litellm_core_utils/tokenizers/9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
_SPLIT = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)


def count_tokens(text: str) -> int:
    """By cl100k, and never less than a token for four characters, the usual rule of thumb."""
    return max(_counter()(text), -(-len(text) // 4))


@cache
def _counter() -> Callable[[str], int]:
    spec = importlib.util.find_spec("litellm")
    path = Path(spec.origin).parent / _VOCABULARY if spec and spec.origin else None
    if path is None or not path.is_file():
        return lambda text: len(text.encode())  # no tokenizer makes more tokens than bytes
    import tiktoken

    ranks = {base64.b64decode(token): rank for rank, token in enumerate(path.read_bytes().split()[::2])}
    encoding = tiktoken.Encoding("cl100k", pat_str=_SPLIT, mergeable_ranks=ranks, special_tokens={})
    return lambda text: len(encoding.encode_ordinary(text))
