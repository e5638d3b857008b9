"""What a message is like, whatever the query. Each is read once, when it first becomes a candidate."""

import re
from collections.abc import Sequence
from math import log1p

import numpy as np

from kgmem.engine.settings import Settings
from kgmem.model import Episode
from kgmem.resources import lexicon
from kgmem.retrieve.arrays import Array, Column
from kgmem.retrieve.query import seconds
from kgmem.retrieve.words import pattern
from kgmem.text import fold
from kgmem.time.expressions import find_times
from kgmem.time.instants import local

_COUNTED = ("first_person", "second_person", "narrates", "refers_back")
TRAITS = (*_COUNTED, "asks", "only_asks", "has_number", "has_name", "has_time")
MENTIONS = 2
_READ_CHARACTERS = 1_000
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]|[\"“《]\w")
_STATEMENT = re.compile(r"[^.!?。！？]+[.!。！]|[^.!?。！？]+$")


class Traits:
    def __init__(self) -> None:
        self._values, self._read = Column(np.float32, len(TRAITS)), Column(np.bool_)
        self._periods = Column(np.float64, 2 * MENTIONS)
        self._settings: Settings | None = None

    def grow(self, count: int) -> None:
        for column in (self._values, self._read, self._periods):
            column.grow(count)

    def of(self, rows: Array, records: Sequence[object], settings: Settings) -> tuple[Array, Array]:
        """The rows' traits, and the start and end of the first periods that each speaks of."""
        if settings != self._settings:
            self._settings, self._read.data[:] = settings, False
        for row in rows[~self._read.data[rows]].tolist():
            if isinstance(record := records[row], Episode):
                self._values.data[row], self._periods.data[row] = _read(record, settings)
            self._read.data[row] = True
        return self._values.data[rows], self._periods.data[rows].reshape(-1, MENTIONS, 2)


def _read(episode: Episode, settings: Settings) -> tuple[list[float], list[float]]:
    text, known = episode.text[:_READ_CHARACTERS], lexicon("queries")["traits"]
    folded, mixed = fold(text), not text.isascii()
    periods = []
    if pattern(known["timely"], mixed).search(folded):
        found = find_times(text, local(episode.said_at, settings.zone), week_start=settings.first_weekday)
        periods = [seconds(mention) for mention in found if not mention.recurrence]
    asks = "?" in folded
    values = [
        *(log1p(min(6, len(pattern(known[name], mixed).findall(folded)))) / 1.5 for name in _COUNTED),
        asks,
        1 - sum(map(len, _STATEMENT.findall(text))) / len(text) if asks else 0.0,
        bool(re.search(r"\d", text)),
        bool(_NAME.search(text)),
        bool(periods),
    ]
    return values, [edge for period in (periods + [(0.0, 1.0)] * MENTIONS)[:MENTIONS] for edge in period]
