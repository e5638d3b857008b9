from contextlib import closing

import pytest
from typer.testing import CliRunner

from kgmem.interfaces.cli import app
from kgmem.store.neo4j import Neo4jStore
from tests.neo4j_server import Graph, start_or_skip


@pytest.fixture(autouse=True)
def _no_credentials(monkeypatch):
    for name in ("KGMEM_NEO4J_USER", "KGMEM_NEO4J_PASSWORD", "NEO4J_USERNAME", "NEO4J_PASSWORD"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def store(neo4j_url):
    with closing(Neo4jStore(neo4j_url)) as opened:
        yield opened


@pytest.fixture
def launched(local_neo4j, monkeypatch):
    """The launcher's server, up, empty, and where kgmem looks for it. It is never KGMEM_TEST_NEO4J_URL's."""
    graph = Graph(start_or_skip(local_neo4j))
    with graph.driver:
        graph.claim()
        graph.empty()
    monkeypatch.setenv("KGMEM_DATA_DIR", str(local_neo4j.home.parent))
    return local_neo4j


@pytest.fixture
def kgmem():
    """Runs the command line in this process, and returns what it printed."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stdout

    return run
