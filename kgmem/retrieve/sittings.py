"""Which turn follows which. A session may span years, so long pauses cut it into sittings."""

from bisect import bisect_left
from collections import defaultdict

import numpy as np

from kgmem.model import Episode
from kgmem.retrieve.arrays import Column

_LONGEST_PAUSE = 6 * 3600


class Sittings:
    """Links between turns, as columns over the index's rows. A row with no previous or next turn points to itself."""

    def __init__(self) -> None:
        self.previous, self.next = Column(np.intp), Column(np.intp)
        self.opening = Column(np.intp)
        """The row of the sitting's first turn, which also stands for the sitting."""
        self.place = Column(np.int32)
        self._sessions: defaultdict[str, list[tuple[float, int, str, int]]] = defaultdict(list)

    def extend(self, count: int, episodes: dict[int, Episode]) -> None:
        """Adds `count` rows, of which `episodes` are the messages."""
        rows = np.arange(count) + len(self.place.data)
        for column in (self.previous, self.next, self.opening):
            column.extend(rows)
        self.place.grow(count)
        arrived = defaultdict(list)
        for row, episode in episodes.items():
            arrived[episode.session_id].append((episode.said_at.timestamp(), episode.position, episode.id, row))
        for session, new in arrived.items():
            turns = self._sessions[session]
            start = bisect_left(turns, min(new))
            turns[start:] = sorted(turns[start:] + new)
            self._link(turns, start)

    def _link(self, turns: list[tuple[float, int, str, int]], start: int) -> None:
        previous, following, opening, place = (c.data for c in (self.previous, self.next, self.opening, self.place))
        for at in range(start, len(turns)):
            row, before = turns[at][3], turns[at - 1][3]
            following[row] = row
            if at and turns[at][0] - turns[at - 1][0] <= _LONGEST_PAUSE:
                previous[row], following[before] = before, row
                opening[row], place[row] = opening[before], place[before] + 1
            else:
                previous[row], opening[row], place[row] = row, row, 0
                if at:
                    following[before] = before
