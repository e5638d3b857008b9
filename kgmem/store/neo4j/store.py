"""The `Store` protocol on Neo4j."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from neo4j import Transaction

from kgmem.errors import StoreError
from kgmem.store.neo4j.address import read_address
from kgmem.store.neo4j.connection import Connection
from kgmem.store.neo4j.records import Records, new_epoch
from kgmem.store.neo4j.statements import statement
from kgmem.store.protocol import NO_HEAD, SHARED, Head, Reader, Writer

# Entities go last: by then they have no edges, however many they had.
_ERASURE_ORDER = ("Semantic", "Fact", "Claim", "Episode", "Vector", "Entry", "Entity")
_ERASURE_BATCH = 5000


class Neo4jStore:
    """Each user has a `MemoryHead` node, and every transaction on that user's records holds its lock.

    Readers take the lock too: Neo4j isolates no further than read-committed, and Cypher has no shared lock.
    """

    def __init__(self, url: str, *, auth: tuple[str, str] | None = None) -> None:
        self.connection = Connection(read_address(url, auth))
        self._holders: set[tuple[int, str]] = set()

    def users(self) -> list[str]:
        return sorted(user for [user] in self.connection.run("users") if user != SHARED)

    def heads(self, user_ids: Sequence[str]) -> list[Head]:
        found = {user: Head(*head) for user, *head in self.connection.run("heads", user_ids=list(user_ids))}
        return [found.get(user, NO_HEAD) for user in user_ids]

    @contextmanager
    def read(self, user_id: str) -> Iterator[Reader]:
        with self._locked("lock", user_id) as (transaction, head):
            live = head.get("revision") is not None and not head["erasing"]
            yield Records(transaction, user_id, Head(head["epoch"], head["revision"]) if live else NO_HEAD)

    @contextmanager
    def write(self, user_id: str) -> Iterator[Writer]:
        while True:
            with self._locked("lock_and_advance", user_id, epoch=new_epoch()) as (transaction, head):
                # No revision means that the head was deleted while this waited for its lock.
                if head.get("revision") is not None and not head["erasing"]:
                    records = Records(transaction, user_id, Head(head["epoch"], head["revision"]))
                    yield records
                    records.commit()
                    return
            self._finish_erasing(user_id)

    def delete_user(self, user_id: str) -> None:
        # One small commit hides the user from every reader. The records then go in batches that fit any heap.
        with self._locked("begin_erasing", user_id) as (transaction, _):
            transaction.commit()
        self._finish_erasing(user_id)

    def purge(self) -> None:
        """Finishes deletions that were interrupted. A client cannot compact the server's files or logs."""
        for [user_id] in self.connection.run("half_erased"):
            self._finish_erasing(user_id)

    def close(self) -> None:
        self.connection.close()

    def _finish_erasing(self, user_id: str) -> None:
        while True:
            with self._locked("lock", user_id) as (transaction, head):
                if not head.get("erasing"):
                    return
                room = _ERASURE_BATCH
                for label in _ERASURE_ORDER:
                    erased = transaction.run(statement("erase_some", label), user_id=user_id, limit=room)
                    room -= erased.value()[0]
                    if not room:
                        break
                else:
                    transaction.run(statement("erase_head"), user_id=user_id).consume()
                transaction.commit()

    @contextmanager
    def _locked(self, name: str, user_id: str, **parameters: Any) -> Iterator[tuple[Transaction, dict[str, Any]]]:
        """A transaction that holds the user's lock, and the head's properties (none if there is no head)."""
        holder = (threading.get_ident(), user_id)
        if holder in self._holders:
            raise StoreError("This thread already has a transaction on that user, and would wait for itself.")
        self._holders.add(holder)
        parameters["user_id"] = user_id
        try:
            with self.connection.transaction(statement(name), parameters) as (transaction, rows):
                yield transaction, rows[0] if rows else {}
        finally:
            self._holders.discard(holder)
