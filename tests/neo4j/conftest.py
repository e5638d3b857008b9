from contextlib import closing

import pytest

from kgmem.store.neo4j import Neo4jStore


@pytest.fixture
def store(neo4j_url):
    with closing(Neo4jStore(neo4j_url)) as opened:
        yield opened
