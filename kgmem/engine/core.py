"""The services behind a `Memory`: its store, its models and its working sets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from kgmem import forks
from kgmem.catalogue import Catalogue, Predicate
from kgmem.engine.embedders import Embedders, EmbedderState
from kgmem.engine.settings import Settings
from kgmem.engine.transaction import Transaction
from kgmem.engine.working_set import WorkingSet, WorkingSets
from kgmem.entries import EMBEDDER, PREDICATE, SETTINGS
from kgmem.extract.protocol import Extractor, Matcher
from kgmem.limits import checked_id
from kgmem.llm import ChatModel
from kgmem.model import Entry
from kgmem.store.protocol import NO_HEAD, SHARED, Head, Reader, Store, T
from kgmem.text import clear_caches


@dataclass(frozen=True, slots=True)
class Shared:
    """What all the store's users share, as of `head`."""

    head: Head
    entries: dict[str, Entry]
    catalogue: Catalogue


class Configuration(NamedTuple):
    settings: Settings
    embedding: EmbedderState


class Engine:
    def __init__(
        self,
        store: Store,
        extractors: Sequence[Extractor],
        models: Embedders,
        defaults: Settings,
        llm: ChatModel | None,
    ) -> None:
        self.store = store
        self.extractors = extractors
        self.matcher = next((extractor for extractor in extractors if isinstance(extractor, Matcher)), None)
        self.embedders = models
        self.llm = llm
        self._defaults = defaults
        self._shared = Shared(NO_HEAD, {}, Catalogue())
        self._start_afresh()
        # Another thread may be in the middle of changing a working set.
        forks.in_child(self, Engine._start_afresh)

    def _start_afresh(self) -> None:
        self._working_sets = WorkingSets(self._defaults)

    @contextmanager
    def working_set(self, user_id: str) -> Iterator[WorkingSet]:
        """The user's memory as the store has it now. Never open one inside `read` or `write`."""
        working_set = self._working_sets.of(checked_id(user_id, "user_id"))
        with forks.postponed(), working_set.lock:
            head, shared_head = self.store.heads([user_id, SHARED])
            shared = self.shared(shared_head)
            if shared.catalogue.digest != working_set.catalogue.digest:
                working_set.clear()
            working_set.shared, working_set.catalogue = shared.entries, shared.catalogue
            if working_set.head.epoch not in ("", head.epoch):
                clear_caches()
            if head != working_set.head or head == NO_HEAD:
                # If it is run again, it reads only what was written since its last run began.
                self.store.snapshot(user_id, working_set.catch_up)
                self._working_sets.trim()
            yield working_set

    @contextmanager
    def read(self, user_id: str) -> Iterator[Reader]:
        """For one question, or for several that need not agree: a write may come between them."""
        with self.store.read(checked_id(user_id, "user_id")) as reader:
            yield self._heeding_erasure(user_id, reader)

    def snapshot(self, user_id: str, work: Callable[[Reader], T]) -> T:
        """For questions whose answers must agree. `work` may be run more than once."""
        checked_id(user_id, "user_id")
        return self.store.snapshot(user_id, lambda reader: work(self._heeding_erasure(user_id, reader)))

    def _heeding_erasure(self, user_id: str, reader: Reader) -> Reader:
        """Drops this process's copy of the user if another process has erased something."""
        if self._working_sets.epoch_of(user_id) not in ("", reader.head.epoch):
            self.forget(user_id)
        return reader

    @contextmanager
    def write(self, user_id: str) -> Iterator[Transaction]:
        """One transaction under the user's lock. Run no model inside it."""
        catalogue = self.shared().catalogue
        with forks.postponed(), self.store.write(checked_id(user_id, "user_id")) as writer:
            transaction = Transaction(writer, catalogue)
            yield transaction
            transaction.finish()

    def shared(self, head: Head | None = None) -> Shared:
        shared = self._shared
        if (head or self.store.heads([SHARED])[0]) != shared.head:
            with self.store.read(SHARED) as reader:
                entries = {entry.id: entry for entry in reader.since(Entry)}
                registered = [Predicate.stored_as(entry.value) for entry in PREDICATE.among(entries.values())]
                shared = self._shared = Shared(reader.head, entries, Catalogue(registered))
        return shared

    def configuration(self, reader: Reader) -> Configuration:
        """A user's settings and embedder, without loading the working set."""
        entries = {entry.id: entry for entry in reader.get(Entry, [SETTINGS.id(), EMBEDDER.id()])}
        return Configuration(self._defaults.overlaid(entries), EmbedderState.stored_in(entries))

    def settings(self, user_id: str) -> Settings:
        with self.read(user_id) as reader:
            return self.configuration(reader).settings

    def store_settings(self, user_id: str, changes: Mapping[str, object]) -> Settings:
        """Merges `changes` into the user's stored settings, and returns all their settings."""
        if changes:
            with self.write(user_id) as transaction:
                stored = next((entry.value for entry in transaction.records.get(Entry, [SETTINGS.id()])), {})
                if (value := {**stored, **changes}) != stored:
                    transaction.put([Entry(id=SETTINGS.id(), value=value, recorded_at=transaction.now)])
        return self.settings(user_id)

    def forget(self, user_id: str) -> None:
        """Drops this process's copy of the user's memory."""
        self._working_sets.drop(user_id)
        clear_caches()

    def close(self) -> None:
        self._working_sets.clear()
        self.store.close()
