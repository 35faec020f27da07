"""A publisher's BERT in torch, frozen, with low-rank changes to train; and its form for shipping."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import onnx
import torch
from onnx import TensorProto, helper
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from graphmem.providers.encoder import LINEAR, NORMS, TUNED, Backbone

T = TypeVar("T")

RANK = 12
HEADS = 12
EPSILON = 1e-6  # the publishers' own differ, by less than 8 bits can show
_DROPOUT = 0.1
_FAST = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
_BLOCK = 32  # bfloat16 kernels are compiled anew for each number of tokens
_GROUP = 128
_SAVE_EVERY = 50


class _Linear(nn.Module):
    def __init__(self, backbone: Backbone, part: str) -> None:
        super().__init__()
        self.weight, self.bias = (
            torch.from_numpy(backbone.weight(f"{part}.{name}")).to(_FAST) for name in ("weight", "bias")
        )
        outputs, inputs = self.weight.shape
        self.down = nn.Parameter(torch.randn(RANK, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, states: Tensor) -> Tensor:
        whole = functional.linear(states, self.weight, self.bias)
        return whole.addmm_(states @ self.down.to(_FAST).T, self.up.to(_FAST).T)


class Tuned(nn.Module):
    def __init__(self, backbone: Backbone, **heads: nn.Module) -> None:
        super().__init__()
        self.backbone, self.heads = backbone, nn.ModuleDict(heads)
        self.hidden_share, self._hidden = 0.0, backbone.vocabulary.encode("it")[0][-1]
        self.linear = nn.ModuleList(_Linear(backbone, part) for part in backbone.parts(LINEAR))
        self._norms = [
            [torch.from_numpy(backbone.weight(f"{part}.{name}")) for name in ("weight", "bias")]
            for part in ("embeddings.LayerNorm", *backbone.parts(NORMS))
        ]

    def forward(self, texts: Sequence[Sequence[int]]) -> Sequence[Tensor]:
        """Each text's states. Tokens lie in one flat list, since padding would double the work."""
        filler = [self.backbone.closing] * (_BLOCK - sum(map(len, texts)) % _BLOCK)
        texts = [*texts, filler]
        lengths, norms = list(map(len, texts)), iter(self._norms)

        masks = list(_masks(lengths))
        sizes = list(map(len, masks))

        def normed(states: Tensor) -> Tensor:
            return functional.layer_norm(states, states.shape[1:], *next(norms), EPSILON)

        seen = [[self._hidden if self._hides(one) else one for one in ids] for ids in texts]
        states = normed(torch.cat([torch.from_numpy(self.backbone.embed(ids)) for ids in seen]))
        states = functional.dropout(states, _DROPOUT, self.training)
        for first in range(0, len(self.linear), len(LINEAR)):
            *projections, mix, widen, narrow = self.linear[first : first + len(LINEAR)]
            fast = states.to(_FAST)
            split = (one(fast).unflatten(1, (HEADS, -1)).split(sizes) for one in projections)
            attended = torch.cat([_attend(*parts) for parts in zip(masks, *split, strict=True)])
            states = normed(states + mix(attended))
            states = normed(states + narrow(functional.gelu(widen(states.to(_FAST)))))
        return states.split(lengths)[:-1]

    def _hides(self, token: int) -> bool:
        """Some words are hidden, so that it learns how things are said, and not the histories by heart."""
        marks = self.backbone.opening, self.backbone.closing
        return self.training and token not in marks and random.random() < self.hidden_share

    def save(self, folder: Path, **more: Tensor) -> None:
        tuned = {**self.heads.state_dict(), **more}
        for part, linear in zip(self.backbone.parts(LINEAR), self.linear, strict=True):
            tuned |= {f"{part}.up": linear.up.data, f"{part}.down": linear.down.data}
        save_file({name: one.half().contiguous() for name, one in tuned.items()}, folder / TUNED)
        onnx.save(_graph(self.backbone), folder / "graph.onnx")


def _masks(lengths: Sequence[int]) -> Iterator[Tensor]:
    """Short texts share a round of attention, in which each sees only itself."""
    group: list[int] = []
    for length in [*lengths, _GROUP]:
        if group and sum(group) + length > _GROUP:
            yield torch.block_diag(*(torch.ones(n, n) for n in group)).log().to(_FAST)
            group = []
        group.append(length)


