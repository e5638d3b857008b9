"""The graph network in PyTorch Geometric, and how it learns. Only training imports this module."""

import math
import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from kgmem.retrieve.examples import Example
from kgmem.retrieve.geometric import RGCNConv, scatter
from kgmem.retrieve.index import EPISODE
from kgmem.retrieve.network import INPUTS, LAYERS, NEUTRAL, REACH, Network, inputs
from kgmem.retrieve.subgraph import RELATIONS

WIDTH = 48
_INPUT_DROPOUT = 0.1
_BATCH = 16
_AVERAGED_STEPS = 500
# The L2 penalty on corrections. It is stronger for facts and nodes, which are labelled only through their messages.
_MESSAGE_RESTRAINT, _KNOWLEDGE_RESTRAINT = 0.015, 0.3


class Gnn(nn.Module):
    """Two relational layers with skip connections. Untrained, it adds nothing to the rule score."""

    reach: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("reach", torch.tensor(REACH))
        self.read = nn.Linear(len(INPUTS), width)
        self.layers = nn.ModuleList(RGCNConv(width, width, len(RELATIONS)) for _ in range(LAYERS))
        self.write = nn.Linear(width, 1)
        self.dropout = nn.Dropout(0.1)
        for parameter in self.write.parameters():
            nn.init.zeros_(parameter)
        with torch.no_grad():
            for layer in self.layers:
                layer.get_parameter("weight").mul_(0.3)

    def forward(self, features: Tensor, edges: Tensor, kinds: Tensor) -> Tensor:
        state = self.read(nn.functional.dropout(features, _INPUT_DROPOUT, self.training)).relu()
        for layer in self.layers:
            state = state + layer(self.dropout(state), edges[:2], edges[2]).relu()
        reach = self.reach[kinds.long()]
        return reach * torch.tanh(self.write(state)[:, 0] / reach)

    def network(self) -> Network:
        return Network({name: tensor.numpy().copy() for name, tensor in self.state_dict().items()})

    def load(self, network: Network) -> None:
        self.load_state_dict({name: torch.tensor(tensor) for name, tensor in network.tensors.items()})


def fit(
    examples: Sequence[Example], *, start: Network | None, epochs: int, rate: float, seed: int = 0
) -> Iterator[Network]:
    """Yields the weights after each epoch, averaged over its last steps."""
    order, steps = random.Random(seed), 0
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        width = start.width if start else WIDTH
        model, averaged = Gnn(width), Gnn(width)
        if start:
            model.load(start)
        optimiser = torch.optim.AdamW(model.parameters(), lr=rate, weight_decay=0.0 if start else 0.1)
        for _ in range(epochs):
            shuffled = order.sample(examples, len(examples))
            for at in range(0, len(shuffled), _BATCH):
                optimiser.zero_grad()
                _loss(model, shuffled[at : at + _BATCH]).backward()  # type: ignore[no-untyped-call]
                nn.utils.clip_grad_norm_(model.parameters(), 2.0)
                optimiser.step()
                steps += 1
                with torch.no_grad():
                    for mean, latest in zip(averaged.parameters(), model.parameters(), strict=True):
                        mean.lerp_(latest, 1 / min(1 + steps / 4, _AVERAGED_STEPS) if steps > 1 else 1.0)
            yield averaged.network()


def _loss(model: Gnn, batch: Sequence[Example]) -> Tensor:
    """For each piece of evidence, the softmax loss of its best node against all the wrong ones."""
    starts = np.cumsum([0, *(len(example.rules) for example in batch)])
    placed = list(zip(batch, starts, strict=False))
    edges = np.hstack([example.graph.edges + np.array([[start], [start], [0]]) for example, start in placed])
    features = np.vstack([inputs(example.graph, example.rules) for example in batch])
    kinds = np.concatenate([example.graph.kinds for example in batch])
    corrections = model(*map(torch.from_numpy, (features, edges, kinds)))
    scores = corrections + torch.from_numpy(np.concatenate([example.rules for example in batch]))
    rankings = [(ranking, start) for example, start in placed for ranking in example.rankings]
    wrong, wrong_in = _grouped([ranking.wrong + start for ranking, start in rankings])
    right, right_in = _grouped([piece + start for ranking, start in rankings for piece in ranking.pieces])
    of_ranking = [number for number, (ranking, _) in enumerate(rankings) for _ in ranking.pieces]
    weights = torch.tensor([rankings[number][0].weight / rankings[number][0].wanted for number in of_ranking])
    rivals = scatter(scores[wrong].exp(), wrong_in, dim_size=len(rankings)).add(1e-6)
    neutral = torch.tensor([math.exp(NEUTRAL) * ranking.absolute for ranking, _ in rankings])
    best = scatter(scores[right], right_in, dim_size=len(of_ranking), reduce="max")
    missed = weights * nn.functional.softplus((rivals + neutral).log()[of_ranking] - best)
    needless = nn.functional.softplus(rivals[[not ranking.wanted for ranking, _ in rankings]].log() - NEUTRAL)
    restraint = torch.from_numpy(np.where(kinds == EPISODE, _MESSAGE_RESTRAINT, _KNOWLEDGE_RESTRAINT))
    return (missed.sum() + needless.sum()) / len(batch) + (restraint * corrections.square()).mean()  # type: ignore[no-any-return]


def _grouped(groups: list[np.ndarray]) -> tuple[Tensor, Tensor]:
    numbers = np.repeat(np.arange(len(groups)), np.array([len(group) for group in groups], dtype=np.intp))
    return torch.from_numpy(np.concatenate([*groups, np.zeros(0, np.intp)])), torch.from_numpy(numbers)
