"""Linear probes and projections over the vectors of messages and queries.

They are fitted to the two default embedders by `benchmarks.training`. Under any other they tell nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load

from kgmem.embed.protocol import Matrix, unit_rows
from kgmem.model import Vector

SHIPPED = Path(__file__).with_name("probes.safetensors")
LASTING, CHANGE = range(2)
"""The columns of `log_odds`: for a message that says something lasting, and for one that tells of a change."""


@dataclass(frozen=True, slots=True)
class Probes:
    messages: Matrix | None = None
    """A row of weights for each column of `log_odds`, with its bias last."""
    queries: Matrix | None = None
    """The same for whether a query needs any memory."""
    subject: Matrix | None = None
    """Projects a message's vector towards those of later messages on its subject."""
    need: Matrix | None = None
    """Projects a query's vector towards those of relevant messages that share none of its words."""

    def log_odds(self, vectors: Sequence[Vector]) -> Matrix:
        """For each vector, the log odds of "lasting" and of "change". A long message gets the maximum of its chunks."""
        if self.messages is None or not vectors:
            return np.zeros((len(vectors), 2), dtype=np.float32)
        chunks = np.frombuffer(b"".join(v.data for v in vectors), dtype="<f2").reshape(-1, self.messages.shape[1] - 1)
        # Rounded from double precision, so that the batch in which a vector comes cannot matter.
        odds = np.round(chunks @ self.messages[:, :-1].T.astype(np.float64) + self.messages[:, -1], 2)
        starts = np.cumsum([0, *(vector.rows for vector in vectors[:-1])])
        return np.maximum.reduceat(odds, starts).astype(np.float32)

    def needs_memory(self, query: Matrix) -> float:
        """The log odds that the query needs any memory."""
        return 0.0 if self.queries is None else float(query @ self.queries[:-1] + self.queries[-1])

    def towards_updates(self, vectors: Matrix) -> Matrix:
        return vectors if self.subject is None else unit_rows(vectors @ self.subject)

    def towards_needs(self, query: Matrix) -> Matrix:
        return query if self.need is None else unit_rows(query[None] @ self.need)[0]


@cache
def probes_for(embedder: str | None) -> Probes:
    tensors = ((*key.partition(":"), tensor) for key, tensor in load(SHIPPED.read_bytes()).items())
    return Probes(**{field: tensor.astype(np.float32) for field, _, name, tensor in tensors if name == embedder})
