"""Opening a store: credentials, formats and failures."""

import socket
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from kgmem.errors import InputError, StoreError
from kgmem.store.neo4j import Neo4jStore, connection
from kgmem.store.neo4j import store as store_module
from kgmem.store.neo4j.address import read_address
from kgmem.store.protocol import NO_HEAD
from tests.store.records import episode, everything, fact, put

SECRET = "not/the#pass@word"


def refusal(url, match, error=StoreError):
    with pytest.raises(error, match=match) as caught:
        Neo4jStore(url)
    assert "not/the" not in "".join(traceback.format_exception(caught.value))


def test_credentials_come_from_the_nearest_place(monkeypatch):
    assert read_address("bolt://localhost", None).auth is None
    monkeypatch.setenv("NEO4J_PASSWORD", "general")
    assert read_address("bolt://localhost", None).auth == ("neo4j", "general")
    monkeypatch.setenv("KGMEM_NEO4J_USER", "kg")
    monkeypatch.setenv("KGMEM_NEO4J_PASSWORD", "own")
    assert read_address("bolt://localhost", None).auth == ("kg", "own")
    assert read_address("bolt://ada@localhost", None).auth == ("ada", "own")
    assert read_address("bolt://ada:p%40ss@localhost", None).auth == ("ada", "p@ss")
    assert read_address("bolt://ada:pass@localhost", ("bo", "given")).auth == ("bo", "given")


def test_a_url_gives_the_database_and_keeps_its_routing_context():
    address = read_address(f"neo4j+s://ada:{SECRET}@localhost:7688/memories?policy=eu", None)
    assert (address.uri, address.database) == ("neo4j+s://localhost:7688?policy=eu", "memories")
    assert address.auth == ("ada", SECRET)
    assert SECRET not in repr(address)


@pytest.mark.parametrize("url", ["bolt://", f"bolt://neo4j:{SECRET}@localhost:port", "bolt://neo4j:not/the"])
def test_an_unreadable_url(url):
    refusal(url, "host and port", InputError)


def test_a_password_in_the_query_is_not_shown():
    refusal("bolt://localhost?password=not/the", "KGMEM_NEO4J_PASSWORD", InputError)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_server_that_is_down(scheme):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"{scheme}://neo4j:{SECRET}@127.0.0.1:{unanswered.getsockname()[1]}"
        refusal(url, "does not answer.*kgmem neo4j start")


def test_a_wrong_or_missing_password(neo4j_url):
    uri = read_address(neo4j_url, None).uri
    refusal(uri.replace("://", f"://neo4j:{SECRET}@"), "refused the user and password from the URL")
    refusal(uri, "needs a password.*KGMEM_NEO4J_PASSWORD")


def test_a_database_that_does_not_exist(neo4j_url):
    refusal(urlsplit(neo4j_url)._replace(path="/absent").geturl(), "no such database")


def test_a_routing_url_works(neo4j_url):
    with closing(Neo4jStore(neo4j_url.replace("bolt", "neo4j", 1))) as routed:
        put(routed, episode("m"))
        assert everything(routed) == [episode("m")]


def test_an_old_server_is_refused(neo4j_url, monkeypatch):
    monkeypatch.setattr(connection, "OLDEST_SERVER", (9999, 1))
    refusal(neo4j_url, "Upgrade it to 9999.1")


def test_a_newer_format_is_refused_untouched(store, neo4j_graph):
    assert neo4j_graph.run("MATCH (n:MemoryFormat) RETURN n.format") == [[2]]
    neo4j_graph.run("MATCH (n:MemoryFormat) SET n.format = 99")
    try:
        refusal(neo4j_graph.url, "format 99, from a newer kgmem")
        assert neo4j_graph.run("MATCH (n:MemoryFormat) RETURN n.format") == [[99]]
    finally:
        neo4j_graph.run("MATCH (n:MemoryFormat) SET n.format = 2")


def test_racing_first_opens_make_one_schema(store, neo4j_graph):
    def schema():
        return neo4j_graph.run("SHOW INDEXES YIELD name, state WHERE name STARTS WITH 'kgmem_' RETURN *")

    whole = schema()
    neo4j_graph.run("MATCH (n:MemoryFormat) DELETE n")
    for name in ("CONSTRAINT kgmem_format", "CONSTRAINT kgmem_head", "INDEX kgmem_fact_slot"):
        neo4j_graph.run(f"DROP {name}")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: Neo4jStore(neo4j_graph.url).close(), range(4)))
    assert schema() == whole
    assert neo4j_graph.run("MATCH (n:MemoryFormat) RETURN n.format") == [[2]]


def test_a_wait_for_a_users_lock_ends(store, monkeypatch):
    put(store, episode("m"))
    with store.write("ada"), ThreadPoolExecutor() as pool:
        pool.submit(put, store, episode("m"), user="bo").result()
        monkeypatch.setattr(connection, "TRANSACTION_SECONDS", 0.2)
        with pytest.raises(StoreError, match="took too long"):
            pool.submit(put, store, episode("n")).result()


@pytest.mark.parametrize("finish", ["again", "purge", "write"])
def test_a_half_finished_deletion_is_invisible_and_gets_finished(store, neo4j_graph, monkeypatch, finish):
    def left():
        return neo4j_graph.run("MATCH (n {user_id: 'ada'}) RETURN count(*)")[0][0]

    def failing(name, label=""):
        if label == "Vector":
            raise StoreError("The server went away.")
        return statement(name, label)

    put(store, *(episode(f"m{n}", n) for n in range(10)), fact("f", sources=("m1",)))
    whole, statement = left(), store_module.statement
    monkeypatch.setattr(store_module, "_ERASURE_BATCH", 4)
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(store_module, "statement", failing)
        store.delete_user("ada")
    assert 1 < left() < whole
    assert (store.users(), store.heads(["ada"]), everything(store)) == ([], [NO_HEAD], [])
    if finish == "write":
        put(store, episode("new"))
        assert (everything(store), left()) == ([episode("new")], 2)
    else:
        store.purge() if finish == "purge" else store.delete_user("ada")
        assert left() == 0


def test_the_fixtures_do_not_empty_a_database_of_someone_else(store, neo4j_graph):
    neo4j_graph.release()
    try:
        put(store, episode("precious"))
        with pytest.raises(pytest.fail.Exception, match="did not make"):
            neo4j_graph.claim()
        assert everything(store) == [episode("precious")]
    finally:
        neo4j_graph.empty()
        neo4j_graph.claim()
