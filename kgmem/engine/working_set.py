"""One user's memory held in the process, and caught up with the store by revision."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from kgmem.catalogue import Catalogue
from kgmem.embed.probes import LASTING, probes_for
from kgmem.engine import pages
from kgmem.engine.embedders import EmbedderState
from kgmem.engine.messages import Messages
from kgmem.engine.settings import Settings
from kgmem.entries import PAGE, REMOVAL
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
    """An index over a working set. It starts empty, and its first `update` lists every record outside pages."""

    def __init__(self) -> None: ...

    def update(self, working_set: "WorkingSet", changes: Changes) -> None: ...


V = TypeVar("V", bound=View)
_TABLES: dict[str, Any] = {
    "episodes": Episode,
    "facts": Fact,
    "semantics": Semantic,
    "vectors": Vector,
    "entries": Entry,
}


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
        self.episodes = Messages()
        self.facts: dict[str, Fact] = {}
        """Every version. Ask `status_at` or `read_at` for a status."""
        self.semantics: dict[str, Semantic] = {}
        self.vectors: dict[str, Vector] = {}
        """By the id of an episode outside pages, a semantic node or a claim. A fact's vector is that of `claims[0]`."""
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
        is_new = kind not in self._views
        view, changes = (kind(), self._everything()) if is_new else self._views.pop(kind)
        if is_new or any(getattr(changes, table) for table in _TABLES):
            view.update(self, changes)
        self._views[kind] = (view, Changes())
        return view

    def lasting_odds(self, episode: Episode) -> float:
        """The probe's log odds that a person's message says something lasting. Zero for any other message."""
        if (number := self.episodes.numbers.get(episode.id)) is not None:
            page, row = self.episodes.place(number)
            return float(page.columns.odds[row, LASTING])
        vector = self.vectors.get(episode.id) if episode.from_person else None
        return probes_for(self.embedding.name).log_odds([vector]).item(LASTING) if vector else 0.0

    def catch_up(self, reader: Reader) -> None:
        is_behind = reader.head.epoch == self.head.epoch and self.head.revision <= reader.head.revision
        if not (is_behind and self._apply(reader, self._written(reader, self.head.revision))):
            self._load(reader)

    def _load(self, reader: Reader) -> None:
        self.clear()
        loaded, loose, reach = pages.load(reader)
        written = self._written(reader, 0, reach)
        # A write may have emptied a page since it was read.
        changed = {record.id for record in (*written["episodes"], *written["vectors"])}
        loose += [key for page in loaded if not changed.isdisjoint(page.ids) for key in page.ids]
        written["episodes"] += reader.get(Episode, loose)
        written["vectors"] += reader.get(Vector, loose)
        written["entries"] = [entry for entry in written["entries"] if not REMOVAL.owns(entry.id)]
        self.episodes = Messages([page for page in loaded if changed.isdisjoint(page.ids)])
        self._apply(reader, written)

    def _written(self, reader: Reader, revision: int, paged: int = 0) -> dict[str, list[Any]]:
        """The records written after `revision`, but for the episodes and vectors up to the revision `paged`."""
        return {
            table: reader.since(kind, max(revision, paged) if kind in (Episode, Vector) else revision)
            for table, kind in _TABLES.items()
        }

    def _apply(self, reader: Reader, written: dict[str, list[Any]]) -> bool:
        """False if a message in one of the pages has changed, in which case nothing is applied."""
        removals = REMOVAL.among(written["entries"])
        removed = {t: [key for r in removals for key in r.value.get(kind.__name__, ())] for t, kind in _TABLES.items()}
        for table in ("episodes", "vectors"):
            if not self.episodes.numbers.keys().isdisjoint([*removed[table], *(r.id for r in written[table])]):
                return False
        written["episodes"] = [episode for episode in written["episodes"] if not episode.erased]
        skipped = {entry.id for entry in written["entries"] if entry.kind in (REMOVAL.name, PAGE.name)}
        for table in ("entries", "vectors"):
            written[table] = [record for record in written[table] if record.id not in skipped]
        # A fact may rest on a claim that is older than the pages.
        needed = {fact.claims[0] for fact in written["facts"]} | {node.id for node in written["semantics"]}
        written["vectors"] += reader.get(Vector, needed.difference(self.vectors) - {v.id for v in written["vectors"]})
        for table, records in written.items():
            held = self._table(table)
            # Removals first: what was removed and then written again is among `written`.
            for key in removed[table]:
                held.pop(key, None)
            held.update((record.id, record) for record in records)
            for _, changes in self._views.values():
                getattr(changes, table).update(removed[table], (record.id for record in records))
        self.settings = self._defaults.overlaid(self.entries)
        self.head = reader.head
        return True

    def _table(self, name: str) -> dict[str, Any]:
        return self.episodes.loose if name == "episodes" else getattr(self, name)

    def _everything(self) -> Changes:
        return Changes(**{table: set(self._table(table)) for table in _TABLES})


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
