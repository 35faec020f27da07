"""Text to tokens, and tokens to vectors. Both are the backbone's publisher's, and were not trained here."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from graphmem.providers.hub import model_file


class Pretrained(msgspec.Struct, frozen=True, kw_only=True):
    """A publisher's model that one of ours was trained from."""

    backbone: str
    revision: str
    embeddings: str
    opening_token: str
    pieces: str | None = None
    """Of a Unigram tokenizer, those to keep: it takes a kilobyte of memory for each."""


class Vocabulary:
    def __init__(self, source: Pretrained) -> None:
        tokenizer, self.backbone = (
            model_file(source.backbone, name, source.revision)
            for name in ("tokenizer.json", "model.safetensors")
        )
        weights: Any = safe_open(self.backbone, "numpy")
        self.weights, self._embeddings = weights, weights.get_slice(source.embeddings)
        settings = json.loads(tokenizer.read_bytes())
        model = settings["model"]
        self._rows: Sequence[int] = range(len(model["vocab"]))
        if source.pieces:
            wanted = re.compile(source.pieces, re.DOTALL)
            self._rows = [row for row, (piece, _) in enumerate(model["vocab"]) if wanted.fullmatch(piece)]
            model["vocab"] = [model["vocab"][row] for row in self._rows]
            model["unk_id"] = self._rows.index(model["unk_id"])
        settings.update(added_tokens=[], post_processor=None, padding=None, truncation=None)
        self._tokenizer = Tokenizer.from_str(json.dumps(settings))
        self.opening = self.id_of(source.opening_token)

    def id_of(self, piece: str) -> int:
        number = self._tokenizer.token_to_id(piece)
        assert number is not None
        return int(number)

    def encode(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Each token's id, and where it is in the text, without the space before it."""
        encoded = self._tokenizer.encode(text, add_special_tokens=False)
        return encoded.ids, [(high - len(text[low:high].lstrip()), high) for low, high in encoded.offsets]

    def embed(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """Row by row from the mapped file, so that words never seen take no memory."""
        return np.concatenate([self._embeddings[self._rows[one] : self._rows[one] + 1] for one in ids])
