"""One user's memory held in the process, and caught up with the store by revision."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from kgmem.catalogue import Catalogue
from kgmem.engine.embedders import EmbedderState
from kgmem.engine.settings import Settings
from kgmem.entries import REMOVAL
from kgmem.model import Entry, Episode, Fact, Semantic, Vector
from kgmem.store.protocol import NO_HEAD, Reader

_MOST_RECORDS = 400_000
_MOST_USERS = 256


@dataclass(slots=True)
class Changes:
    """The ids that were added, replaced or removed. A removed id is no longer in the working set."""

    episodes: set[str] = field(default_factory=set)
    facts: set[str] = field(default_factory=set)
    semantics: set[str] = field(default_factory=set)
    vectors: set[str] = field(default_factory=set)
    entries: set[str] = field(default_factory=set)


class View(Protocol):
    """An index over a working set. It starts empty, and its first `update` lists every record as changed."""

    def __init__(self) -> None: ...

    def update(self, working_set: "WorkingSet", changes: Changes) -> None: ...


V = TypeVar("V", bound=View)
_TABLES: dict[str, Any] = {"episodes": Episode, "facts": Fact, "semantics": Semantic, "vectors": Vector}


class WorkingSet:
    """One user's records in the process. Read it only while `Engine.working_set` holds it open, and never change it.

    An erasure starts it afresh, views included, so only a document's episodes are ever removed. A record may
    lack its vector, and a source may name an erased message.
    """

    def __init__(self, user_id: str, defaults: Settings) -> None:
        self.user_id = user_id
        self.lock = threading.RLock()
        self.catalogue = Catalogue()
        self.shared: dict[str, Entry] = {}
        """The entries that all the store's users share."""
        self._defaults = defaults
        self.clear()

    def clear(self) -> None:
        self.head = NO_HEAD
        self.settings = self._defaults
        self.episodes: dict[str, Episode] = {}
        self.facts: dict[str, Fact] = {}
        """Every version. Ask `status_at` or `read_at` for a status."""
        self.semantics: dict[str, Semantic] = {}
        self.vectors: dict[str, Vector] = {}
        """By the id of an episode, a semantic node or a claim. A fact's vector is that of `claims[0]`."""
        self.entries: dict[str, Entry] = {}
        self._views: dict[type[Any], tuple[Any, Changes]] = {}

    def __len__(self) -> int:
        return len(self.episodes) + len(self.facts) + len(self.semantics) + len(self.entries)

    @property
    def embedding(self) -> EmbedderState:
        return EmbedderState.stored_in(self.entries)

    def view(self, kind: type[V]) -> V:
        """The index of this kind, brought up to date."""
        # Taken out while it is updated, so that a failure leaves no half-updated view behind.
        view, changes = self._views.pop(kind, None) or (kind(), self._everything())
        if any(getattr(changes, table) for table in (*_TABLES, "entries")):
            view.update(self, changes)
        self._views[kind] = (view, Changes())
        return view

    def catch_up(self, reader: Reader) -> None:
        if reader.head.epoch != self.head.epoch or reader.head.revision < self.head.revision:
            self.clear()
        written = {table: reader.since(kind, self.head.revision) for table, kind in _TABLES.items()}
        entries = reader.since(Entry, self.head.revision)
        written["episodes"] = [episode for episode in written["episodes"] if not episode.erased]
        written["entries"] = [entry for entry in entries if not REMOVAL.owns(entry.id)]
        # Removals first: what was removed and then written again is among `written`.
        for removal in REMOVAL.among(entries):
            for table, kind in {**_TABLES, "entries": Entry}.items():
                for key in removal.value.get(kind.__name__, ()):
                    getattr(self, table).pop(key, None)
                self._announce(table, removal.value.get(kind.__name__, ()))
        for table, records in written.items():
            getattr(self, table).update((record.id, record) for record in records)
            self._announce(table, [record.id for record in records])
        self.settings = self._defaults.overlaid(self.entries)
        self.head = reader.head

    def _announce(self, table: str, ids: list[str]) -> None:
        for _, changes in self._views.values():
            getattr(changes, table).update(ids)

    def _everything(self) -> Changes:
        return Changes(**{table: set(getattr(self, table)) for table in (*_TABLES, "entries")})


class WorkingSets:
    """An LRU cache of working sets, bounded in users and in records."""

    def __init__(self, defaults: Settings) -> None:
        self._defaults = defaults
        self._sets: OrderedDict[str, WorkingSet] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, user_id: str) -> WorkingSet:
        with self._lock:
            if user_id not in self._sets:
                self._sets[user_id] = WorkingSet(user_id, self._defaults)
            self._sets.move_to_end(user_id)
            return self._sets[user_id]

    def epoch_of(self, user_id: str) -> str:
        """Empty if nothing of the user is held."""
        with self._lock:
            return self._sets[user_id].head.epoch if user_id in self._sets else ""

    def trim(self) -> None:
        with self._lock:
            records = sum(map(len, self._sets.values()))
            while len(self._sets) > 1 and (records > _MOST_RECORDS or len(self._sets) > _MOST_USERS):
                records -= len(self._sets.popitem(last=False)[1])

    def drop(self, user_id: str) -> None:
        with self._lock:
            self._sets.pop(user_id, None)

    def clear(self) -> None:
        with self._lock:
            self._sets.clear()
