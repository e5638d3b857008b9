"""Query-independent features of a message, computed when it first becomes a candidate and then cached."""

import re
from math import log1p

import numpy as np

from kgmem.engine.arrays import Array, Column
from kgmem.engine.settings import Settings
from kgmem.lang import find_times
from kgmem.lang.patterns import query_patterns
from kgmem.lang.words import normalise
from kgmem.model import Episode
from kgmem.query import seconds
from kgmem.retrieve.records import Records
from kgmem.time.instants import local

_COUNTED = ("first_person", "second_person", "narrates", "refers_back")
TRAITS = (*_COUNTED, "asks", "only_asks", "has_number", "has_name", "has_time")
_MENTIONS, _MOST_PARSED = 2, 24
_NO_PERIOD = (0.0, 1.0)
_READ_CHARACTERS = 1_000
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]|[\"“《]\w")
_STATEMENT = re.compile(r"(?<![^.!?。！？])[^.!?。！？]++(?:[.!。！]|$)")


class Traits:
    def __init__(self) -> None:
        self._values, self._read = Column(np.float32, len(TRAITS)), Column(np.bool_)
        self._periods: dict[int, list[tuple[float, float]]] = {}
        self._settings: Settings | None = None

    def grow(self, count: int) -> None:
        self._values.grow(count)
        self._read.grow(count)

    def of(self, rows: Array, records: Records) -> Array:
        for row in rows[~self._read.data[rows]].tolist():
            if isinstance(record := records[row], Episode):
                self._values.data[row] = _traits(record.text[:_READ_CHARACTERS])
            self._read.data[row] = True
        return np.asarray(self._values.data[rows])

    def periods(self, rows: Array, priority: Array, records: Records, settings: Settings) -> Array:
        """The first periods that each row's text mentions. Parsing is slow, so only the top rows by `priority` are."""
        if settings != self._settings:
            self._settings, self._periods = settings, {}
        found = np.full((len(rows), _MENTIONS, 2), _NO_PERIOD)
        timely = np.flatnonzero(self.of(rows, records)[:, TRAITS.index("has_time")])
        for place in timely[np.argsort(-priority[timely], kind="stable")[:_MOST_PARSED]].tolist():
            row = int(rows[place])
            if row not in self._periods and isinstance(record := records[row], Episode):
                self._periods[row] = _periods(record, settings)
            found[place] = self._periods[row]
        return found


def _traits(text: str) -> list[float]:
    known, normal = query_patterns("traits"), normalise(text)
    asks = "?" in normal
    return [
        *(log1p(min(6, len(known[name].findall(normal)))) / 1.5 for name in _COUNTED),
        asks,
        1 - sum(map(len, _STATEMENT.findall(text))) / len(text) if asks else 0.0,
        bool(re.search(r"\d", text)),
        bool(_NAME.search(text)),
        bool(known["has_time"].search(normal)),
    ]


def _periods(episode: Episode, settings: Settings) -> list[tuple[float, float]]:
    now = local(episode.said_at, settings.zone)
    found = find_times(episode.text[:_READ_CHARACTERS], now, week_start=settings.first_weekday)
    return ([seconds(m) for m in found if not m.recurrence] + [_NO_PERIOD] * _MENTIONS)[:_MENTIONS]
