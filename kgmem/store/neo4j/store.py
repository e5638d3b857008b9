"""The `Store` protocol on Neo4j."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from neo4j import Transaction

from kgmem.errors import StoreError
from kgmem.model import Sizes
from kgmem.store.neo4j.address import read_address
from kgmem.store.neo4j.connection import TRANSACTION_SECONDS, Connection, ReadOnlyError, Rows
from kgmem.store.neo4j.interrupts import uninterrupted
from kgmem.store.neo4j.records import RecordReader, RecordWriter, new_epoch
from kgmem.store.neo4j.statements import statement
from kgmem.store.protocol import NO_HEAD, SHARED, Head, Reader, T, Writer

# An entity goes with its last fact, and by then has no other edges, however many it had.
_ERASURE_ORDER = ("Semantic", "Claim", "Episode", "Fact", "Vector", "Entry")
_ERASURE_BATCH = 5000
_TRIES_UNLOCKED = 5


class Neo4jStore:
    """Each user has a `MemoryHead` node. A write holds its lock, and raises its revision.

    Neo4j isolates no further than read-committed, so a read looks at the head before and after, and is repeated if
    that has moved. A commit does not appear all at once, but each statement's bookmark makes the next one wait for
    any commit of which it may have seen a part.
    """

    def __init__(self, url: str, *, auth: tuple[str, str] | None = None) -> None:
        self.connection = Connection(read_address(url, auth))

    def users(self) -> list[str]:
        return sorted(user for [user] in self.connection.read(statement("users")) if user != SHARED)

    def sizes(self) -> Sizes:
        return Sizes(*self.connection.read(statement("sizes"), shared=SHARED)[0])

    def heads(self, user_ids: Sequence[str]) -> list[Head]:
        rows = self.connection.read(statement("heads"), user_ids=list(user_ids))
        found = {user: Head(*head) for user, *head in rows}
        return [found.get(user, NO_HEAD) for user in user_ids]

    @contextmanager
    def read(self, user_id: str) -> Iterator[Reader]:
        [latest] = self.heads([user_id])

        def select(name: str, label: str, calls: list[dict[str, Any]]) -> Rows:
            nonlocal latest
            latest, rows = self._undisturbed(
                user_id, latest, lambda head: (head, [] if head == NO_HEAD else self._select(name, label, calls))
            )
            return rows

        yield RecordReader(select, user_id, latest)

    def snapshot(self, user_id: str, work: Callable[[Reader], T]) -> T:
        [first] = self.heads([user_id])
        return self._undisturbed(user_id, first, lambda head: work(RecordReader(self._select, user_id, head)))

    @contextmanager
    def write(self, user_id: str) -> Iterator[Writer]:
        while True:
            with self._locked("lock_and_advance", user_id, epoch=new_epoch()) as (transaction, head):
                # No revision means that the head was deleted while this waited for its lock.
                if head.get("revision") is not None and not head["erasing"]:
                    records = RecordWriter(transaction, user_id, Head(head["epoch"], head["revision"]))
                    yield records
                    records.commit()
                    return
            self._finish_erasing(user_id)

    def delete_user(self, user_id: str) -> None:
        # One small commit hides the user from every reader. The records then go in batches that fit any heap.
        with self._locked("begin_erasing", user_id) as (transaction, _):
            uninterrupted(transaction.commit)
        self._finish_erasing(user_id)

    def purge(self) -> None:
        """Finishes deletions that were interrupted. A client cannot compact the server's files or logs."""
        for [user_id] in self.connection.write(statement("half_erased")):
            self._finish_erasing(user_id)

    def close(self) -> None:
        self.connection.close()

    def _select(self, name: str, label: str, calls: list[dict[str, Any]]) -> Rows:
        return [row for call in calls for row in self.connection.read(statement(name, label), **call)]

    def _undisturbed(self, user_id: str, head: Head, work: Callable[[Head], T]) -> T:
        """The result of the first run of `work` during which the user's head stays as it was."""
        deadline = time.monotonic() + TRANSACTION_SECONDS
        for tried in count(1):
            try:
                result = work(head)
            except Exception:
                # Half of a write can look like anything.
                if (later := self.heads([user_id])[0]) == head:
                    raise
            else:
                if head == NO_HEAD or (later := self.heads([user_id])[0]) == head:
                    return result
            head = later
            if tried == _TRIES_UNLOCKED:
                # A long read may never fit between a busy user's writes, so hold them off if this account may.
                with suppress(ReadOnlyError), self._locked("lock", user_id):
                    return self._undisturbed(user_id, self.heads([user_id])[0], work)
            if time.monotonic() > deadline:
                break
        raise StoreError(
            f"The memory of {user_id!r} changed during every try to read it. Try again, or use an account that may "
            "write, which can hold the writers off."
        )

    def _finish_erasing(self, user_id: str) -> None:
        while True:
            with self._locked("lock", user_id) as (transaction, head):
                if not head.get("erasing"):
                    return
                room = _ERASURE_BATCH
                for label in _ERASURE_ORDER:
                    some = transaction.run(statement("erase_some", label), user_id=user_id, limit=room)
                    [[erased, entities]] = some.values()
                    if entities:
                        transaction.run(statement("link"), user_id=user_id, keys={"Entity": [*{*entities}]}).consume()
                    room -= erased
                    if not room:
                        break
                else:
                    transaction.run(statement("erase_head"), user_id=user_id).consume()
                uninterrupted(transaction.commit)

    @contextmanager
    def _locked(self, name: str, user_id: str, **parameters: Any) -> Iterator[tuple[Transaction, dict[str, Any]]]:
        """A transaction that holds the user's lock, and the head's properties (none if there is no head)."""
        with self.connection.transaction(statement(name), {"user_id": user_id, **parameters}) as (transaction, rows):
            yield transaction, rows[0] if rows else {}
