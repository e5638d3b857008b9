"""Keeps the importance of the rows that searches have met, until what it rests on changes."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.lifecycle.retention import Decay, Recalled
from kgmem.model import Fact
from kgmem.retrieve.arrays import Array
from kgmem.retrieve.index import Index

_SOURCES_AT_EACH_END = 2


class Importances:
    """A `View`."""

    def __init__(self) -> None:
        self._known: dict[int, float] = {}
        self._basis: object = None

    def update(self, memory: WorkingSet, changes: Changes) -> None:
        self._known.clear()

    def of(self, rows: Array, memory: WorkingSet, moment: datetime) -> list[float]:
        index, known = memory.view(Index), self._known
        # The moment matters only through the facts that have ended by then.
        basis = (np.count_nonzero(index.facts.valid.data[:, 1] <= moment.timestamp()), memory.shared)
        if basis != self._basis:
            known.clear()
            self._basis = basis
        wanted = rows.tolist()
        if missing := [row for row in wanted if row not in known]:
            decay = Decay(memory, moment)
            known.update((row, decay.importance(_abridged(index.records[row]))) for row in missing)
        return [known[row] for row in wanted]


def _abridged(record: Recalled) -> Recalled:
    """Every source is searched for "remember this", and a fact that is said daily has thousands."""
    if isinstance(record, Fact) and len(record.sources) > 2 * _SOURCES_AT_EACH_END:
        return replace(record, sources=record.sources[:_SOURCES_AT_EACH_END] + record.sources[-_SOURCES_AT_EACH_END:])
    return record
