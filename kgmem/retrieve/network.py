"""The graph network as search runs it: weights, and a forward pass in NumPy. `gnn.py` trains it."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from kgmem.embed.protocol import Matrix
from kgmem.engine.arrays import Array
from kgmem.errors import ModelError
from kgmem.retrieve.features import FEATURES
from kgmem.retrieve.subgraph import RELATIONS, Graph

SHIPPED = Path(__file__).with_name("scorer.safetensors")
LAYERS = 2
REACH = (8.0, 0.7, 0.7)
"""The most that a new network can add to the rule score of a message, a fact and a semantic node, or take from it.

Facts and nodes are only ever labelled through the messages that they cite.
"""
_FIRST_REACH = (4.0, 4.0, 4.0)
NEUTRAL = 5.0
"""The score at even odds: a score minus this is the log odds that the query needs the record."""
INPUTS = (*(name for name in FEATURES if name != "feedback"), "rules")
"""The network's inputs. Feedback is left out, since it would leak the training labels; only the rules use it."""

_READ = [FEATURES.index(name) for name in INPUTS[:-1]]


class Network:
    """`tensors` has the names and shapes of `kgmem.retrieve.gnn.Gnn.state_dict()`."""

    def __init__(self, tensors: Mapping[str, Matrix]) -> None:
        self.tensors = dict(tensors)

    @property
    def width(self) -> int:
        return len(self.tensors["read.bias"])

    @classmethod
    def from_bytes(cls, data: bytes) -> "Network":
        """Inputs and relations that the weights were made without get a weight of zero."""
        try:
            tensors = load(data)
            tensors.setdefault("reach", np.array(_FIRST_REACH, dtype=np.float32))
            names = json.loads(tensors.pop("names").tobytes())
            tensors["read.weight"] = _rearranged(tensors["read.weight"].T, names["inputs"], INPUTS).T
            for key in (f"layers.{layer}.weight" for layer in range(LAYERS)):
                tensors[key] = _rearranged(tensors[key], names["relations"], RELATIONS)
        except (SafetensorError, KeyError, ValueError) as error:
            raise ModelError(
                "The scorer's weights are damaged, or come from a newer kgmem. Upgrade kgmem, or go back to "
                "earlier weights with: kgmem train --roll-back"
            ) from error
        return cls(tensors)

    def to_bytes(self) -> bytes:
        names = json.dumps({"inputs": INPUTS, "relations": RELATIONS}).encode()
        tensors = {key: np.ascontiguousarray(tensor) for key, tensor in self.tensors.items()}
        return bytes(save({**tensors, "names": np.frombuffer(names, dtype=np.uint8)}))

    def corrections(self, graph: Graph, rules: Array) -> Array:
        """What to add to each node's rule score."""
        t, size = self.tensors, len(rules)
        state = np.maximum(inputs(graph, rules) @ t["read.weight"].T + t["read.bias"], 0)
        source, target, relation = graph.edges
        slots = target * len(RELATIONS) + relation
        shares = (1 / np.bincount(slots)[slots]).astype(np.float32)[:, None]
        width = state.shape[1]
        cells = (target[:, None] * width + np.arange(width)).ravel()
        for layer in range(LAYERS):
            messages = np.matmul(state, t[f"layers.{layer}.weight"])[relation, source] * shares
            received = np.bincount(cells, messages.ravel(), minlength=size * width).reshape(size, width)
            own = state @ t[f"layers.{layer}.root"] + t[f"layers.{layer}.bias"]
            state = state + np.maximum(own + received.astype(np.float32), 0)
        reach = t["reach"][graph.kinds]
        return np.asarray(reach * np.tanh((state @ t["write.weight"][0] + t["write.bias"]) / reach))


def inputs(graph: Graph, rules: Array) -> Matrix:
    return np.column_stack([graph.features[:, _READ], rules / 4 - 1]).astype(np.float32, copy=False)


@cache
def shipped() -> Network:
    return Network.from_bytes(SHIPPED.read_bytes())


def _rearranged(tensor: Matrix, names: list[str], wanted: tuple[str, ...]) -> Matrix:
    rows = np.zeros((len(wanted), *tensor.shape[1:]), dtype=np.float32)
    rows[[wanted.index(name) for name in names]] = tensor
    return rows
