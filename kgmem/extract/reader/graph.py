"""Builds the encoder's ONNX graph from the hub's weights and our adapter, with no need of PyTorch."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper, save

from kgmem.embed.protocol import Matrix
from kgmem.extract.reader.scheme import ATTENTION_HEADS, LAYERS, WIDTH

_RUNTIME = "com.microsoft"
_EPSILON = 1e-12
_LINEARS = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
}
_NORMS = {"first_norm": ("attention.output.LayerNorm",), "second_norm": ("output.LayerNorm",)}


def write_graph(base: Mapping[str, Matrix], adapter: Mapping[str, Matrix], path: Path) -> None:
    """The graph takes one text's word vectors, and gives each token's state. Its products are of 8-bit numbers."""
    graph = _Graph(base, adapter)
    places = base["embeddings.position_embeddings.weight"] + base["embeddings.token_type_embeddings.weight"][0]
    length = graph.node("Shape", "words", start=1, end=2)
    x = graph.node("Add", "words", graph.node("Slice", places, np.zeros(1, np.int64), length))
    norm = (base[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias"))
    x = graph.node("LayerNormalization", x, *norm, epsilon=_EPSILON)
    for layer in range(LAYERS):
        parts = graph.node("Split", graph.linear(x, layer, "attend"), outputs=3, axis=2).split()
        attended = graph.node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=ATTENTION_HEADS)
        x = graph.norm(x, graph.linear(attended, layer, "mix"), layer, "first_norm")
        widened = graph.node("Gelu", graph.linear(x, layer, "widen"), domain=_RUNTIME)
        x = graph.norm(x, graph.linear(widened, layer, "narrow"), layer, "second_norm")
    given, made = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, "tokens", WIDTH]) for n in ("words", x))
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    whole = helper.make_graph(graph.nodes, "reader", [given], [made], graph.constants)
    save(helper.make_model(whole, opset_imports=opsets, ir_version=9), path)


class _Graph:
    def __init__(self, base: Mapping[str, Matrix], adapter: Mapping[str, Matrix]) -> None:
        self._base, self._adapter = base, adapter
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | NDArray[np.generic], outputs: int = 1, **attributes: object) -> str:
        """Returns the names of its outputs, with spaces between. An array among the inputs becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        made = [f"n{len(self.nodes)}.{number}" for number in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, made, **attributes))  # type: ignore[arg-type]
        return " ".join(made)

    def linear(self, x: str, layer: int, name: str) -> str:
        weight, own = self._frozen(layer, _LINEARS[name], "weight"), f"layers.{layer}.{name}"
        if f"{own}.up" in self._adapter:
            weight = weight + self._adapter[f"{own}.up"] @ self._adapter[f"{own}.down"]
        bias = self._adapter.get(f"{own}.bias", self._frozen(layer, _LINEARS[name], "bias"))
        # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
        scales = np.abs(weight).max(axis=1) / np.float32(63)
        rounded = np.round(weight.T / scales).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", x, rounded, scales, "", bias, domain=_RUNTIME)

    def norm(self, x: str, change: str, layer: int, name: str) -> str:
        parts = (
            self._adapter.get(f"layers.{layer}.{name}.{part}", self._frozen(layer, _NORMS[name], part))
            for part in ("weight", "bias")
        )
        return self.node("SkipLayerNormalization", x, change, *parts, domain=_RUNTIME, epsilon=_EPSILON)

    def _frozen(self, layer: int, names: tuple[str, ...], part: str) -> Matrix:
        return np.concatenate([self._base[f"encoder.layer.{layer}.{name}.{part}"] for name in names])

    def _constant(self, value: NDArray[np.generic]) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name
