"""Write the network's two halves and its heads as ONNX graphs with 8-bit weights."""

from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from training.network import LAYERS, LOWER_LAYERS, WIDTH, Layout, Network, clipped, gate_logit

_UPPER_LAYERS = LAYERS - LOWER_LAYERS


class _Lower(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, embeddings: Tensor, positions: Tensor, links: Tensor) -> tuple[Tensor, Tensor]:
        layout = Layout(clipped(positions[:, None] - positions)[None], -1e4 * (links == 0).float())
        states = self.network.lower(embeddings, positions, layout)
        return states, gate_logit(self.network.gate(states, layout))


class _Upper(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, early: Tensor, links: Tensor, distances: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        network = self.network
        layout = Layout(clipped(distances)[None], network.link_bias(links[None]))
        states, memory = network.upper(early, layout, list(zip(past[::2], past[1::2], strict=True)))
        return states, *(part for pair in memory for part in pair)


class _Tagger(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.heads = network.heads

    def forward(self, states: Tensor, links: Tensor, distances: Tensor) -> tuple[Tensor, ...]:
        heads = self.heads
        pointers = heads.pointers(states, links, distances)
        return heads.spans(states), heads.relations(states), pointers, heads.anchor_verdicts(states)


def export(network: Network, names: nn.Module, folder: Path, work: Path) -> None:
    def square(rows: int, columns: int) -> Tensor:
        return torch.ones(rows, columns, dtype=torch.int64)

    states, head_width = torch.zeros(5, WIDTH), WIDTH // network.head_count
    past = {f"past{n}": torch.zeros(1, network.head_count, 3, head_width) for n in range(2 * _UPPER_LAYERS)}
    graphs = {
        "lower": (
            _Lower(network),
            {"embeddings": states, "positions": torch.arange(5), "links": square(5, 5)},
            ["states", "gate"],
        ),
        "upper": (
            _Upper(network),
            {"early": states, "links": square(5, 8), "distances": square(5, 8), **past},
            ["states", *(name.replace("past", "memory") for name in past)],
        ),
        "tagger": (
            _Tagger(network),
            {"states": states, "links": square(5, 5), "distances": square(5, 5)},
            ["spans", "relations", "pointers", "verdicts"],
        ),
        "names": (names, {"states": states}, ["names"]),
        "judge": (network.heads.verdicts, {"states": states}, ["verdicts"]),
    }
    for name, (module, inputs, outputs) in graphs.items():
        free = {
            key: {axis: f"{key}{axis}" for axis, size in enumerate(value.shape) if size in (3, 5, 8)}
            for key, value in inputs.items()
        }
        whole = work / f"{folder.name}-{name}.onnx"
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            whole,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=free,
            opset_version=17,
            dynamo=False,
        )
        quantize_dynamic(
            whole,
            folder / f"{name}.onnx",
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
