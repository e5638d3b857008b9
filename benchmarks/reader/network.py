"""The networks in PyTorch: a frozen encoder, low-rank adapters on its upper layers, and the heads."""

from collections.abc import Callable
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from kgmem.extract.reader import endings
from kgmem.extract.reader.scheme import ATTENTION_HEADS, ENCODER, FLAGS, POINTERS, PREDICATES, WIDTH

Dropout = Callable[[Tensor], Tensor]
_POINTER_WIDTH, _REACH = 64, 24


class _Adapted(torch.autograd.Function):
    """`x @ (weight + up @ down).T`. NumPy's BLAS is much faster than PyTorch's on some processors."""

    @staticmethod
    def forward(context: Any, x: Tensor, merged: Tensor, down: Tensor, up: Tensor) -> Tensor:
        context.save_for_backward(x, merged, down, up)
        return _product(x, merged.T)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, merged, down, up = context.saved_tensors
        to_x = _product(gradient, merged) if context.needs_input_grad[0] else None
        return to_x, None, _product(_product(gradient, up).T, x), _product(gradient.T, _product(x, down.T))


def _product(a: Tensor, b: Tensor) -> Tensor:
    return torch.from_numpy(a.detach().numpy() @ b.detach().numpy())


class _Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, rank: int) -> None:
        super().__init__()
        self.frozen = self.merged = weight
        self.bias = nn.Parameter(bias)
        self.down = nn.Parameter(torch.randn(rank, weight.shape[1]) / weight.shape[1] ** 0.5)
        self.up = nn.Parameter(torch.zeros(len(weight), rank))

    def forward(self, x: Tensor) -> Tensor:
        return _Adapted.apply(x.flatten(0, 1), self.merged, self.down, self.up).unflatten(0, x.shape[:2]) + self.bias


