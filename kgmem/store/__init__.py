"""Stores keep a memory's records: SQLite in one file, or a Neo4j server."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from kgmem.errors import InputError
from kgmem.resources import data_dir
from kgmem.store.protocol import Store

_NEO4J_SCHEMES = {f"{base}{security}" for base in ("neo4j", "bolt") for security in ("", "+s", "+ssc")}


def open_store(url: str | os.PathLike[str] | None = None, *, auth: tuple[str, str] | None = None) -> Store:
    """The store at a path or a Neo4j URL; by default `KGMEM_URL`, else a file in the user's data folder."""
    if url is None:
        url = os.environ.get("KGMEM_URL") or data_dir() / "memory.db"
    if isinstance(url, str) and "://" in url:
        scheme = urlsplit(url.partition("://")[0] + "://").scheme
        if scheme not in _NEO4J_SCHEMES:
            raise InputError(f"No store speaks {scheme!r}. Give a file's path, or a neo4j:// or bolt:// URL.")
        from kgmem.store.neo4j import Neo4jStore

        return Neo4jStore(url, auth=auth)
    if not isinstance(url, str | os.PathLike) or not os.fspath(url):
        raise InputError("The store must be a file's path, ':memory:' or a Neo4j URL.")
    from kgmem.store.sqlite import SqliteStore

    return SqliteStore(None if url == ":memory:" else Path(url).expanduser())
