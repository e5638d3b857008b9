"""A write transaction under a user's lock. It records its deletions, so that working sets can catch up."""

from collections.abc import Iterable
from dataclasses import replace

from kgmem.catalogue import Catalogue
from kgmem.entries import PAGE, REMOVAL
from kgmem.model import Entry, Episode, Record, Vector
from kgmem.store.protocol import Writer
from kgmem.time.instants import now


class RollBackError(Exception):
    """Raised to roll a transaction back on purpose."""


class Transaction:
    """Read through `records`, and write through `put`, `insert` and `delete`."""

    def __init__(self, writer: Writer, catalogue: Catalogue) -> None:
        self.records = writer
        self.catalogue = catalogue
        self.now = now()
        """Taken under the user's lock, so that recorded times follow the order of commits."""
        self._removed: dict[str, list[str]] = {}
        self._altered: set[str] = set()
        """The ids of the episodes and vectors that may have been replaced or deleted."""

    def put(self, records: Iterable[Record]) -> None:
        records = list(records)
        self._altered.update(record.id for record in records if isinstance(record, Episode | Vector))
        self.records.put(records)

    def insert(self, records: Iterable[Record]) -> None:
        """A quicker `put` for records that are known to be new."""
        self.records.put(records)

    def delete(self, kind: type[Record], ids: Iterable[str]) -> None:
        if ids := list(ids):
            self.records.delete(kind, ids)
            self._removed.setdefault(kind.__name__, []).extend(ids)
            self._altered.update(ids if kind in (Episode, Vector) else ())

    def start_epoch(self) -> None:
        """Makes every process drop its working set, after which no list of removals is needed."""
        self.records.delete(Entry, [entry.id for entry in self.records.entries(REMOVAL.id())])
        self._removed.clear()
        self.records.renew_epoch()

    def finish(self) -> None:
        self._empty_pages()
        if self._removed:
            key = REMOVAL.id(self.records.head.revision)
            self.put([Entry(id=key, value=dict(self._removed), recorded_at=self.now)])

    def _empty_pages(self) -> None:
        """Deletes the bytes of each page that has an altered message: see `kgmem.engine.pages`."""
        pages = self.records.entries(PAGE.id()) if self._altered else []
        stale = [
            page for page in pages if page.value["recipe"] and not self._altered.isdisjoint(page.value["messages"])
        ]
        self.put(replace(page, value=page.value | {"recipe": None}) for page in stale)
        self.delete(Vector, [page.id for page in stale])
