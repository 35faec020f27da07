"""The network, in torch: a pretrained encoder in two halves, and the heads of the tagger and the judge.

The lower layers read each passage alone, so that their work is done once however often a passage serves as
context, and they say whether it is worth more. The upper layers read a window of passages. Hypotheses are
read afterwards, against the window's keys and values, so that a candidate costs only its own few tokens.
"""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from graphmem.ingest.extractors.local import heads
from graphmem.ingest.extractors.local.passages import LINKS

WIDTH, LAYERS, LOWER_LAYERS = 384, 12, 4
REACH = 40
"""Tokens further apart than this are all equally far."""
POINTER_WIDTH = 48
MASKED = -1e4
_BIAS_SCALE = 4  # biases must travel further than weights, at the same rate of learning
_DROPOUT = 0.1
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


@dataclass
class Layout:
    """Tokens lie in one flat list, without padding. Only attention sees them as rows."""

    distances: Tensor
    """[row, token, attended token]"""
    bias: Tensor
    rows: Tensor | None = None
    """[row, token] of places in the flat list. None for a single row."""
    real: Tensor | None = None

    @staticmethod
    def rows_of(lengths: Sequence[int]) -> tuple[Tensor, Tensor]:
        rows = pad_sequence(list(torch.arange(sum(lengths)).split(list(lengths))), batch_first=True)
        return rows, (torch.arange(rows.shape[1]) < torch.tensor(lengths)[:, None]).flatten().nonzero()[:, 0]

    def to_rows(self, flat: Tensor) -> Tensor:
        if self.rows is None:
            return flat[None]
        return flat.index_select(0, self.rows.flatten()).unflatten(0, self.rows.shape)

    def to_flat(self, rows: Tensor) -> Tensor:
        return rows[0] if self.real is None else rows.flatten(0, 1).index_select(0, self.real)


class Layer(nn.Module):
    """BERT's layer, or with `relative` vectors DeBERTa's (He et al., 2021)."""

    def __init__(self, head_count: int, epsilon: float) -> None:
        super().__init__()
        self.head_count = head_count
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.first_norm, self.second_norm = (nn.LayerNorm(WIDTH, epsilon) for _ in range(2))

    def forward(
        self, states: Tensor, layout: Layout, relative: Tensor | None, past: Sequence[Tensor] = ()
    ) -> tuple[Tensor, Tensor, Tensor]:
        scale = 1 / math.sqrt(WIDTH / self.head_count * (1 if relative is None else 3))
        with self._precision():
            projected = self.query(states) * scale, self.key(states), self.value(states)
        queries, keys, values = (self._by_head(layout.to_rows(part.float())) for part in projected)
        if past:
            keys, values = torch.cat([past[0], keys], 2), torch.cat([past[1], values], 2)
        scores = queries @ keys.transpose(2, 3) + layout.bias
        if relative is not None:
            index = layout.distances[:, None].expand_as(scores)
            to_place = queries @ self._by_head(self.key(relative)[None]).transpose(2, 3)
            from_place = self._by_head(self.query(relative)[None] * scale) @ keys.transpose(2, 3)
            scores = scores + to_place.gather(3, index) + from_place.gather(2, index)
        attended = layout.to_flat((scores.softmax(-1) @ values).transpose(1, 2).flatten(2))
        with self._precision():
            states = self.first_norm(states + self.mix(attended))
            return self.second_norm(states + self.narrow(functional.gelu(self.widen(states)))), keys, values

    def _precision(self) -> AbstractContextManager[object]:
        """bfloat16 more than halves the time of training, on a processor that has it."""
        return torch.autocast("cpu") if self.training and _HAS_BFLOAT16 else nullcontext()

    def _by_head(self, rows: Tensor) -> Tensor:
        split = rows.reshape(rows.shape[0], -1, self.head_count, WIDTH // self.head_count)
        return split.transpose(1, 2).contiguous()


def _head(outputs: int, prior: float = 0) -> nn.Sequential:
    head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, outputs))
    nn.init.constant_(head[2].bias, prior)
    return head


