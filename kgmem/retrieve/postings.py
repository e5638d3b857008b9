"""An inverted index with BM25."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from kgmem.engine.arrays import Array, Column
from kgmem.engine.columns import Keywords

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
        self._lists: defaultdict[str, bytearray] = defaultdict(bytearray)
        """For each word, a 32-bit number for each row that has it: the row, and in the lowest bits how often."""
        self.lengths = Column(np.float32)

    def extend(self, found: Keywords) -> None:
        packed = (found.rows + len(self.lengths.data)) << _COUNT_BITS | np.minimum(found.counts, _MOST_COUNT)
        data, ends = packed.astype(np.int32).tobytes(), (4 * found.ends).tolist()
        for word, start, end in zip(found.words, [0, *ends], ends, strict=False):
            self._lists[word] += data[start:end]
        self.lengths.extend(found.lengths)

    def __contains__(self, word: str) -> bool:
        return word in self._lists

    def rows_with(self, words: Iterable[str]) -> Array:
        """The rows that contain any of the words, each once for every one of them that it contains."""
        return self.occurrences([word for word in words if word in self._lists])[1]

    def occurrences(self, words: list[str]) -> tuple[Array, Array, Array]:
        """For each row that has one of the words: the word's number, the row, and how often it is there."""
        lists = [self._lists[word] for word in words]
        packed = np.frombuffer(b"".join(lists), dtype=np.int32)
        which = np.repeat(np.arange(len(words)), np.array([len(own) // 4 for own in lists], dtype=np.intp))
        return which, (packed >> _COUNT_BITS).astype(np.intp), packed & _MOST_COUNT


class Collection:
    """The rows that decide how rare a word is. It is out of date once the postings are extended."""

    def __init__(self, postings: Postings, counted: Array) -> None:
        self._postings, self._counted = postings, counted
        self._total = max(1, int(np.count_nonzero(counted)))
        self._usual_length = max(1.0, float(postings.lengths.data.sum(where=counted, dtype=np.float64)) / self._total)
        self._frequencies: dict[str, int] = {}

    def frequencies(self, words: Iterable[str]) -> dict[str, int]:
        """How many of the rows hold each of the words that occur at all."""
        known = [word for word in words if word in self._postings]
        if new := [word for word in known if word not in self._frequencies]:
            which, rows, _ = self._postings.occurrences(new)
            counts = np.bincount(which[self._counted[rows]], minlength=len(new))
            self._frequencies.update(zip(new, counts.tolist(), strict=True))
        return {word: self._frequencies[word] for word in known}

    def match(self, query: Mapping[str, float]) -> Matches:
        """Scores all the index's rows."""
        frequencies, total = self.frequencies(sorted(query)), self._total
        words, frequency = list(frequencies), np.array(list(frequencies.values()), dtype=np.intp)
        rarest = np.log1p((total + 0.5) / 1.5)
        idf = np.log1p((total - frequency + 1.5) / (np.maximum(frequency, 1) + 0.5))
        idf = np.where(frequency > 0, idf, rarest)
        weights = idf * [query[word] for word in words]
        unseen = sum(weight for word, weight in sorted(query.items()) if word not in frequencies)
        weights /= max(1e-9, weights.sum() + rarest * unseen)
        order = np.argsort(-weights, kind="stable")
        kept = np.sort(order[np.cumsum(frequency[order]) - frequency[order] < _MOST_POSTINGS][:_MOST_WORDS])
        which, rows, counts = self._postings.occurrences([words[number] for number in kept.tolist()])
        which, lengths = kept[which], self._postings.lengths.data
        damping = _K1 * (1 - _B + _B / self._usual_length * lengths[rows])
        bm25 = np.zeros(len(lengths), dtype=np.float32)
        np.add.at(bm25, rows, (weights[which] * counts * (_K1 + 1) / (counts + damping)).astype(np.float32))
        return Matches(words, weights, idf / rarest, which, rows, bm25)
