"""The Neo4j store: every user's records as a graph on a server."""

from kgmem.store.neo4j.store import Neo4jStore

__all__ = ["Neo4jStore"]
