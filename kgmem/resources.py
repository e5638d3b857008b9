"""Where kgmem's own files are: shipped data, downloads and the default store."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

import platformdirs

_PACKAGE = Path(__file__).parent


def shipped(folder: Literal["extractors", "cypher"]) -> Path:
    """A data folder, which is inside the package in a wheel and beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


@cache
def lexicon(name: str) -> dict[str, Any]:
    """The TOML file `extractors/<name>.toml`. Callers share the result and must not change it."""
    return tomllib.loads((shipped("extractors") / f"{name}.toml").read_text(encoding="utf-8"))


def cache_dir() -> Path:
    """Holds what can be fetched or built again."""
    return Path(os.environ.get("KGMEM_CACHE_DIR") or platformdirs.user_cache_dir("kgmem"))


def data_dir() -> Path:
    """Holds the default store and the local Neo4j's data."""
    return Path(os.environ.get("KGMEM_DATA_DIR") or platformdirs.user_data_dir("kgmem"))
