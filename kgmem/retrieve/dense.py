"""The vectors of an index."""

import numpy as np
import simsimd

from kgmem.embed.compiled import on_each_core
from kgmem.embed.protocol import Matrix
from kgmem.embed.quantised import SCALE, Codes, Quantised, quantise
from kgmem.engine.arrays import Array, Column
from kgmem.errors import ModelError

_SMALL_BLOCK, _FEW_BLOCKS, _SUMMED_AT_ONCE = 2_048, 8, 512


class Dense:
    """A vector for each row (zeros if it has none), more for a long text, and their sums by group."""

    def __init__(self, width: int, rows: int) -> None:
        """`rows` is the number of those before the first that has a vector."""
        self.width = width
        self._first, self._more = _Blocks(width), _Blocks(width)
        self._owners = Column(np.intp)
        self._sums = Column(np.float64, width)
        self.extend(Quantised.of([None] * rows), np.zeros(rows, dtype=np.intp))

    def extend(self, vectors: Quantised, groups: Array) -> None:
        count, (codes, steps, owners) = len(groups), vectors
        codes = codes if codes.size else np.zeros((count, self.width), dtype=np.int8)
        self._owners.extend(owners + len(self._first.steps.data))
        self._first.extend(codes[:count], steps[:count])
        self._more.extend(codes[count:], steps[count:])
        self._sums.grow(max(0, int(groups.max(initial=0)) + 1 - len(self._sums.data)))
        _add_by_group(self._sums.data, codes[:count], steps[:count], groups)

    def similarities(self, query: Matrix) -> tuple[Array, Array]:
        """Each row's best cosine with the query, and the indexes of the later chunks that gave one."""
        if len(query) != self.width:
            raise ModelError(
                f"The embedder gives {len(query)} numbers a text, but the stored vectors have {self.width}. "
                "Make them again with: kgmem reembed"
            )
        cosines, chunks = self._first.cosines(query), np.zeros(0, dtype=np.intp)
        if len(owners := self._owners.data):
            more = self._more.cosines(query)
            np.maximum.at(cosines, owners, more)
            chunks = np.flatnonzero(more == cosines[owners])
        return cosines, chunks

    def vectors(self, rows: Array, chunks: Array) -> Matrix:
        """For each row, the vector of its chunk in `chunks` if it has one there, or else its first."""
        found = self._first.vectors(rows)
        if len(chunks):
            owners = self._owners.data[chunks]
            places = np.minimum(np.searchsorted(owners, rows), len(owners) - 1)
            later = owners[places] == rows
            found[later] = self._more.vectors(chunks[places[later]])
        return found

    def chunks_of(self, row: int) -> Matrix:
        """All the vectors of one row, in order."""
        later = np.arange(*np.searchsorted(self._owners.data, [row, row + 1]))
        return np.vstack([self._first.vectors(np.array([row])), self._more.vectors(later)])

    def sums(self, groups: Array, hidden: Array) -> Array:
        """The sum of each group's vectors without the `hidden` rows."""
        sums = self._sums.data.copy()
        _add_by_group(sums, self._first.codes(hidden), -self._first.steps.data[hidden], groups[hidden])
        return sums / SCALE

    def drop(self, row: int, group: int) -> None:
        self._sums.data[group] -= self._first.vectors(np.array([row]))[0] * SCALE
        self._first.steps.data[row] = 0


class _Blocks:
    """Quantised vectors in the blocks that they came in, so that those of a page are held only once."""

    def __init__(self, width: int) -> None:
        self.steps = Column(np.float32)
        self._blocks: list[Codes] = [np.zeros((0, width), dtype=np.int8)]
        self._starts = [0]

    def extend(self, codes: Codes, steps: Matrix) -> None:
        if len(self._blocks[-1]) + len(codes) <= _SMALL_BLOCK:
            self._blocks[-1] = np.concatenate([self._blocks[-1], codes])
        elif len(codes):
            self._blocks.append(codes)
            self._starts.append(len(self.steps.data))
        self.steps.extend(steps)

    def cosines(self, query: Matrix) -> Matrix:
        code, step = quantise(query[None])

        def products(block: Codes) -> Array:
            # Not with `out=`, which in SimSIMD 6.5 loses a reference to None, and in the end crashes Python.
            return np.asarray(simsimd.cdist(code, block, metric="dot", out_dtype="float32")).ravel()

        blocks = [block for block in self._blocks if len(block)]
        found = np.concatenate(
            on_each_core(products, blocks) if len(blocks) > _FEW_BLOCKS else [*map(products, blocks)]
        )
        found *= self.steps.data
        found *= step / np.float32(SCALE**2)
        return found

    def codes(self, rows: Array) -> Codes:
        order = np.argsort(rows)
        parts = np.split(rows[order], np.searchsorted(rows[order], self._starts[1:]))
        found = np.empty((len(rows), self._blocks[0].shape[1]), dtype=np.int8)
        found[order] = np.concatenate([b[p - s] for b, p, s in zip(self._blocks, parts, self._starts, strict=True)])
        return found

    def vectors(self, rows: Array) -> Matrix:
        return np.asarray(self.codes(rows) * (self.steps.data[rows, None] / np.float32(SCALE)))


def _add_by_group(sums: Array, codes: Codes, steps: Matrix, groups: Array) -> None:
    for at in range(0, len(groups), _SUMMED_AT_ONCE):
        # Few enough that float32 adds them without rounding.
        part = slice(at, at + _SUMMED_AT_ONCE)
        present = np.unique(groups[part])
        sums[present] += ((groups[part] == present[:, None]) * steps[part]) @ codes[part].astype(np.float32)
