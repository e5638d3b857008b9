"""Vectors at 8 bits a number, as search holds them.

Each is `codes * step / SCALE`, with whole codes and steps. Sums and dot products are then exact, so they cannot depend
on the order in which the vectors arrived.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgmem.embed.protocol import Matrix
from kgmem.model import Vector

SCALE = 2.0**14

Codes = NDArray[np.int8]


class Quantised(NamedTuple):
    """The vectors of some records: first a row for each record, then the later chunks of long texts."""

    codes: Codes
    steps: Matrix
    """Zero for a record that has no vector."""
    owners: NDArray[np.intp]
    """For each later chunk, its record's number."""

    @classmethod
    def of(cls, vectors: Sequence[Vector | None]) -> "Quantised":
        size = next((len(vector.data) // vector.rows for vector in vectors if vector), 0)
        long = [(number, vector) for number, vector in enumerate(vectors) if vector and vector.rows > 1]
        owners = np.array([number for number, vector in long for _ in range(vector.rows - 1)], dtype=np.intp)
        parts = [vector.data[:size] if vector else bytes(size) for vector in vectors]
        rows = np.frombuffer(b"".join(parts + [vector.data[size:] for _, vector in long]), dtype="<f2")
        return cls(*quantise(rows.reshape(len(vectors) + len(owners), size // 2).astype(np.float32)), owners)


def quantise(rows: Matrix) -> tuple[Codes, Matrix]:
    """The codes of each row, and its step."""
    scaled = rows * np.float32(SCALE)
    steps = np.ceil(np.abs(scaled).max(axis=1, initial=0) / 127)
    return np.rint(scaled / np.maximum(steps, 1)[:, None]).astype(np.int8), steps
