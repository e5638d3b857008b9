"""A real Neo4j server on this machine, run from its Maven artifacts."""

from kgmem.store.neo4j.local.server import BOLT_PORT, HTTP_PORT, LocalNeo4j, Running

__all__ = ["BOLT_PORT", "HTTP_PORT", "LocalNeo4j", "Running"]
