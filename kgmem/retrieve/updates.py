"""Finds the later messages that may update a record, although no fact was extracted from them."""

import numpy as np

from kgmem.embed.probes import CHANGE
from kgmem.engine.arrays import Array
from kgmem.lang.words import keyword_set
from kgmem.model import Fact, Recalled
from kgmem.retrieve.centring import Centring
from kgmem.retrieve.scan import Scan

_SHARPNESS, _CHANGE_WEIGHT = 15.0, 0.03
# The similarity at which a single later message is as likely to be an update as not.
_EVEN_ODDS = 0.36
# Words are compared only for pairs that are this likely by their vectors.
_WORTH_READING, _SHARED_WORD_WEIGHT, _READ_CHARACTERS = 0.1, 1.5, 1_000


class Updates:
    """Scores people's messages as updates: those that the probes call lasting or a change, and `matching` ones."""

    def __init__(self, scan: Scan, centring: Centring, matching: Array) -> None:
        self._scan, self._centring, index = scan, centring, scan.index
        from_person = scan.horizon.voice_is_person[index.voice.data[matching]]
        rows = np.union1d(scan.horizon.likely_updates, matching[from_person])
        self.rows: Array = rows[np.argsort(index.ties.data[rows])]
        self.vectors = centring.centred(self.rows)[0]
        self._bias = _CHANGE_WEIGHT * np.clip(index.odds.data[self.rows, CHANGE], -6, 4) - _EVEN_ODDS
        self._chances: dict[int, Array] = {}

    def chances(self, rows: Array) -> Array:
        """The probability that each candidate (column) updates each of `rows`. A row's remainder is that none does."""
        new = np.array([row for row in rows.tolist() if row not in self._chances], dtype=np.intp)
        self._chances.update(zip(new.tolist(), self._compute(new), strict=True))
        return np.array([self._chances[row] for row in rows.tolist()]).reshape(len(rows), len(self.rows))

    def _compute(self, rows: Array) -> Array:
        index = self._scan.index
        vectors = self._scan.probes.towards_updates(self._centring.centred(rows)[0])
        odds = np.exp(_SHARPNESS * (vectors @ self.vectors.T + self._bias))
        said, sitting = index.said.data, index.sittings.opening.data
        # Turns of one sitting are all on one subject, and have edges of their own.
        odds *= (said[self.rows] > said[rows, None]) & (sitting[self.rows] != sitting[rows, None])
        old, new = np.nonzero(_shares(odds) > _WORTH_READING)
        odds[old, new] *= np.exp(_SHARED_WORD_WEIGHT * self._shared_words(rows[old], self.rows[new]))
        return _shares(odds)

    def _shared_words(self, old: Array, new: Array) -> Array:
        """A score from 0 to 1 for each pair, by the rarity of its shared words. An update often names the old value."""
        index = self._scan.index
        pairs = zip(old.tolist(), new.tolist(), strict=True)
        common = [sorted(_words(index.records[a]) & _words(index.records[b])) for a, b in pairs]
        uses = self._scan.horizon.message_words.frequencies({word for words in common for word in words})
        return np.array([min(1.0, sum(1 / max(1, uses.get(word, 0) - 1) for word in words)) for words in common])


def _shares(odds: Array) -> Array:
    return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))


def _words(record: Recalled) -> frozenset[str]:
    return keyword_set(record.object if isinstance(record, Fact) else record.text[:_READ_CHARACTERS])
