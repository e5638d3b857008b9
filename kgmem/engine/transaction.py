"""A write transaction under a user's lock. It records its deletions, so that working sets can catch up."""

from collections.abc import Iterable

from kgmem.catalogue import Catalogue
from kgmem.entries import REMOVAL
from kgmem.model import Entry, Record
from kgmem.store.protocol import Writer
from kgmem.time.instants import now


class RollBackError(Exception):
    """Raised to roll a transaction back on purpose."""


class Transaction:
    """Read through `records`, and write through `put` and `delete`."""

    def __init__(self, writer: Writer, catalogue: Catalogue) -> None:
        self.records = writer
        self.catalogue = catalogue
        self.now = now()
        """Taken under the user's lock, so that recorded times follow the order of commits."""
        self._removed: dict[str, list[str]] = {}

    def put(self, records: Iterable[Record]) -> None:
        self.records.put(records)

    def delete(self, kind: type[Record], ids: Iterable[str]) -> None:
        if ids := list(ids):
            self.records.delete(kind, ids)
            self._removed.setdefault(kind.__name__, []).extend(ids)

    def start_epoch(self) -> None:
        """Makes every process drop its working set, after which no list of removals is needed."""
        self.records.delete(Entry, [entry.id for entry in self.records.entries(REMOVAL.id())])
        self._removed.clear()
        self.records.renew_epoch()

    def finish(self) -> None:
        if self._removed:
            key = REMOVAL.id(self.records.head.revision)
            self.put([Entry(id=key, value=dict(self._removed), recorded_at=self.now)])
