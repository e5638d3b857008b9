"""What is deleted from the embedded store leaves no trace in its files, at a cost that follows what was deleted."""

import json
import random
import re
import sqlite3
from contextlib import closing

import pytest

from kgmem.errors import StoreError
from kgmem.model import Episode
from kgmem.store import open_store, sqlite_file
from kgmem.store.codec import encode
from tests.store.records import episode, everything, put


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


def marked(number, chance):
    """A message with a mark of its own in its id, its session and its text."""
    mark = f"<{number}>"
    return episode(f"id{mark}", session_id=f"in{mark}", text=mark * chance.choice([1, 5, 20, 60, 100, 150, 200, 1500]))


def marks_in(path):
    held = b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))
    return {int(number) for number in re.findall(rb"(?:id|in|>)<(\d+)>", held)}


def test_no_copy_outlives_any_sequence_of_writes(path):
    chance, live = random.Random(0), set()
    with closing(open_store(path)) as store:
        for first in range(0, 2000, 250):
            put(store, *(marked(number, chance) for number in range(first, first + 250)))
            live |= set(range(first, first + 250))
            gone, changed = (chance.sample(sorted(live), len(live) // 3) for _ in range(2))
            with store.write("ada") as writer:
                writer.put(marked(number, chance) for number in changed)
                writer.delete(Episode, [f"id<{number}>" for number in gone])
            live -= set(gone)
            assert marks_in(path) == live
        store.delete_user("ada")
    assert marks_in(path) == set()


def test_a_write_that_was_undone_leaves_nothing(path):
    chance = random.Random(0)
    with closing(open_store(path)) as store:
        put(store, *(episode(f"m{number}") for number in range(2000)))
        store.delete_user("ada")
        with pytest.raises(KeyError), store.write("ada") as writer:
            writer.put(marked(number, chance) for number in range(2000))
            assert marks_in(path), "the write must be too large for SQLite's cache"
            raise KeyError
    assert marks_in(path) == set()


def test_a_file_of_the_first_format_loses_its_stray_copies(path):
    chance = random.Random(0)
    records = [marked(number, chance) for number in range(600)]
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("PRAGMA secure_delete = OFF")
        for statement in sqlite_file.MIGRATIONS[0]:
            old.execute(statement)
        old.execute(f"PRAGMA application_id = {sqlite_file.APPLICATION_ID}")
        old.execute("PRAGMA user_version = 1")
        old.executemany("INSERT INTO users VALUES (?, ?, 'e', 1)", [(n + 1, f"id<{n}>") for n in range(600)])
        old.executemany(
            "INSERT INTO records VALUES (?, 'episode', ?, 1, NULL, ?, 0, ?, NULL)",
            [(n + 1, each.id, each.session_id, json.dumps(encode(each))) for n, each in enumerate(records)],
        )
        old.execute("DELETE FROM records WHERE user > 300")
        old.execute("DELETE FROM users WHERE number > 300")
    assert marks_in(path) > set(range(300))
    with closing(open_store(path)) as store:
        with store.read("id<7>") as reader:
            assert reader.tail("in<7>", 5) == reader.get(Episode, ["id<7>"]) == [records[7]]
        for number in range(20):
            store.delete_user(f"id<{number}>")
    assert marks_in(path) == set(range(20, 300))


def test_a_write_ahead_log_that_another_program_turned_on_is_emptied(path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "BUSY_SECONDS", 0)
    open_store(path).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("PRAGMA journal_mode = WAL")
        with closing(open_store(path)) as store:
            put(store, marked(1, random.Random(0)))
            other.execute("BEGIN").execute("SELECT count(*) FROM users").fetchall()
            store.delete_user("ada")
            with pytest.raises(StoreError, match="traces remain"):
                store.purge()
            other.execute("COMMIT")
            store.purge()
            assert marks_in(path) == set()


def test_the_work_of_a_deletion_does_not_grow_with_the_file(path):
    def steps(others):
        put(store, *(episode(f"m{number}") for number in range(others)), user="bo")
        put(store, *(episode(f"m{number}") for number in range(20)))
        counted = []
        store._connection.set_progress_handler(lambda: counted.append(1), 1)
        store.delete_user("ada")
        store.purge()
        store._connection.set_progress_handler(None, 1)
        return len(counted)

    with closing(open_store(path)) as store:
        small = steps(10)
        assert 0 < steps(2000) <= small * 1.1


def test_the_room_of_what_was_replaced_is_used_again(path):
    with closing(open_store(path)) as store:
        sizes = []
        for version in range(6):
            records = [episode(f"m{number}", text=str(version) * number) for number in range(300)]
            put(store, *records)
            sizes.append(path.stat().st_size)
        assert sorted(everything(store), key=lambda record: len(record.text)) == records
    assert sizes[-1] <= sizes[0] * 1.1