class _Layer(nn.Module):
    def __init__(self, base: dict[str, Tensor], number: int, rank: int) -> None:
        super().__init__()

        def joined(*names: str) -> list[Tensor]:
            return [
                torch.cat([base[f"encoder.layer.{number}.{n}.{part}"] for n in names]) for part in ("weight", "bias")
            ]

        self.attend = _Linear(*joined(*(f"attention.self.{name}" for name in ("query", "key", "value"))), rank)
        self.mix, self.widen = (
            _Linear(*joined(name), rank) for name in ("attention.output.dense", "intermediate.dense")
        )
        self.narrow = _Linear(*joined("output.dense"), rank)
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH, 1e-12), nn.LayerNorm(WIDTH, 1e-12)
        for norm, name in ((self.first_norm, "attention.output"), (self.second_norm, "output")):
            norm.weight.data, norm.bias.data = joined(f"{name}.LayerNorm")

    def forward(self, x: Tensor, present: Tensor, dropout: Dropout = lambda x: x) -> Tensor:
        query, key, value = self.attend(x).unflatten(2, (3, ATTENTION_HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, present[:, None, None])
        x = self.first_norm(x + dropout(self.mix(attended.transpose(1, 2).flatten(2))))
        return self.second_norm(x + dropout(self.narrow(functional.gelu(self.widen(x)))))


class Adaptable(nn.Module):
    """An encoder from the hub. Its parameters are what ships, and the package does the same sums in ONNX Runtime."""

    def __init__(self, name: str, frozen_layers: int, rank: int) -> None:
        super().__init__()
        self._base = {
            k.removeprefix("bert."): v for k, v in load_file(hf_hub_download(name, "model.safetensors")).items()
        }
        count = sum(key.endswith("attention.self.query.weight") for key in self._base)
        self._lower = [_Layer(self._base, number, rank) for number in range(frozen_layers)]
        self.layers = nn.ModuleDict({str(n): _Layer(self._base, n, rank) for n in range(frozen_layers, count)})

    @torch.no_grad()
    def merge(self) -> None:
        """Call it after each change to the adapters."""
        for linear in (module for module in self.modules() if isinstance(module, _Linear)):
            linear.merged = linear.frozen + _product(linear.up, linear.down)

    @torch.no_grad()
    def lower(self, ids: Tensor, present: Tensor, added: Tensor | float = 0.0) -> Tensor:
        table = {name.removeprefix("embeddings."): value for name, value in self._base.items()}
        x = table["word_embeddings.weight"][ids] + table["position_embeddings.weight"][: ids.shape[1]]
        x = x + table["token_type_embeddings.weight"][0] + added
        x = functional.layer_norm(x, [WIDTH], table["LayerNorm.weight"], table["LayerNorm.bias"], 1e-12)
        for layer in self._lower:
            x = layer(x, present)
        return x

    def upper(self, x: Tensor, present: Tensor, dropout: Dropout = lambda x: x) -> Tensor:
        for layer in self.layers.values():
            x = layer(x, present, dropout)
        return dropout(x)


class EndingNetwork(Adaptable):
    def __init__(self) -> None:
        super().__init__(endings.ENCODER, frozen_layers=0, rank=32)
        self.ends = nn.Linear(WIDTH, 1)
        segments = self._base["embeddings.token_type_embeddings.weight"]
        self.register_buffer("second_text", segments[1] - segments[0])

    def odds(self, ids: Tensor, segments: Tensor, dropout: Dropout = lambda x: x) -> Tensor:
        """For each pair of a fact and a message, padded with zeros, the log odds that the fact is ended."""
        present = ids != 0
        states = self.upper(self.lower(ids, present, segments[..., None] * self.second_text), present, dropout)
        return self.ends(states[:, 0] + (states * present[..., None]).sum(1) / present.sum(1, keepdim=True))[:, 0]


class Network(Adaptable):
    """The reader's."""

    def __init__(self) -> None:
        # The frozen layers spare a third of the backward pass.
        super().__init__(ENCODER, frozen_layers=4, rank=48)
        self.tags, self.token_predicates = nn.Linear(WIDTH, 3), nn.Linear(WIDTH, len(PREDICATES))
        self.edges = nn.Linear(WIDTH, 3)
        """For each token, scores for starting a span, for ending one, and for joining the token before it."""
        self.span = nn.Linear(3 * WIDTH, WIDTH)
        self.predicates, self.flags = nn.Linear(WIDTH, len(PREDICATES)), nn.Linear(WIDTH, len(FLAGS))
        self.queries, self.keys = (nn.Linear(WIDTH, len(POINTERS) * _POINTER_WIDTH) for _ in range(2))
        self.distances = nn.Parameter(torch.zeros(2 * _REACH + 1, len(POINTERS)))
        """A bias for how far before or after the object a token is."""
        self.pairs = nn.Linear(WIDTH, 1)
        """From the mean state of two properties or instructions to the odds that the later replaces the earlier."""

    def of_spans(self, states: Tensor, present: Tensor, spans: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of predicates, flags and pointers, for rows of an example's number, first and last token."""
        (rows, first, last), places = spans.T, torch.arange(states.shape[1])
        inside = ((first[:, None] <= places) & (places <= last[:, None])).float()
        mean = (inside[:, None] @ states[rows])[:, 0] / inside.sum(1, keepdim=True)
        span = functional.relu(self.span(torch.cat([states[rows, first], states[rows, last], mean], 1)))
        queries = self.queries(span).unflatten(1, (len(POINTERS), -1))
        keys = self.keys(states).unflatten(2, (len(POINTERS), -1))[rows]
        pointers = torch.einsum("spw,stpw->stp", queries, keys) / _POINTER_WIDTH**0.5
        pointers = pointers + self.distances[(places - first[:, None]).clamp(-_REACH, _REACH) + _REACH]
        pointers = pointers.masked_fill(~present[rows, :, None], -1e4)
        return self.predicates(span) + self.token_predicates(mean), self.flags(span), pointers
