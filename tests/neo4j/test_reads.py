"""Reads take no lock, need no right to write, and still see whole writes only."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from neo4j import READ_ACCESS, Driver

from kgmem import StoreError
from kgmem.model import Episode
from kgmem.store.neo4j import Neo4jStore, connection
from kgmem.store.neo4j import store as store_module
from tests.safety.victim import batch, opened, whole_batches
from tests.store.records import episode, everything, put


@pytest.fixture
def read_only(monkeypatch):
    """Makes the server refuse this thread's writes. Community has no accounts with fewer rights."""
    real, thread = connection.Connection._session, threading.current_thread()

    def session(self, access_mode):
        return real(self, READ_ACCESS if threading.current_thread() is thread else access_mode)

    monkeypatch.setattr(connection.Connection, "_session", session)


def elsewhere(work, *arguments, **options):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, *arguments, **options).result()


def test_every_read_works_without_the_right_to_write(store, neo4j_url, read_only, tmp_path):
    with opened(neo4j_url) as memory:
        elsewhere(memory.add, batch(0) + batch(1), user_id="ada")
        assert (memory.users(), whole_batches(memory)) == (["ada"], {0, 1})
        assert "Porto" in memory.context("Where do I live?", user_id="ada").text
        assert memory.cypher("current", user_id="ada")
        assert memory.export(tmp_path / "export.jsonl") == ["ada"]
        with pytest.raises(StoreError, match="an account and a database that may write"):
            memory.add(batch(2), user_id="ada")


def test_a_read_does_not_wait_for_a_write(store):
    put(store, episode("old"))
    with store.write("ada") as writer:
        writer.put([episode("new", 1)])
        assert len(writer.since(Episode)) == 2
        assert elsewhere(everything, store) == [episode("old")]


def test_a_read_carries_the_bookmark_of_the_last_write(store, neo4j_graph, monkeypatch):
    def session(driver, **options):
        sent.append((options["default_access_mode"], options["bookmark_manager"].get_bookmarks()))
        return real(driver, **options)

    sent, real = [], Driver.session
    monkeypatch.setattr(Driver, "session", session)
    put(store, episode("m"))
    everything(store)
    (_, before), *reads = sent
    assert reads
    assert all(mode == READ_ACCESS and bookmarks and bookmarks != before for mode, bookmarks in reads)


def test_no_read_sees_a_commit_in_part(store, neo4j_url):
    """A commit of many nodes takes the server a while to apply, and its indexes come last."""

    def write():
        with closing(Neo4jStore(neo4j_url)) as other:
            for revision in range(2, 8):
                put(other, *(episode(f"{revision}.{n}", n, session_id=f"{revision}") for n in range(150)))

    def newest(reader):
        return len(reader.get(Episode, [f"{reader.head.revision + step}.{n}" for step in (0, 1) for n in (0, 149)]))

    put(store, episode("1.0"), episode("1.149", 149))
    with ThreadPoolExecutor() as pool:
        writing, seen = pool.submit(write), set()
        while not writing.done():
            seen.add(store.snapshot("ada", newest))
        writing.result()
    assert seen == {2}


def test_a_working_set_catches_up_with_writes_that_come_while_it_loads(neo4j_url, monkeypatch):
    def select(store, name, label, calls):
        if label == "Fact" and store is memory._engine.store and changes:
            changes.pop()()
        return real(store, name, label, calls)

    with opened(neo4j_url) as memory, opened(neo4j_url) as writer:
        writer.add(batch(0), user_id="ada")
        writer.add_document("Notes", "The first version.", user_id="ada")
        changes = [
            lambda: writer.add(batch(1), user_id="ada"),
            lambda: writer.add_document("Notes", "The second version.", user_id="ada"),
        ]
        real = Neo4jStore._select
        monkeypatch.setattr(Neo4jStore, "_select", select)
        found = [{hit.text for hit in each.search("version", user_id="ada", k=50)} for each in (memory, writer)]
    assert not changes
    assert found[0] == found[1] >= {"The second version.", "I live in Porto."}


def test_a_read_that_never_fits_between_writes_holds_them_off(store):
    def disturbed(reader):
        writes.append(pool.submit(put, store, episode(f"m{len(writes)}", len(writes))))
        if len(writes) <= store_module._TRIES_UNLOCKED:
            writes[-1].result()
        return len(reader.since(Episode))

    put(store, episode("first", 99))
    with ThreadPoolExecutor() as pool:
        writes = []
        assert store.snapshot("ada", disturbed) == len(writes) == store_module._TRIES_UNLOCKED + 1


def test_without_the_right_to_write_such_a_read_keeps_trying_and_then_says_so(store, read_only, monkeypatch):
    def disturbed(reader):
        if reader.head.revision < 9:
            elsewhere(put, store, episode("m"))
        return reader.head.revision

    elsewhere(put, store, episode("m"))
    with monkeypatch.context() as patch, pytest.raises(StoreError, match="changed during every try"):
        patch.setattr(store_module, "TRANSACTION_SECONDS", 0)
        store.snapshot("ada", disturbed)
    assert store.snapshot("ada", disturbed) == 9
