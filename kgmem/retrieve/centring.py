"""Subtracts each speaker's mean vector from that speaker's vectors, so that similarity reflects the topic."""

import numpy as np

from kgmem.embed.protocol import Matrix, unit_rows
from kgmem.engine.arrays import Array
from kgmem.retrieve.scan import PRIOR, Scan


class Centring:
    def __init__(self, scan: Scan) -> None:
        self._scan, centre = scan, scan.scale.centre
        self._centres = np.zeros((len(scan.voice_counts), len(centre)), dtype=np.float32)
        if (sums := scan.horizon.voice_sums) is not None:
            counts = scan.voice_counts[: len(sums), None]
            sums = sums * (counts > 0)
            centre = (sums.sum(axis=0) + PRIOR * centre) / (counts.sum() + PRIOR)
            self._centres[: len(sums)] = (sums + PRIOR * centre) / (counts + PRIOR)
        self.query = unit_rows((scan.vector - centre)[None].astype(np.float32))[0]

    def plain(self, rows: Array) -> Matrix:
        """The vector of each row's chunk that is nearest to the query."""
        dense = self._scan.index.dense
        return dense.vectors(rows, self._scan.chunks) if dense else np.zeros((len(rows), len(self.query)), np.float32)

    def centred(self, rows: Array) -> tuple[Matrix, Array]:
        """The rows' centred unit vectors (zeros for a row that has none), and their distances from their centres."""
        index = self._scan.index
        offsets = self.plain(rows) - self._centres[index.voice.data[rows]]
        distances = np.maximum(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), 1e-6)
        offsets *= (index.embedded.data[rows] / distances)[:, None]
        return offsets, distances
