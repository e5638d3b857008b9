"""NumPy helpers for the indexes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


class Column:
    """An array that grows at its end in amortised constant time. `data` is replaced by each `extend`."""

    def __init__(self, dtype: DTypeLike, width: int | None = None) -> None:
        self._buffer: Array = np.zeros((0,) if width is None else (0, width), dtype=dtype)
        self.data = self._buffer

    def grow(self, count: int) -> Array:
        """Adds rows of zeros, and returns them to be filled."""
        start, end = len(self.data), len(self.data) + count
        if end > len(self._buffer):
            self._buffer = np.zeros((end + end // 2, *self.data.shape[1:]), dtype=self.data.dtype)
            self._buffer[:start] = self.data
        self.data = self._buffer[:end]
        return self.data[start:]

    def extend(self, values: list[Any] | Array) -> None:
        if len(values):
            self.grow(len(values))[:] = values


def best(rows: Array, scores: Array, ties: Array, count: int) -> Array:
    """The `count` rows with the highest scores, best first. `ties` has a key for every row of the index."""
    if len(rows) > count:
        kept = scores >= np.partition(scores, -count)[-count]
        rows, scores = rows[kept], scores[kept]
    return rows[np.lexsort((ties[rows], -scores))[:count]]


def greatest(groups: Array, values: ArrayLike, size: int) -> Array:
    """For each of `size` groups, its largest value, but at least zero. `groups` has each value's group."""
    found = np.zeros(size, dtype=np.float32)
    np.maximum.at(found, groups, np.asarray(values, dtype=np.float32))
    return found
