"""Caches the importance of index rows between searches."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from kgmem.engine.arrays import Array
from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.lifecycle.retention import Decay
from kgmem.model import Fact, Recalled
from kgmem.retrieve.index import Index

_SOURCES_AT_EACH_END = 2


class Importances:
    """A `View` that caches importance by row, and is cleared by any change."""

    def __init__(self) -> None:
        self._known: dict[int, float] = {}
        self._basis: object = None

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        self._known.clear()

    def of(self, rows: Array, working_set: WorkingSet, moment: datetime) -> list[float]:
        index, known = working_set.view(Index), self._known
        # The moment matters only through the facts that have ended by then.
        basis = (np.count_nonzero(index.facts.valid.data[:, 1] <= moment.timestamp()), working_set.shared)
        if basis != self._basis:
            known.clear()
            self._basis = basis
        wanted = rows.tolist()
        if missing := [row for row in wanted if row not in known]:
            decay = Decay(working_set, moment)
            known.update((row, decay.importance(_abridged(index.records[row]))) for row in missing)
        return [known[row] for row in wanted]


def _abridged(record: Recalled) -> Recalled:
    """The record with only a fact's first and last sources. Each is searched for "remember this", which is slow."""
    if isinstance(record, Fact) and len(record.sources) > 2 * _SOURCES_AT_EACH_END:
        return replace(record, sources=record.sources[:_SOURCES_AT_EACH_END] + record.sources[-_SOURCES_AT_EACH_END:])
    return record
