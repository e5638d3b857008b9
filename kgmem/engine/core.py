"""The services behind a `Memory`: its store, its models and its working sets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from kgmem.catalogue import Catalogue, Predicate
from kgmem.engine import embedders, settings
from kgmem.engine.embedders import Embedders, Embedding
from kgmem.engine.ledger import Ledger
from kgmem.engine.settings import Settings
from kgmem.engine.working_set import WorkingSet, WorkingSets
from kgmem.extract.protocol import Extractor
from kgmem.limits import checked_id
from kgmem.llm import ChatModel
from kgmem.model import Entry
from kgmem.store.protocol import NO_HEAD, SHARED, Head, Reader, Store
from kgmem.text import clear_caches

PREDICATES = "predicate:"


@dataclass(frozen=True, slots=True)
class Shared:
    """What all the store's users share, as of `head`."""

    head: Head
    entries: dict[str, Entry]
    catalogue: Catalogue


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
        self.embedders = models
        self.llm = llm
        self._defaults = defaults
        self._working_sets = WorkingSets(defaults)
        self._shared = Shared(NO_HEAD, {}, Catalogue())

    @contextmanager
    def working_set(self, user_id: str) -> Iterator[WorkingSet]:
        """The user's memory as the store has it now. Never open one inside `read` or `write`."""
        memory = self._working_sets.of(checked_id(user_id, "user_id"))
        with memory.lock:
            head, shared_head = self.store.heads([user_id, SHARED])
            shared = self.shared(shared_head)
            if shared.catalogue.digest != memory.catalogue.digest:
                memory.clear()
            memory.shared, memory.catalogue = shared.entries, shared.catalogue
            if memory.head.epoch not in ("", head.epoch):
                clear_caches()
            if head != memory.head or head == NO_HEAD:
                with self.store.read(user_id) as reader:
                    memory.catch_up(reader)
                self._working_sets.trim()
            yield memory

    @contextmanager
    def read(self, user_id: str) -> Iterator[Reader]:
        with self.store.read(checked_id(user_id, "user_id")) as reader:
            # Another process has erased something, of which this one must keep no copy.
            if self._working_sets.epoch_of(user_id) not in ("", reader.head.epoch):
                self.forget(user_id)
            yield reader

    @contextmanager
    def write(self, user_id: str) -> Iterator[Ledger]:
        """One transaction under the user's lock. Run no model inside it."""
        catalogue = self.shared().catalogue
        with self.store.write(checked_id(user_id, "user_id")) as writer:
            ledger = Ledger(writer, catalogue)
            yield ledger
            ledger.finish()

    def shared(self, head: Head | None = None) -> Shared:
        shared = self._shared
        if (head or self.store.heads([SHARED])[0]) != shared.head:
            with self.store.read(SHARED) as reader:
                entries = {entry.id: entry for entry in reader.since(Entry)}
                registered = [Predicate(**e.value) for e in entries.values() if e.id.startswith(PREDICATES)]
                shared = self._shared = Shared(reader.head, entries, Catalogue(registered))
        return shared

    def profile(self, reader: Reader) -> tuple[Settings, Embedding]:
        """A user's settings and embedder, without loading the working set."""
        entries = {entry.id: entry for entry in reader.get(Entry, [settings.ENTRY, embedders.ENTRY])}
        return self._defaults.overlaid(entries), Embedding.stored_in(entries)

    def settings(self, user_id: str) -> Settings:
        with self.read(user_id) as reader:
            return self.profile(reader)[0]

    def forget(self, user_id: str) -> None:
        """Drops this process's copy of the user's memory."""
        self._working_sets.drop(user_id)
        clear_caches()

    def close(self) -> None:
        self._working_sets.clear()
        self.store.close()
