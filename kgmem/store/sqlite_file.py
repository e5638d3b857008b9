"""The embedded store's file: opening it safely, its format, and its errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgmem.errors import StoreError
from kgmem.store.sqlite_cells import indexed, packed

APPLICATION_ID = 0x4B474D4D  # "KGMM"
BUSY_SECONDS = 120

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE users (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
        " epoch TEXT NOT NULL, revision INTEGER NOT NULL)",
        # `slot` and `source` repeat the fields of `body` that records are looked up by.
        "CREATE TABLE records (user INTEGER NOT NULL, kind TEXT NOT NULL, id TEXT NOT NULL,"
        " revision INTEGER NOT NULL, slot TEXT, source TEXT, position INTEGER, body TEXT NOT NULL, data BLOB)",
        "CREATE UNIQUE INDEX by_id ON records (user, kind, id)",
        "CREATE INDEX by_revision ON records (user, kind, revision)",
        "CREATE INDEX by_slot ON records (user, kind, slot) WHERE slot IS NOT NULL",
        "CREATE INDEX by_source ON records (user, kind, source, position) WHERE source IS NOT NULL",
    ),
    (
        # Records move to cells (see sqlite_cells.py). `records` keeps only what they are looked up by, as digests.
        "CREATE TABLE cells (cell INTEGER PRIMARY KEY, content BLOB NOT NULL)",
        "CREATE TABLE vacant (size INTEGER, cell INTEGER, PRIMARY KEY (size, cell)) WITHOUT ROWID",
        "ALTER TABLE records RENAME TO first_records",
        "CREATE TABLE records (cell INTEGER PRIMARY KEY, user INTEGER NOT NULL, kind TEXT NOT NULL,"
        " key TEXT NOT NULL, revision INTEGER NOT NULL, slot TEXT, source TEXT, position INTEGER)",
        "INSERT INTO cells SELECT rowid, packed(CAST(id AS BLOB), CAST(body AS BLOB), CAST(data AS BLOB))"
        " FROM first_records ORDER BY rowid",
        "INSERT INTO records SELECT rowid, user, kind, indexed_as(kind, id), revision, slot,"
        " indexed_as(kind, source), position FROM first_records",
        "DROP TABLE first_records",
        "CREATE UNIQUE INDEX by_key ON records (user, kind, key)",
        "CREATE INDEX by_revision ON records (user, kind, revision)",
        "CREATE INDEX by_slot ON records (user, kind, slot) WHERE slot IS NOT NULL",
        "CREATE INDEX by_source ON records (user, kind, source, position) WHERE source IS NOT NULL",
        "CREATE TRIGGER vacate AFTER DELETE ON records BEGIN"
        " UPDATE cells SET content = zeroblob(length(content)) WHERE cell = old.cell;"
        " INSERT INTO vacant SELECT length(content), cell FROM cells WHERE cell = old.cell; END",
    ),
)
"""Append only. A file's format version is the number of these that have been applied to it."""

_FIXES = {
    sqlite3.SQLITE_NOTADB: "It is not a kgmem store. Check the path, or choose one that does not exist yet.",
    sqlite3.SQLITE_CORRUPT: "The file is damaged. Restore it from a backup.",
    sqlite3.SQLITE_FULL: "Nothing was written. Free some disk space and try again.",
    sqlite3.SQLITE_IOERR: "Nothing was written. Check the disk and its free space, then try again.",
    sqlite3.SQLITE_BUSY: f"Another process has held it for {BUSY_SECONDS} s. Try again when that has finished.",
}


@contextmanager
def explained(path: Path | None) -> Iterator[None]:
    """Turns SQLite's and the file system's errors into ones that name the store and the fix."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        fix = _FIXES.get(code, "Check that it is a file that you may read and write.")
        raise StoreError(f"Cannot use the store {path or ':memory:'}: {error}. {fix}") from error


def connect(path: Path | None) -> sqlite3.Connection:
    if path is not None and not path.exists():
        _create_private(path)
    connection = sqlite3.connect(path or ":memory:", BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        # The rollback journal, since WAL can lose commits between two writers before SQLite 3.51.3,
        # and keeps erased text while any reader is open.
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("BEGIN")
        version = _version(connection, path)
        connection.execute("COMMIT")
        if version < len(MIGRATIONS):
            _migrate(connection, path)
        if connection.execute("PRAGMA auto_vacuum").fetchall() == [(0,)]:
            # The file must keep no free pages: what a write puts in one stays there if the write is undone.
            connection.execute("PRAGMA auto_vacuum = FULL")
            connection.execute("VACUUM")
    except BaseException:
        connection.close()
        raise
    return connection


def _create_private(path: Path) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives a journal the permissions of its database.
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:
        if not path.is_file():
            raise StoreError(
                f"Cannot create the store {path}: {error.strerror}. Choose a folder that you may write to."
            ) from error


def _version(connection: sqlite3.Connection, path: Path | None) -> int:
    [(application,)] = connection.execute("PRAGMA application_id")
    [(version,)] = connection.execute("PRAGMA user_version")
    if application != APPLICATION_ID:
        [(tables,)] = connection.execute("SELECT count(*) FROM sqlite_master")
        # SQLite takes a file of one byte for an empty database.
        if tables or application or version or (path is not None and path.stat().st_size == 1):
            raise StoreError(f"{path} is not a kgmem store. Check the path, or choose one that does not exist yet.")
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{path} has format {version}, from a newer kgmem; this one reads up to {len(MIGRATIONS)}. "
            "Upgrade kgmem. The file was left untouched."
        )
    return int(version)


def _migrate(connection: sqlite3.Connection, path: Path | None) -> None:
    connection.create_function("packed", 3, packed)
    connection.create_function("indexed_as", 2, indexed)
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have migrated it while this one waited for the lock.
    for migration in MIGRATIONS[_version(connection, path) :]:
        for statement in migration:
            connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    connection.execute("COMMIT")
