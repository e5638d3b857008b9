"""The rows of an index that are known at some moment, and all that a search needs of them whatever its query."""

from datetime import datetime, timedelta
from functools import cached_property
from math import inf

import numpy as np

from kgmem.engine.arrays import Array, best
from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.retrieve.index import EPISODE, SEMANTIC, Index
from kgmem.retrieve.postings import Collection
from kgmem.time import instants

_CALL_TIME = timedelta(minutes=5)
_SAMPLE = 16_384
_MOST_UPDATES, _LEAST_ODDS = 2_048, -1.0


class Horizon:
    """Searches share it, so never change its arrays."""

    def __init__(self, index: Index, visible: Array) -> None:
        self._index, self.visible = index, visible
        self.messages = visible & (index.kind.data == EPISODE)
        # Semantic nodes stay out of all statistics, so that consolidation moves no other hit.
        self.counted = visible & (index.kind.data != SEMANTIC)
        self.last_said = index.said.data.max(where=self.counted, initial=-inf)
        self.voice_counts = np.bincount(index.voice.data[self.counted], minlength=len(index.voices) + 2)
        self.voice_is_person = np.zeros(len(self.voice_counts), dtype=bool)
        self.voice_is_person[[voice for (_, is_person), voice in index.voices.items() if is_person]] = True
        self.words = Collection(index.postings, self.counted)
        stride = 1 + np.count_nonzero(self.counted) // _SAMPLE
        self.sample = np.flatnonzero(self.counted & (index.ties.data % stride == 0))
        """The counted rows, or of many a random sample that every process agrees on."""

    @cached_property
    def message_words(self) -> Collection:
        return Collection(self._index.postings, self.messages)

    @cached_property
    def times(self) -> Array:
        """When the messages were said, in order."""
        return np.sort(self._index.said.data[self.messages])

    @cached_property
    def voice_sums(self) -> Array | None:
        """The sum of each voice's vectors."""
        index = self._index
        later = np.flatnonzero(~self.visible & (index.known_from.data < inf))
        return index.dense.sums(index.voice.data, later) if index.dense else None

    @cached_property
    def likely_updates(self) -> Array:
        """The rows of the people's messages that the probes most surely call lasting or a change."""
        index = self._index
        odds = np.maximum(*index.odds.data.T)
        rows = np.flatnonzero(self.messages & self.voice_is_person[index.voice.data] & (odds > _LEAST_ODDS))
        return best(rows, odds[rows], index.ties.data, _MOST_UPDATES)


class Horizons:
    """A `View` that keeps the latest horizon until anything changes."""

    def __init__(self) -> None:
        self._latest: Horizon | None = None

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        self._latest = None

    def at(self, moment: datetime, index: Index) -> Horizon:
        visible = index.known_from.data <= moment.timestamp()
        if moment >= instants.now() - _CALL_TIME:
            # A fact that `remember` dated in the future is already known, so a query about now may see it.
            visible[list(index.stated)] = True
        if self._latest is None or not np.array_equal(visible, self._latest.visible):
            self._latest = Horizon(index, visible)
        return self._latest
