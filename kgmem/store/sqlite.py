"""The embedded store: every user's records in one SQLite file."""

import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kgmem import forks
from kgmem.errors import StoreError
from kgmem.model import Claim, Entry, Episode, Fact, Record, Sizes
from kgmem.store.codec import Decoder, serialised
from kgmem.store.protocol import NESTED, NO_HEAD, SHARED, Damaged, Head, R, Reader, Slotted, T, Writer
from kgmem.store.sqlite_cells import fill_cells, indexed, packed, unpacked
from kgmem.store.sqlite_file import connect, explained

_LAST_CHARACTER = "\U0010ffff"
_DELETE = "DELETE FROM records WHERE user = ? AND kind = ? AND key = ?"
# Searching the bytes is far quicker than parsing them. A message's own quotes are escaped, so its text cannot match.
_SIZES = """
SELECT (SELECT count(*) FROM users WHERE id != ?),
    count(*) FILTER (WHERE NOT instr(content, ?)),
    (SELECT count(*) FROM records WHERE user IN (SELECT number FROM users) AND kind = 'fact'),
    count(*) FILTER (WHERE instr(content, ?))
FROM records INDEXED BY by_revision CROSS JOIN cells USING (cell)
WHERE user IN (SELECT number FROM users) AND kind = 'episode'
"""


