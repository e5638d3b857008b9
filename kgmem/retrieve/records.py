"""The record in each row of an index."""

from collections.abc import Iterable

from kgmem.engine.messages import Messages
from kgmem.engine.pages import Page
from kgmem.model import Recalled


class Records:
    """The first rows are those of the pages' messages, which are decoded when asked for."""

    def __init__(self, messages: Messages) -> None:
        self._messages, self._paged = messages, len(messages.numbers)
        self._others: list[Recalled] = []

    def extend(self, records: Iterable[Recalled]) -> None:
        self._others += records

    def __getitem__(self, row: int) -> Recalled:
        return Page.episode(*self._messages.place(row)) if row < self._paged else self._others[row - self._paged]

    def __setitem__(self, row: int, record: Recalled) -> None:
        self._others[row - self._paged] = record
