"""Where kgmem's own files are: shipped data, downloads and the default store."""

import os
import tempfile
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

import platformdirs

from kgmem.errors import ModelError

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


def cache_folder(name: str) -> Path:
    """A folder of the cache that models can be written to."""
    folder = cache_dir() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ModelError(
            f"Cannot keep models in {folder}: {error.strerror}. Set KGMEM_CACHE_DIR to a folder that you may write to."
        ) from error
    return folder


def data_dir() -> Path:
    """Holds the default store and the local Neo4j's data."""
    return Path(os.environ.get("KGMEM_DATA_DIR") or platformdirs.user_data_dir("kgmem"))
