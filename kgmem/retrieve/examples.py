"""Training examples: queries' subgraphs with their right and wrong nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgmem.engine.arrays import Array
from kgmem.retrieve.network import Network
from kgmem.retrieve.subgraph import Graph


@dataclass(frozen=True, slots=True)
class Ranking:
    """A ranking target. A piece is the nodes that give one item of evidence; one should outrank every `wrong` node."""

    pieces: list[Array]
    wrong: Array
    wanted: int
    """How many pieces there are, with those that the subgraph missed."""
    weight: float = 1.0
    absolute: bool = False
    """The pieces should also score above `NEUTRAL`. If none is wanted, every node should score below it."""

    def places(self, scores: Array) -> Array:
        """The rank of each piece's best node, from 0."""
        ranked = np.sort(scores[np.concatenate([self.wrong, *self.pieces])])
        return len(ranked) - np.searchsorted(ranked, [scores[piece].max() for piece in self.pieces], side="right")


@dataclass(frozen=True, slots=True)
class Example:
    graph: Graph
    rules: Array
    rankings: list[Ranking]
    """`quality` measures only the first."""

    def scores(self, network: Network | None) -> Array:
        return self.rules + network.corrections(self.graph, self.rules) if network else self.rules


def quality(examples: Sequence[Example], network: Network | None) -> float:
    """Mean nDCG: 1 if all that is wanted comes first."""
    found = []
    for example in examples:
        ranking = example.rankings[0]
        gain = (1 / np.log2(2 + ranking.places(example.scores(network)))).sum()
        found.append(gain / (1 / np.log2(2 + np.arange(ranking.wanted))).sum())
    return float(np.mean(found))
