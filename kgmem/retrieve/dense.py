"""The vectors of an index.

They are held as whole numbers, small enough that float32 adds them without rounding. A dot product is then
the same wherever its row lies, so a caught-up index ranks exactly as one built afresh.
"""

import numpy as np

from kgmem.embed.protocol import Matrix
from kgmem.errors import ModelError
from kgmem.model import Vector
from kgmem.retrieve.arrays import Array, Column

SCALE = 2048.0
_BLOCK = 4096


def whole(vectors: Array) -> Matrix:
    return np.asarray(np.rint(vectors.astype(np.float32) * np.float32(SCALE)))


class Dense:
    """A vector for each row (zeros if it has none), more for a long text, and their sums by group."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._first, self._more = Column(np.float32, width), Column(np.float32, width)
        self._owners = Column(np.intp)
        self._sums = Column(np.float64, width)
        self._hidden: tuple[bytes, Array] | None = None

    def extend(self, vectors: list[Vector | None], groups: Array) -> None:
        size, start = 2 * self.width, len(self._first.data)
        added = self._first.grow(len(vectors))
        self._sums.grow(max(0, int(groups.max(initial=0)) + 1 - len(self._sums.data)))
        for at in range(0, len(vectors), _BLOCK):
            block = slice(at, at + _BLOCK)
            added[block] = self._read(b"".join(v.data[:size] if v else bytes(size) for v in vectors[block]))
            _add_by_group(self._sums.data, added[block], groups[block])
        long = [(row, v) for row, v in enumerate(vectors, start) if v and v.rows > 1]
        self._more.extend(self._read(b"".join(vector.data[size:] for _, vector in long)))
        self._owners.extend([row for row, vector in long for _ in range(vector.rows - 1)])
        self._hidden = None

    def similarities(self, query: Matrix) -> tuple[Array, Array]:
        """Each row's best cosine with a query rounded by `whole`, and the indexes of the later chunks that gave one."""
        if len(query) != self.width:
            raise ModelError(
                f"The embedder gives {len(query)} numbers a text, but the stored vectors have {self.width}. "
                "Make them again with: kgmem reembed"
            )
        products, chunks = self._first.data @ query, np.zeros(0, dtype=np.intp)
        if len(owners := self._owners.data):
            more = self._more.data @ query
            np.maximum.at(products, owners, more)
            chunks = np.flatnonzero(more == products[owners])
        products /= SCALE**2
        return products, chunks

    def vectors(self, rows: Array, chunks: Array) -> Matrix:
        """For each row, the vector of its chunk in `chunks` if it has one there, or else its first."""
        found: Matrix = self._first.data[rows]
        if len(chunks):
            owners = self._owners.data[chunks]
            places = np.minimum(np.searchsorted(owners, rows), len(owners) - 1)
            later = owners[places] == rows
            found[later] = self._more.data[chunks[places[later]]]
        found *= np.float32(1 / SCALE)
        return found

    def sums(self, groups: Array, hidden: Array) -> Array:
        """The sum of each group's vectors without the `hidden` rows."""
        key = hidden.tobytes()
        if self._hidden is None or self._hidden[0] != key:
            left_out = np.zeros_like(self._sums.data)
            for at in range(0, len(hidden), _BLOCK):
                rows = hidden[at : at + _BLOCK]
                _add_by_group(left_out, self._first.data[rows], groups[rows])
            self._hidden = (key, (self._sums.data - left_out) / SCALE)
        return self._hidden[1]

    def drop(self, row: int, group: int) -> None:
        self._sums.data[group] -= self._first.data[row]
        self._first.data[row] = 0
        self._hidden = None

    def _read(self, data: bytes) -> Matrix:
        return whole(np.frombuffer(data, dtype="<f2").reshape(-1, self.width))


def _add_by_group(sums: Array, vectors: Array, groups: Array) -> None:
    for group in np.unique(groups):
        sums[group] += vectors[groups == group].sum(axis=0, dtype=np.float64)
