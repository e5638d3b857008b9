"""The embedded store's file: who may read it, and what is refused."""

import os
import sqlite3
from contextlib import closing

import pytest

from kgmem import InputError, Memory, StoreError


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)


def newer(path):
    Memory(path).close()
    sql(path, "PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda path: path.write_text("Dear diary, " * 50), "not a kgmem store"),
        (lambda path: path.write_text("x"), "not a kgmem store"),
        (lambda path: sql(path, "CREATE TABLE invoices (id)"), "not a kgmem store"),
        (newer, "Upgrade kgmem"),
    ],
)
def test_a_file_that_this_release_cannot_use_is_left_untouched(tmp_path, make, says):
    path = tmp_path / "some.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=says):
        Memory(path)
    assert path.read_bytes() == before


def test_a_folder_or_a_strange_url_is_no_store(tmp_path):
    with pytest.raises(StoreError, match="a file that you may read and write"):
        Memory(tmp_path)
    with pytest.raises(InputError, match="neo4j://") as raised:
        Memory("postgres://ada:hunter2@localhost/db")
    assert "hunter2" not in str(raised.value)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_stores_and_exports_are_private_to_their_owner(tmp_path):
    with Memory() as memory:
        memory.export(tmp_path / "export.jsonl")
    made = (tmp_path / "data", tmp_path / "data" / "memory.db", tmp_path / "export.jsonl")
    assert [path.stat().st_mode & 0o077 for path in made] == [0, 0, 0]


def test_a_closed_memory_says_so(memory):
    memory.close()
    with pytest.raises(StoreError, match="closed"):
        memory.facts(user_id="ada")
