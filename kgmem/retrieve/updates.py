"""Finds the later messages on a record's subject, which may have changed what it says without making a fact."""

import numpy as np

from kgmem.embed.probes import CHANGE
from kgmem.retrieve.arrays import Array, best
from kgmem.retrieve.centring import Centring
from kgmem.retrieve.scan import Scan

_MOST_CANDIDATES = 2_048
_LEAST_CHANGE = -1.0
_SHARPNESS, _CHANGE_WEIGHT = 15.0, 0.03
# The likeness at which a single later message is as likely to be an update as not.
_EVEN_ODDS = 0.33


class Updates:
    """The candidates are people's messages: those that sound most like a change, and those that match the query."""

    def __init__(self, scan: Scan, centring: Centring, matching: Array) -> None:
        self._scan, self._centring, index = scan, centring, scan.index
        change, from_person = index.odds.data[:, CHANGE], scan.messages & (scan.voice_is_machine == 0)[index.voice.data]
        rows = np.flatnonzero(from_person & (change > _LEAST_CHANGE))
        rows = np.union1d(best(rows, change[rows], index.ties.data, _MOST_CANDIDATES), matching[from_person[matching]])
        self.rows: Array = rows[np.argsort(index.ties.data[rows])]
        self._vectors = centring.centred(self.rows)[0]
        self._lift = _CHANGE_WEIGHT * np.clip(change[self.rows], -6, 4) - _EVEN_ODDS

    def chances(self, rows: Array) -> Array:
        """For each of `rows`, the probability that each candidate is what updates it. The rest is that none does."""
        index = self._scan.index
        vectors = self._scan.probes.towards_updates(self._centring.centred(rows)[0])
        odds = np.exp(_SHARPNESS * (vectors @ self._vectors.T + self._lift))
        said, sitting = index.said.data, index.sittings.opening.data
        # Turns of one sitting are all on one subject, and have edges of their own.
        odds *= (said[self.rows] > said[rows, None]) & (sitting[self.rows] != sitting[rows, None])
        return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))
