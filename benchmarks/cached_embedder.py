"""Keeps vectors on disk, so that reading a data set again costs only its parsing."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from kgmem.embed.loading import load_embedder
from kgmem.embed.protocol import Matrix
from kgmem.resources import cache_dir
from kgmem.text import digest


class CachedEmbedder:
    """The named model, under its own name and with its own vectors. Never time anything through it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._path = cache_dir() / "benchmark-vectors.db"
        self._path.parent.mkdir(parents=True, exist_ok=True)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        keys = {text: digest(self.name, query, text, size=16) for text in texts}
        with closing(sqlite3.connect(self._path, timeout=60)) as cache:
            cache.execute("PRAGMA synchronous = OFF")
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, data BLOB)")
            rows = {
                text: np.frombuffer(data, dtype=np.float32)
                for text, key in keys.items()
                for (data,) in cache.execute("SELECT data FROM vectors WHERE key = ?", (key,)).fetchall()
            }
            if missing := [text for text in keys if text not in rows]:
                rows.update(zip(missing, load_embedder(self.name).embed(missing, query=query), strict=True))
                with cache:
                    new = [(keys[text], rows[text].tobytes()) for text in missing]
                    cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", new)
        return np.vstack([rows[text] for text in texts])