def _attend(mask: Tensor, *parts: Tensor) -> Tensor:
    """By hand, since torch's own is slow to differentiate on a CPU."""
    queries, keys, values = (part.transpose(0, 1).contiguous() for part in parts)
    weights = (queries * queries.shape[2] ** -0.5 @ keys.transpose(1, 2) + mask).softmax(-1)
    return (weights @ values).transpose(0, 1).flatten(1)


def fit(
    model: Tuned,
    batches: Sequence[T],
    losses: Callable[[T], dict[str, Tensor]],
    rate: float,
    checkpoint: Path,
) -> None:
    """It goes on from the checkpoint, if there is one."""
    groups = [
        {"params": model.linear.parameters(), "share": 1},
        {"params": model.heads.parameters(), "share": 3},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    done, began, totals = 0, time.monotonic(), Counter[str]()
    if checkpoint.exists():
        weights, state, done = torch.load(checkpoint)
        model.load_state_dict(weights)
        optimizer.load_state_dict(state)
    model.train()
    for step, batch in list(enumerate(batches, 1))[done:]:
        for group in optimizer.param_groups:
            group["lr"] = group["share"] * rate * min(step / 40, 1, 1.6 * (1 - step / len(batches)) + 0.01)
        parts = losses(batch)
        torch.stack(list(parts.values())).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        totals.update({name: loss.item() / _SAVE_EVERY for name, loss in parts.items()})
        if step % _SAVE_EVERY == 0 or step == len(batches):
            torch.save((model.state_dict(), optimizer.state_dict(), step), checkpoint)
            shown = " ".join(f"{name} {total:.3f}" for name, total in totals.items())
            print(f"step {step}/{len(batches)} {time.monotonic() - began:.0f}s {shown}")
            totals.clear()
    model.eval()


def passes(items: Sequence[T], count: float, chance: random.Random) -> list[T]:
    """So many shuffled passes over the items, the last perhaps in part."""
    every = [item for _ in range(int(count) + 1) for item in chance.sample(items, len(items))]
    return every[: int(count * len(items))]


def _graph(backbone: Backbone) -> onnx.ModelProto:
    """The layers, with a place for each weight that `Encoder` fills."""
    nodes, places = [], []
    width = len(backbone.weight("embeddings.LayerNorm.bias"))

    def place(name: str, shape: Sequence[int], kind: int = TensorProto.FLOAT) -> str:
        places.append(TensorProto(name=name, dims=shape, data_type=kind, data_location=TensorProto.EXTERNAL))
        places[-1].external_data.add(key="location", value="given-on-loading")
        return name

    def node(operator: str, *inputs: str, domain: str = "com.microsoft", **attributes: float) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"n{len(nodes)}"], domain=domain, **attributes))
        return nodes[-1].output[0]

    def norm(part: str, states: str) -> str:
        weights = (place(f"{part}.{name}", [width]) for name in ("weight", "bias"))
        return node("LayerNormalization", states, *weights, domain="", epsilon=EPSILON)

    def linear(part: str, states: str) -> str:
        outputs, inputs = backbone.weight(f"{part}.weight").shape
        weight = place(f"{part}.weight", [inputs, outputs], TensorProto.INT8)
        scale, bias = (place(f"{part}.{name}", [outputs]) for name in ("scale", "bias"))
        return node("DynamicQuantizeMatMul", states, weight, scale, "", bias)

    states = norm("embeddings.LayerNorm", "embeddings")
    parts, norms = backbone.parts(LINEAR), iter(backbone.parts(NORMS))
    for first in range(0, len(parts), len(LINEAR)):
        *projections, mix, widen, narrow = parts[first : first + len(LINEAR)]
        attended = node("MultiHeadAttention", *(linear(one, states) for one in projections), num_heads=HEADS)
        states = norm(next(norms), node("Add", states, linear(mix, attended), domain=""))
        widened = node("Gelu", linear(widen, states))
        states = norm(next(norms), node("Add", states, linear(narrow, widened), domain=""))
    ends = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", width])]
        for name in ("embeddings", states)
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "encoder", *ends, places)
    return helper.make_model(graph, opset_imports=versions, ir_version=8)
