"""The embedded store: every user's records in one SQLite file."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kgmem.errors import StoreError
from kgmem.model import Claim, Entry, Episode, Fact, Record, Vector
from kgmem.store.codec import decode, encode
from kgmem.store.protocol import NO_HEAD, SHARED, Head, R, Reader, Slotted, Writer
from kgmem.store.sqlite_file import connect, explained

_LAST_CHARACTER = "\U0010ffff"


class SqliteStore:
    """Threads take turns on one connection, and processes on the file's lock. `path=None` keeps it in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.RLock()
        with explained(path):
            self._connection: sqlite3.Connection | None = connect(path)

    def users(self) -> list[str]:
        with self._connected() as connection:
            return sorted(user for (user,) in connection.execute("SELECT id FROM users") if user != SHARED)

    def heads(self, user_ids: Sequence[str]) -> list[Head]:
        query = f"SELECT id, epoch, revision FROM users WHERE id IN ({','.join('?' * len(user_ids))})"
        with self._connected() as connection:
            found = {user: Head(*head) for user, *head in connection.execute(query, user_ids)}
        return [found.get(user, NO_HEAD) for user in user_ids]

    @contextmanager
    def read(self, user_id: str) -> Iterator[Reader]:
        with self._transaction("BEGIN") as connection:
            yield _Records(connection, *_user(connection, user_id))

    @contextmanager
    def write(self, user_id: str) -> Iterator[Writer]:
        with self._transaction("BEGIN IMMEDIATE") as connection:
            number, head = _user(connection, user_id)
            if head == NO_HEAD:
                [(number,)] = connection.execute("SELECT coalesce(max(number), 0) + 1 FROM users")
            records = _Records(connection, number, Head(head.epoch or secrets.token_hex(8), head.revision + 1))
            yield records
            if records.changed:
                connection.execute("REPLACE INTO users VALUES (?, ?, ?, ?)", (number, user_id, *records.head))
                connection.execute("COMMIT")

    def delete_user(self, user_id: str) -> None:
        with self._transaction("BEGIN IMMEDIATE") as connection:
            number, _ = _user(connection, user_id)
            connection.execute("DELETE FROM records WHERE user = ?", (number,))
            connection.execute("DELETE FROM users WHERE number = ?", (number,))
            connection.execute("COMMIT")

    def purge(self) -> None:
        # `secure_delete` zeroes what is deleted, but not the copies that page splits left in unused space.
        with self._lock:
            try:
                self._open().execute("VACUUM")
            except sqlite3.Error as error:
                raise StoreError(
                    f"The records are deleted, but {self._path} could not be compacted ({error}), so traces may "
                    "remain in it. Make sure that the disk has room for a second copy, and erase again."
                ) from error

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            raise StoreError("This memory is closed. Open a new Memory.")
        return self._connection

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock, explained(self._path):
            yield self._open()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        """Rolls back whatever the caller has not committed."""
        with self._connected() as connection:
            connection.execute(begin)
            try:
                yield connection
            finally:
                connection.rollback()


def _user(connection: sqlite3.Connection, user_id: str) -> tuple[int, Head]:
    row = connection.execute("SELECT number, epoch, revision FROM users WHERE id = ?", (user_id,)).fetchone()
    return (row[0], Head(*row[1:])) if row else (0, NO_HEAD)


class _Records:
    """One user's records within a transaction."""

    def __init__(self, connection: sqlite3.Connection, user: int, head: Head) -> None:
        self._connection = connection
        self._user = user
        self.head = head
        self.changed = False

    def get(self, kind: type[R], ids: Iterable[str]) -> list[R]:
        return self._select(kind, "by_id", "id = ?", [(key,) for key in dict.fromkeys(ids)])

    def since(self, kind: type[R], revision: int = 0) -> list[R]:
        return self._select(kind, "by_revision", "revision > ?", [(revision,)])

    def in_slots(self, kind: type[Slotted], prefixes: Iterable[str]) -> list[Slotted]:
        ranges = [(prefix, prefix + _LAST_CHARACTER) for prefix in dict.fromkeys(prefixes)]
        found = self._select(kind, "by_slot", "slot >= ? AND slot < ?", ranges)
        return list({record.id: record for record in found}.values())

    def claims_from(self, episode_ids: Iterable[str]) -> list[Claim]:
        return self._select(Claim, "by_source", "source = ?", [(key,) for key in dict.fromkeys(episode_ids)])

    def entries(self, prefix: str, after: int = 0) -> list[Entry]:
        index = "by_revision" if after else "by_id"
        bounds = (prefix, prefix + _LAST_CHARACTER, after)
        return self._select(Entry, index, "id >= ? AND id < ? AND revision > ?", [bounds])

    def tail(self, session_id: str, limit: int, before: int | None = None) -> list[Episode]:
        condition = "source = ? AND position < ? ORDER BY position DESC LIMIT ?"
        bounds = (session_id, 2**62 if before is None else before, limit)
        return self._select(Episode, "by_source", condition, [bounds])[::-1]

    def put(self, records: Iterable[Record]) -> None:
        rows = [(self._user, self.head.revision, *_columns(record)) for record in records]
        self._connection.executemany(
            "REPLACE INTO records (user, revision, kind, id, slot, source, position, body, data)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            rows,
        )
        self.changed |= bool(rows)

    def delete(self, kind: type[Record], ids: Iterable[str]) -> None:
        rows = [(self._user, _name(kind), key) for key in ids]
        deleted = self._connection.executemany("DELETE FROM records WHERE user = ? AND kind = ? AND id = ?", rows)
        self.changed |= deleted.rowcount > 0

    def renew_epoch(self) -> None:
        self.head = self.head._replace(epoch=secrets.token_hex(8))
        self.changed = True

    def _select(self, kind: type[R], index: str, condition: str, arguments: list[tuple[Any, ...]]) -> list[R]:
        query = f"SELECT id, body, data FROM records INDEXED BY {index} WHERE user = ? AND kind = ? AND {condition}"
        return [
            _record(kind, *row)
            for values in arguments
            for row in self._connection.execute(query, (self._user, _name(kind), *values))
        ]


def _name(kind: type) -> str:
    return kind.__name__.lower()


def _columns(record: Record) -> tuple[Any, ...]:
    if isinstance(record, Vector):
        return "vector", record.id, None, None, None, str(record.rows), record.data
    slot = record.slot if isinstance(record, Claim | Fact) else None
    source: tuple[str | None, int | None] = (None, None)
    if isinstance(record, Episode):
        source = (record.session_id, record.position)
    elif isinstance(record, Claim):
        source = (record.episode_id, None)
    # Unescaped, so that a search of the file's bytes is a fair check of erasure.
    body = json.dumps(encode(record), ensure_ascii=False, separators=(",", ":"))
    return _name(type(record)), record.id, slot, *source, body, None


def _record(kind: type[R], key: str, body: str, data: bytes | None) -> R:
    record: Any = decode(kind, json.loads(body)) if data is None else Vector(id=key, rows=int(body), data=data)
    return record  # type: ignore[no-any-return]
