"""Fixtures that give tests a real, empty Neo4j."""

import os
from contextlib import contextmanager
from urllib.parse import quote

import pytest
from neo4j import GraphDatabase

from kgmem.store.neo4j.address import read_address
from kgmem.store.neo4j.local import LocalNeo4j
from kgmem.store.neo4j.local.artifacts import MissingToolError

# Left in a database that the tests found empty. Only then do they ever empty it.
MARKER = "KgmemTestDatabase"


def start_or_skip(server):
    """Starts the server, and returns its URL with credentials."""
    try:
        running = server.start(0, 0)
    except MissingToolError as error:
        if os.environ.get("CI", "").lower() == "true":
            pytest.fail(f"CI must test on a real Neo4j. {error}", pytrace=False)
        pytest.skip(f"No Neo4j to test on; KGMEM_TEST_NEO4J_URL can name an empty one. {error}")
    user, password = server.auth
    return running.url.replace("://", f"://{user}:{quote(password)}@")


class Graph:
    """Plain Cypher on the test server, past the store."""

    def __init__(self, url):
        self.url = url
        address = read_address(url, None)
        self.driver = GraphDatabase.driver(address.uri, auth=address.auth, notifications_min_severity="OFF")
        self.database = address.database

    def run(self, query, **parameters):
        with self.driver.session(database=self.database) as session:
            return session.run(query, parameters).values()

    def claim(self):
        if self.run(f"MATCH (n:{MARKER}) RETURN 1"):
            return
        if self.run("MATCH (n) WHERE NOT n:MemoryFormat RETURN 1 LIMIT 1"):
            pytest.fail(
                "The server in KGMEM_TEST_NEO4J_URL holds data that the tests did not make, and they would "
                "delete it. Give them an empty database.",
                pytrace=False,
            )
        self.run(f"CREATE (:{MARKER})")

    def empty(self):
        self.run(
            f"MATCH (n) WHERE NOT n:MemoryFormat AND NOT n:{MARKER} "
            "CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS"
        )

    def release(self):
        """Takes the marker away, so that whatever is stored here later is safe from the next run."""
        self.empty()
        self.run(f"MATCH (n:{MARKER}) DELETE n")

    @contextmanager
    def claimed(self):
        with self.driver:
            self.claim()
            try:
                yield
            finally:
                self.release()


@pytest.fixture(scope="session")
def local_neo4j(tmp_path_factory):
    """A server of the launcher's own, not yet started."""
    server = LocalNeo4j(tmp_path_factory.mktemp("data") / "neo4j")
    yield server
    server.stop()


@pytest.fixture(scope="session")
def neo4j_server(local_neo4j):
    graph = Graph(os.environ.get("KGMEM_TEST_NEO4J_URL") or start_or_skip(local_neo4j))
    with graph.claimed():
        yield graph


@pytest.fixture
def neo4j_graph(neo4j_server):
    neo4j_server.empty()
    return neo4j_server


@pytest.fixture
def neo4j_url(neo4j_graph):
    """The URL, credentials included, of a Neo4j that holds no records."""
    return neo4j_graph.url
