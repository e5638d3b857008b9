"""Which turn follows which. A session may span years, so long pauses cut it into sittings."""

import numpy as np

from kgmem.engine.arrays import Array, Column

_LONGEST_PAUSE = 6 * 3600
_NO_SESSION = -1


class Sittings:
    """Links between turns, as columns over the index's rows. A row with no previous or next turn points to itself."""

    def __init__(self) -> None:
        self.previous, self.next = Column(np.intp), Column(np.intp)
        self.opening = Column(np.intp)
        """The row of the sitting's first turn, which also stands for the sitting."""
        self.place = Column(np.int32)
        self._session, self._position = Column(np.int32), Column(np.int64)

    def extend(self, count: int, sessions: Array | int = _NO_SESSION, positions: Array | int = 0) -> None:
        """Adds rows, each on its own until `link`. A message has its session's number, and its position there."""
        rows = np.arange(count) + len(self.place.data)
        for column in (self.previous, self.next, self.opening):
            column.extend(rows)
        self.place.grow(count)
        self._session.grow(count)[:], self._position.grow(count)[:] = sessions, positions

    def link(self, start: int, said: Array) -> None:
        """Links the messages from the row `start` on, and again every sitting that they may have changed."""
        session, opening = self._session.data, self.opening.data
        new = start + np.flatnonzero(session[start:] != _NO_SESSION)
        if not len(new):
            return
        late = np.flatnonzero(said >= said[new].min() - _LONGEST_PAUSE)
        is_changed = np.zeros(len(said), dtype=bool)
        is_changed[opening[late[np.isin(session[late], session[new])]]] = True
        rows = np.flatnonzero(is_changed[opening])
        rows = rows[np.lexsort((self._position.data[rows], said[rows], session[rows]))]
        follows = np.append(False, (np.diff(session[rows]) == 0) & (np.diff(said[rows]) <= _LONGEST_PAUSE))
        places = np.arange(len(rows))
        first = np.maximum.accumulate(places * ~follows)
        opening[rows], self.place.data[rows] = rows[first], places - first
        self.previous.data[rows], self.next.data[rows] = rows[places - follows], rows[places + np.roll(follows, -1)]
