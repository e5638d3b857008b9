"""What an embedder must offer."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]


@runtime_checkable
class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Stored with each user's vectors, so that those of two models are never compared."""

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        """One unit vector a text, as rows. Threads may share an embedder."""


def unit_rows(matrix: Matrix) -> Matrix:
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return np.asarray(matrix / np.maximum(lengths, 1e-12), dtype=np.float32)
