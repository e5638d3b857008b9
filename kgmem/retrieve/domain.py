"""How much a record and the talk around it use the words of the query's domain."""

import numpy as np

from kgmem.engine.arrays import Array, greatest
from kgmem.retrieve.scan import Scan


class Domain:
    def __init__(self, scan: Scan) -> None:
        self._scan, index, size = scan, scan.index, len(scan.visible)
        found = index.postings.rows_with(scan.query.domain_words)
        found = found[scan.visible[found]]
        self._is_empty = not len(found)
        if len(found):
            self._own = np.bincount(found, minlength=size)
            self._around = np.bincount(index.sittings.opening.data[found], minlength=size)
            self._of_sources = greatest(index.citing.data, self._in_itself(index.cited.data), size)

    def of(self, rows: Array) -> Array:
        """From 0 to 1. A fact or a node has at least as much as any of its messages."""
        if self._is_empty:
            return np.zeros(len(rows), dtype=np.float32)
        return np.asarray(np.maximum(self._in_itself(rows), self._of_sources[rows]))

    def _in_itself(self, rows: Array) -> Array:
        own, around = self._own[rows], self._around[self._scan.index.sittings.opening.data[rows]]
        found = (0.5 * own / (own + 0.5) + 0.5 * around / (around + 2)).astype(np.float32)
        return np.asarray(found * self._scan.visible[rows])