class Heads(nn.Module):
    def __init__(self, head_count: int) -> None:
        super().__init__()
        count = len(heads.POINTERS)
        self.gate = _head(1, -2)
        self.spans = _head(5, -2)
        self.relations = _head(len(heads.RELATIONS), -4)
        self.verdicts = _head(heads.LEVEL_COLUMNS.stop)
        self.anchor_verdicts = _head(heads.LEVEL_COLUMNS.stop)
        self.asking = _head(count * (POINTER_WIDTH + len(heads.UNNAMED)))
        self.answering = _head(count * (POINTER_WIDTH + 1))
        further = torch.tensor([0, 0, 0, -1, -1, -2, -2, -2, -2]) / _BIAS_SCALE
        self.link_bias = nn.Parameter(further[:, None].repeat(1, head_count))
        self.pointer_link_bias = nn.Parameter(further[:, None].repeat(1, count))
        apart = torch.arange(-REACH, REACH + 1).abs() / (-16 * _BIAS_SCALE)
        self.pointer_distance_bias = nn.Parameter(apart[:, None].repeat(1, count))

    def pointers(self, states: Tensor, links: Tensor, distances: Tensor) -> Tensor:
        """[pointer, token, unnamed subject or token], for one window."""
        count = len(heads.POINTERS)
        asking = self.asking(states).reshape(states.shape[0], count, -1).transpose(0, 1)
        answering = self.answering(states).reshape(states.shape[0], count, -1).permute(1, 2, 0)
        scores = asking[..., :POINTER_WIDTH] @ answering[:, :POINTER_WIDTH] / math.sqrt(POINTER_WIDTH)
        bias = functional.embedding(links, self.pointer_link_bias)
        bias = bias + functional.embedding(clipped(distances), self.pointer_distance_bias)
        scores = scores + answering[:, POINTER_WIDTH:] + _BIAS_SCALE * bias.permute(2, 0, 1)
        return torch.cat([asking[..., POINTER_WIDTH:], scores + MASKED * (links == 0)], -1)


def gate_logit(tokens: Tensor) -> Tensor:
    """A passage promises a claim if any of its tokens does. The offset is the log of a usual length."""
    return tokens.logsumexp(0) - 3


def clipped(distances: Tensor) -> Tensor:
    return distances.clamp(-REACH, REACH) + REACH


class Network(nn.Module):
    def __init__(self, backbone: Path) -> None:
        super().__init__()
        weights = {name.removeprefix("deberta."): value for name, value in load_file(backbone).items()}
        self.is_deberta = "encoder.rel_embeddings.weight" in weights
        self.head_count, epsilon = (6, 1e-7) if self.is_deberta else (12, 1e-12)
        self.norm = nn.LayerNorm(WIDTH, epsilon)
        self.layers = nn.ModuleList(Layer(self.head_count, epsilon) for _ in range(LAYERS))
        self.heads = Heads(self.head_count)
        if self.is_deberta:
            table = weights["encoder.rel_embeddings.weight"][256 - REACH : 257 + REACH]
            scale, shift = weights["encoder.LayerNorm.weight"], weights["encoder.LayerNorm.bias"]
            self.places = nn.Parameter(functional.layer_norm(table, [WIDTH], scale, shift, epsilon))
        else:
            table = weights["embeddings.position_embeddings.weight"][:128]
            self.places = nn.Parameter(table + weights["embeddings.token_type_embeddings.weight"][0])
        self._take(weights)
        self.gate_layer = deepcopy(self.layers[LOWER_LAYERS])

    def _take(self, weights: dict[str, Tensor]) -> None:
        suffix = "_proj" if self.is_deberta else ""
        names = {
            **{name: f"attention.self.{name}{suffix}" for name in ("query", "key", "value")},
            "mix": "attention.output.dense",
            "first_norm": "attention.output.LayerNorm",
            "widen": "intermediate.dense",
            "narrow": "output.dense",
            "second_norm": "output.LayerNorm",
        }
        for part in ("weight", "bias"):
            getattr(self.norm, part).data.copy_(weights[f"embeddings.LayerNorm.{part}"])
            for number, layer in enumerate(self.layers):
                for ours, theirs in names.items():
                    getattr(getattr(layer, ours), part).data.copy_(
                        weights[f"encoder.layer.{number}.{theirs}.{part}"]
                    )

    def lower(self, embeddings: Tensor, positions: Tensor, layout: Layout) -> Tensor:
        states = self.norm(embeddings if self.is_deberta else embeddings + self.places[positions])
        states = functional.dropout(states, _DROPOUT, self.training)
        for layer in self.layers[:LOWER_LAYERS]:
            states, _, _ = layer(states, layout, self.places if self.is_deberta else None)
        return states

    def gate(self, early: Tensor, layout: Layout) -> Tensor:
        """Each token's promise of a claim. Without a layer of its own, it misses "I quit today"."""
        states, _, _ = self.gate_layer(early, layout, self.places if self.is_deberta else None)
        return self.heads.gate(states)[:, 0]

    def link_bias(self, links: Tensor) -> Tensor:
        """[row, head, token, attended token]"""
        kinds = (links[..., None] == torch.arange(LINKS)).float()
        bias = kinds @ (_BIAS_SCALE * self.heads.link_bias) + MASKED * kinds[..., :1]
        return bias.permute(0, 3, 1, 2).contiguous()

    def upper(
        self, states: Tensor, layout: Layout, past: Sequence[Sequence[Tensor]] | None = None
    ) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        memory = []
        for number, layer in enumerate(self.layers[LOWER_LAYERS:]):
            relative = self.places if self.is_deberta else None
            states, keys, values = layer(states, layout, relative, past[number] if past else ())
            memory.append((keys, values))
        return states, memory
