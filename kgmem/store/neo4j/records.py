"""Reading and writing one user's records."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from neo4j import Transaction

from kgmem.errors import StoreError
from kgmem.model import Claim, Entry, Episode, Record
from kgmem.store.codec import Decoder
from kgmem.store.neo4j.connection import Rows
from kgmem.store.neo4j.interrupts import uninterrupted
from kgmem.store.neo4j.nodes import to_row
from kgmem.store.neo4j.statements import statement
from kgmem.store.protocol import NO_HEAD, Damaged, Head, R, Slotted, T

# Bounds the size of one Bolt message.
_BATCH = 2000
_LINKED = ("Episode", "Claim", "Semantic", "Entity")

Select = Callable[[str, str, list[dict[str, Any]]], Rows]
"""Runs a named statement for a label, once with each set of parameters, and returns all the rows."""


def new_epoch() -> str:
    return secrets.token_hex(8)


class RecordReader(Decoder):
    def __init__(self, select: Select, user_id: str, head: Head) -> None:
        super().__init__(user_id)
        self._rows = select
        self.head = head

    def get(self, kind: type[R], ids: Iterable[str]) -> list[R]:
        return self._select_each(kind, "get", ids)

    def since(self, kind: type[R], revision: int = 0) -> list[R]:
        return self._select(kind, "since", {"after": revision})

    def in_slots(self, kind: type[Slotted], prefixes: Iterable[str]) -> list[Slotted]:
        return list({record.id: record for record in self._select_each(kind, "in_slots", prefixes)}.values())

    def claims_from(self, episode_ids: Iterable[str]) -> list[Claim]:
        return self._select_each(Claim, "claims_from", episode_ids)

    def entries(self, prefix: str, after: int = 0) -> list[Entry]:
        return self._select(Entry, "entries_since" if after else "entries", {"prefix": prefix, "after": after})

    def tail(self, session_id: str, limit: int, before: int | None = None) -> list[Episode]:
        before = 2**62 if before is None else before
        return self._select(Episode, "tail", {"session_id": session_id, "limit": limit, "before": before})[::-1]

    def _select_each(self, kind: type[R], name: str, keys: Iterable[str]) -> list[R]:
        return self._select(kind, name, *({"keys": batch} for batch in _batches(dict.fromkeys(keys))))

    def _select(self, kind: type[R], name: str, *calls: dict[str, Any]) -> list[R]:
        # Without a head, anything found would be half erased or come from a later write.
        if self.head == NO_HEAD or not calls:
            return []
        rows = self._rows(name, kind.__name__, [{"user_id": self._user_id, **call} for call in calls])
        return self._decoded(kind, ((key, key, text, data) for key, text, data in rows))


class RecordWriter(RecordReader):
    """Buffers puts until a read or the commit, and creates edges last, when all nodes exist."""

    def __init__(self, transaction: Transaction, user_id: str, head: Head) -> None:
        super().__init__(self._select_own_writes, user_id, head)
        self._transaction = transaction
        self._changed = False
        self._renewed = False
        self._unsent: defaultdict[str, dict[str, Record]] = defaultdict(dict)
        self._unlinked: defaultdict[str, set[str]] = defaultdict(set)

    def put(self, records: Iterable[Record]) -> None:
        for record in list(records):
            label = type(record).__name__
            self._unsent[label][record.id] = record
            self._unlinked[label].add(record.id)
            self._changed = True

    def delete(self, kind: type[Record], ids: Iterable[str]) -> None:
        label = kind.__name__
        for batch in _batches(dict.fromkeys(ids)):
            for key in batch:
                self._unsent[label].pop(key, None)
            for [neighbours] in self._run("delete", label, keys=batch):
                self._changed = True
                for labels, key in neighbours:
                    for neighbour in labels:
                        self._unlinked[neighbour].add(key)

    def discard(self, damaged: Iterable[Damaged]) -> None:
        for each in damaged:
            self.delete(each.kind, [each.id])

    def renew_epoch(self) -> None:
        self.head = self.head._replace(epoch=new_epoch())
        self._changed = self._renewed = True

    def commit(self) -> None:
        """Does nothing if nothing was changed."""
        if not self._changed:
            return
        self._send()
        self._link()
        if self._renewed:
            self._run("set_epoch", epoch=self.head.epoch)
        uninterrupted(self._transaction.commit)

    def _select_own_writes(self, name: str, label: str, calls: list[dict[str, Any]]) -> Rows:
        if self._unsent.get(label):
            self._send()
        return [row for call in calls for row in self._run(name, label, **call)]

    def _send(self) -> None:
        for batch in _batches(record for records in self._unsent.values() for record in records.values()):
            rows = defaultdict(list)
            for record in batch:
                rows[type(record).__name__].append(to_row(record, self._user_id, self.head.revision))
            if self._run("put", rows=rows) != [[len(batch)]]:
                raise StoreError(
                    f"A node that kgmem did not write has the user_id {self._user_id!r}, and the label and id of one "
                    "of these records. Nothing was written. Use other ids, or give kgmem a database of its own."
                )
        self._unsent.clear()

    def _link(self) -> None:
        unlinked = self._unlinked
        for batch in _batches(unlinked["Fact"]):
            for entities, episodes in self._run("link_facts", keys=batch):
                unlinked["Entity"].update(entities)
                unlinked["Episode"].update(episodes)
        for pairs in _batches((label, key) for label in _LINKED for key in unlinked[label]):
            keys = defaultdict(list)
            for label, key in pairs:
                keys[label].append(key)
            self._run("link", keys=keys)

    def _run(self, name: str, label: str = "", **parameters: Any) -> Rows:
        return self._transaction.run(statement(name, label), parameters, user_id=self._user_id).values()


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    listed = list(items)
    return (listed[start : start + _BATCH] for start in range(0, len(listed), _BATCH))
