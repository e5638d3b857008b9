"""What a store must do. It keeps records and knows no rule of memory."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar

from kgmem.model import Claim, Entry, Episode, Fact, Record, Sizes

SHARED = ""
"""The user id under which a store keeps what all its users share: registered predicates, scorer weights."""
WHOLE_SESSION = 2**31 - 1
"""A limit for `Reader.tail` that no session reaches."""
NESTED = "The memory was called from inside one of its own writes, which was undone. Make that call before or after it."

T = TypeVar("T")
R = TypeVar("R", bound=Record)
Slotted = TypeVar("Slotted", Claim, Fact)


class Head(NamedTuple):
    """The version of a user's records."""

    epoch: str
    """Random, and new after each erasure: a copy from another epoch must be dropped, not caught up."""
    revision: int
    """Rises with every write."""


NO_HEAD = Head("", 0)


class Damaged(NamedTuple):
    """A stored record that cannot be read."""

    kind: type[Any]
    id: str
    content: str
    """What is left of it."""
    place: object
    """Where the store keeps it, since the id may be damaged too."""

    @property
    def name(self) -> str:
        return f"{self.kind.__name__.lower()} {self.id!r}"


class Reader(Protocol):
    """A view of one user's records. Lists are in no particular order unless stated."""

    @property
    def head(self) -> Head: ...

    def overlook_damage(self) -> list[Damaged]:
        """From now on a damaged record is no error. It is left out, and added to the list that this returns."""

    def get(self, kind: type[R], ids: Iterable[str]) -> list[R]:
        """Those of the records that exist."""

    def since(self, kind: type[R], revision: int = 0) -> list[R]:
        """The records last written after `revision`: all of them by default."""

    def in_slots(self, kind: type[Slotted], prefixes: Iterable[str]) -> list[Slotted]:
        """The records whose slot starts with any of the prefixes, each once."""

    def claims_from(self, episode_ids: Iterable[str]) -> list[Claim]: ...

    def entries(self, prefix: str, after: int = 0) -> list[Entry]:
        """The entries whose id starts with `prefix`, last written after the revision `after`."""

    def tail(self, session_id: str, limit: int, before: int | None = None) -> list[Episode]:
        """The session's last episodes (below the position `before`), erased ones included, in order."""


class Writer(Reader, Protocol):
    """One transaction that holds its user's lock and reads its own writes. `head` is the one it will commit."""

    def put(self, records: Iterable[Record]) -> None:
        """Inserts the records, or replaces those of the same kind and id."""

    def delete(self, kind: type[Record], ids: Iterable[str]) -> None: ...

    def discard(self, damaged: Iterable[Damaged]) -> None: ...

    def renew_epoch(self) -> None: ...


class Store(Protocol):
    """Threads and processes may share a store. Every failure is a `StoreError`."""

    def users(self) -> list[str]:
        """Sorted, without `SHARED`."""

    def sizes(self) -> Sizes:
        """Without `SHARED`, and without the markers of erased messages."""

    def heads(self, user_ids: Sequence[str]) -> list[Head]:
        """In one round trip; `NO_HEAD` for a user without records."""

    def read(self, user_id: str) -> AbstractContextManager[Reader]:
        """Each answer shows whole writes only, and all up to `head`. A later answer may show later writes."""

    def snapshot(self, user_id: str, work: Callable[[Reader], T]) -> T:
        """The result of `work` on a reader whose answers are all as of its `head`.

        If a write comes between, `work` is run again. A run that is discarded has seen every write up to its
        reader's `head`, and any part of later ones.
        """

    def write(self, user_id: str) -> AbstractContextManager[Writer]:
        """Commits on leaving, unless an exception is raised or nothing was changed. Never nested: see `NESTED`."""

    def delete_user(self, user_id: str) -> None: ...

    def purge(self) -> None:
        """Removes what deleted records left in the store's files, as far as the store can."""

    def close(self) -> None: ...