class SqliteStore:
    """Threads take turns on one connection, and processes on the file's lock. `path=None` keeps it in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path = path and path.absolute()
        self._lock = forks.lock()
        self._closed = False
        self._cursor: sqlite3.Cursor | None = None
        """That of the latest transaction."""
        with self._lock, explained(path):
            self._connection: sqlite3.Connection | None = connect(path)
            forks.before(self, SqliteStore._before_fork)

    def users(self) -> list[str]:
        with self._connected() as connection:
            return sorted(user for (user,) in connection.execute("SELECT id FROM users").fetchall() if user != SHARED)

    def sizes(self) -> Sizes:
        with self._connected() as connection:
            return Sizes(*connection.execute(_SIZES, (SHARED, b'"erased":true', b'"pending":true')).fetchall()[0])

    def heads(self, user_ids: Sequence[str]) -> list[Head]:
        query = f"SELECT id, epoch, revision FROM users WHERE id IN ({','.join('?' * len(user_ids))})"
        with self._connected() as connection:
            found = {user: Head(*head) for user, *head in connection.execute(query, user_ids).fetchall()}
        return [found.get(user, NO_HEAD) for user in user_ids]

    @contextmanager
    def read(self, user_id: str) -> Iterator[Reader]:
        with self._transaction("BEGIN") as cursor:
            yield _Records(cursor, user_id, *_user(cursor, user_id))

    def snapshot(self, user_id: str, work: Callable[[Reader], T]) -> T:
        with self.read(user_id) as reader:
            return work(reader)

    @contextmanager
    def write(self, user_id: str) -> Iterator[Writer]:
        with self._transaction("BEGIN IMMEDIATE") as cursor:
            number, head = _user(cursor, user_id)
            if head == NO_HEAD:
                [(number,)] = cursor.execute("SELECT coalesce(max(number), 0) + 1 FROM users")
            records = _Records(cursor, user_id, number, Head(head.epoch or secrets.token_hex(8), head.revision + 1))
            yield records
            if records.changed:
                cursor.execute("REPLACE INTO users VALUES (?, ?, ?, ?)", (number, user_id, *records.head))
                cursor.execute("COMMIT")

    def delete_user(self, user_id: str) -> None:
        with self._transaction("BEGIN IMMEDIATE") as cursor:
            number, head = _user(cursor, user_id)
            if head != NO_HEAD:
                cursor.execute("DELETE FROM records WHERE user = ?", (number,))
                # Emptying the table zeroes all its pages, and so any stray copy of the id.
                others = cursor.execute("SELECT * FROM users WHERE number != ?", (number,)).fetchall()
                cursor.execute("DELETE FROM users")
                cursor.executemany("INSERT INTO users VALUES (?, ?, ?, ?)", others)
                cursor.execute("COMMIT")

    def purge(self) -> None:
        """Deleting leaves nothing behind, unless another program has given the file a write-ahead log."""
        with self._connected() as connection:
            [(busy, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if busy:
            raise StoreError(
                f"The records are deleted, but another process is reading {self._path}, so traces remain in its "
                "write-ahead log. Erase again when that has finished."
            )

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._disconnect()

    def _before_fork(self) -> None:
        # SQLite notes its file locks in the process's memory, and a child would take the parent's for its own.
        if self._path and self._connection and not self._connection.in_transaction:
            self._disconnect()

    def _disconnect(self) -> None:
        connection, self._connection, self._cursor = self._connection, None, None
        if connection:
            connection.close()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock, explained(self._path):
            if self._closed:
                raise StoreError("This memory is closed. Open a new Memory.")
            self._connection = self._connection or connect(self._path)
            yield self._connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Cursor]:
        """Rolls back whatever the caller has not committed."""
        with self._connected() as connection:
            # An interrupt at the edge of a `with` skips its exit for as long as the exception is kept.
            if self._cursor:
                self._cursor.close()
                connection.rollback()
            cursor = self._cursor = connection.cursor()
            try:
                yield cursor.execute(begin)
            except sqlite3.ProgrammingError:
                if self._cursor is cursor:
                    raise
                raise StoreError(NESTED) from None
            finally:
                if self._cursor is cursor:
                    try:
                        connection.rollback()
                    finally:
                        cursor.close()


def _user(cursor: sqlite3.Cursor, user_id: str) -> tuple[int, Head]:
    row = cursor.execute("SELECT number, epoch, revision FROM users WHERE id = ?", (user_id,)).fetchone()
    return (row[0], Head(*row[1:])) if row else (0, NO_HEAD)


class _Records(Decoder):
    """One user's records within a transaction."""

    def __init__(self, cursor: sqlite3.Cursor, user_id: str, user: int, head: Head) -> None:
        super().__init__(user_id)
        self._cursor = cursor
        self._user = user
        self.head = head
        self.changed = False

    def get(self, kind: type[R], ids: Iterable[str]) -> list[R]:
        return self._select(kind, "by_key", "key = ?", [(indexed(_name(kind), key),) for key in dict.fromkeys(ids)])

    def since(self, kind: type[R], revision: int = 0) -> list[R]:
        return self._select(kind, "by_revision", "revision > ?", [(revision,)])

    def in_slots(self, kind: type[Slotted], prefixes: Iterable[str]) -> list[Slotted]:
        ranges = [(prefix, prefix + _LAST_CHARACTER) for prefix in dict.fromkeys(prefixes)]
        found = self._select(kind, "by_slot", "slot >= ? AND slot < ?", ranges)
        return list({record.id: record for record in found}.values())

    def claims_from(self, episode_ids: Iterable[str]) -> list[Claim]:
        sources = [(indexed("claim", key),) for key in dict.fromkeys(episode_ids)]
        return self._select(Claim, "by_source", "source = ?", sources)

    def entries(self, prefix: str, after: int = 0) -> list[Entry]:
        index = "by_revision" if after else "by_key"
        bounds = (prefix, prefix + _LAST_CHARACTER, after)
        return self._select(Entry, index, "key >= ? AND key < ? AND revision > ?", [bounds])

    def tail(self, session_id: str, limit: int, before: int | None = None) -> list[Episode]:
        condition = "source = ? AND position < ? ORDER BY position DESC LIMIT ?"
        bounds = (indexed("episode", session_id), 2**62 if before is None else before, limit)
        return self._select(Episode, "by_source", condition, [bounds])[::-1]

    def put(self, records: Iterable[Record]) -> None:
        latest = {(type(record), record.id): record for record in records}.values()
        rows = [(self._user, *_columns(record)) for record in latest]
        self._cursor.executemany(_DELETE, [row[:3] for row in rows])
        cells = fill_cells(self._cursor, [_content(record) for record in latest])
        self._cursor.executemany(
            "INSERT INTO records (cell, revision, user, kind, key, slot, source, position)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [(cell, self.head.revision, *row) for cell, row in zip(cells, rows, strict=True)],
        )
        self.changed |= bool(rows)

    def delete(self, kind: type[Record], ids: Iterable[str]) -> None:
        rows = [(self._user, _name(kind), indexed(_name(kind), key)) for key in ids]
        self.changed |= self._cursor.executemany(_DELETE, rows).rowcount > 0

    def discard(self, damaged: Iterable[Damaged]) -> None:
        cells = [(each.place,) for each in damaged]
        self.changed |= self._cursor.executemany("DELETE FROM records WHERE cell = ?", cells).rowcount > 0

    def renew_epoch(self) -> None:
        self.head = self.head._replace(epoch=secrets.token_hex(8))
        self.changed = True

    def _select(self, kind: type[R], index: str, condition: str, arguments: list[tuple[Any, ...]]) -> list[R]:
        query = (
            f"SELECT cell, CAST(content AS BLOB) FROM records INDEXED BY {index} CROSS JOIN cells USING (cell)"
            f" WHERE user = ? AND kind = ? AND {condition}"
        )
        rows = (row for values in arguments for row in self._cursor.execute(query, (self._user, _name(kind), *values)))
        return self._decoded(kind, ((cell, *unpacked(content)) for cell, content in rows))


def _name(kind: type) -> str:
    return kind.__name__.lower()


def _content(record: Record) -> bytes:
    text, data = serialised(record)
    return packed(record.id.encode(), text.encode(), data)


def _columns(record: Record) -> tuple[Any, ...]:
    """The kind, key, slot, source and position by which a record is looked up."""
    kind, slot = _name(type(record)), record.slot if isinstance(record, Claim | Fact) else None
    source, position = None, None
    if isinstance(record, Episode):
        source, position = record.session_id, record.position
    elif isinstance(record, Claim):
        source = record.episode_id
    return kind, indexed(kind, record.id), slot, indexed(kind, source), position
