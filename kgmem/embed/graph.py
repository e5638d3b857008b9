"""Builds the ONNX graph of a BERT from its weights, with no need of PyTorch."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper, save

from kgmem.embed.protocol import Matrix

_RUNTIME = "com.microsoft"
_EPSILON = 1e-12
# The parts of a layer, and the hub's names for what each is made of.
_PARTS = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "first_norm": ("attention.output.LayerNorm",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
    "second_norm": ("output.LayerNorm",),
}


def write_graph(base: Mapping[str, Matrix], adapter: Mapping[str, Matrix], heads: int, path: Path) -> None:
    """The graph takes one text's word vectors, and gives each token's state. Its products are of 8-bit numbers.

    The adapter's tensors are named `layers.<number>.<part>.<kind>`. The product of an `up` and a `down` is added to
    the part's weight, and a `weight` or a `bias` replaces the part's own.
    """
    graph = _Graph(base, adapter)
    places = base["embeddings.position_embeddings.weight"] + base["embeddings.token_type_embeddings.weight"][0]
    length = graph.node("Shape", "words", start=1, end=2)
    x = graph.node("Add", "words", graph.node("Slice", places, np.zeros(1, np.int64), length))
    norm = (base[f"embeddings.LayerNorm.{kind}"] for kind in ("weight", "bias"))
    x = graph.node("LayerNormalization", x, *norm, epsilon=_EPSILON)
    for layer in range(sum(name.endswith("attention.self.query.weight") for name in base)):
        parts = graph.node("Split", graph.linear(x, layer, "attend"), outputs=3, axis=2).split()
        attended = graph.node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        x = graph.norm(x, graph.linear(attended, layer, "mix"), layer, "first_norm")
        widened = graph.node("Gelu", graph.linear(x, layer, "widen"), domain=_RUNTIME)
        x = graph.norm(x, graph.linear(widened, layer, "narrow"), layer, "second_norm")
    shape = (1, "tokens", places.shape[1])
    given, made = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in ("words", x))
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    whole = helper.make_graph(graph.nodes, "bert", [given], [made], graph.constants)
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

    def linear(self, x: str, layer: int, part: str) -> str:
        weight, bias = self._parameters(layer, part)
        # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
        scales = np.abs(weight).max(axis=1) / np.float32(63)
        rounded = np.round(weight.T / scales).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", x, rounded, scales, "", bias, domain=_RUNTIME)

    def norm(self, x: str, change: str, layer: int, part: str) -> str:
        weight, bias = self._parameters(layer, part)
        return self.node("SkipLayerNormalization", x, change, weight, bias, domain=_RUNTIME, epsilon=_EPSILON)

    def _parameters(self, layer: int, part: str) -> tuple[Matrix, Matrix]:
        own, names = f"layers.{layer}.{part}", [f"encoder.layer.{layer}.{name}" for name in _PARTS[part]]
        weight, bias = (
            self._adapter.get(f"{own}.{kind}", np.concatenate([self._base[f"{name}.{kind}"] for name in names]))
            for kind in ("weight", "bias")
        )
        if f"{own}.up" in self._adapter:
            weight = weight + self._adapter[f"{own}.up"] @ self._adapter[f"{own}.down"]
        return weight, bias

    def _constant(self, value: NDArray[np.generic]) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name
