"""An inverted index with BM25."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from kgmem.retrieve.arrays import Array, Column

_K1, _B = 1.2, 0.5
_COUNT_BITS = 3
_MOST_COUNT = 2**_COUNT_BITS - 1
# A query's commonest words are left out beyond these bounds, so that its cost stays bounded.
_MOST_WORDS, _MOST_POSTINGS = 64, 120_000


@dataclass(frozen=True, slots=True)
class Matches:
    """Where a query's words occur: word `words[which[i]]` is in the row `rows[i]`."""

    words: list[str]
    weights: Array
    """Each word's share of the query, by rarity. With those of the words found nowhere they add up to 1."""
    rarity: Array
    """Each word's inverse document frequency, over that of a word that occurs once."""
    which: Array
    rows: Array
    bm25: Array
    """For every row of the index."""


class Postings:
    def __init__(self) -> None:
        self._lists: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self.lengths = Column(np.float32)

    def extend(self, documents: list[list[str]]) -> None:
        for row, words in enumerate(documents, len(self.lengths.data)):
            for word, count in Counter(words).items():
                self._lists[word].append(row << _COUNT_BITS | min(count, _MOST_COUNT))
        self.lengths.extend([len(words) for words in documents])

    def rows_with(self, words: tuple[str, ...]) -> Array:
        """The rows that contain any of the words, each once for every one of them that it contains."""
        return self._packed([word for word in words if word in self._lists]) >> _COUNT_BITS

    def frequencies(self, words: Iterable[str], counted: Array) -> dict[str, int]:
        """How many of the `counted` rows hold each of the words that occur at all."""
        known = [word for word in words if word in self._lists]
        which = np.repeat(np.arange(len(known)), np.array([len(self._lists[word]) for word in known], dtype=np.intp))
        counts = np.bincount(which[counted[self._packed(known) >> _COUNT_BITS]], minlength=len(known))
        return dict(zip(known, counts.tolist(), strict=True))

    def match(self, query: Mapping[str, float], counted: Array) -> Matches:
        """Scores all rows. Only those that are `counted` decide how rare a word is."""
        words = sorted(word for word in query if word in self._lists)
        packed = self._packed(words)
        which = np.repeat(np.arange(len(words)), [len(self._lists[word]) for word in words])
        rows, total = packed >> _COUNT_BITS, max(1, int(np.count_nonzero(counted)))
        frequency = np.bincount(which[counted[rows]], minlength=len(words))
        rarest = np.log1p((total + 0.5) / 1.5)
        idf = np.log1p((total - frequency + 1.5) / (np.maximum(frequency, 1) + 0.5))
        idf = np.where(frequency > 0, idf, rarest)
        weights = idf * [query[word] for word in words]
        unseen = sum(weight for word, weight in sorted(query.items()) if word not in self._lists)
        weights /= max(1e-9, weights.sum() + rarest * unseen)
        if len(words) > _MOST_WORDS or frequency.sum() > _MOST_POSTINGS:
            order = np.argsort(-weights, kind="stable")
            within = np.cumsum(frequency[order]) - frequency[order] < _MOST_POSTINGS
            kept = np.isin(np.arange(len(words)), order[within][:_MOST_WORDS])[which]
            packed, which, rows = packed[kept], which[kept], rows[kept]
        lengths = self.lengths.data
        usual = max(1.0, float(lengths.sum(where=counted, dtype=np.float64)) / total)
        counts = packed & _MOST_COUNT
        gains = weights[which] * counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B / usual * lengths[rows]))
        bm25 = np.bincount(rows, gains, minlength=len(lengths)).astype(np.float32)
        return Matches(words, weights, idf / rarest, which, rows, bm25)

    def _packed(self, words: list[str]) -> Array:
        return np.frombuffer(b"".join(self._lists[word] for word in words), dtype=np.intc).astype(np.intp)
