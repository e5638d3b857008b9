"""Where kgmem's own files are: its installation, shipped data, downloads and the default store."""

import json
import os
import sys
import tempfile
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import platformdirs
from filelock import FileLock

from kgmem.errors import KgmemError, ModelError

if TYPE_CHECKING:
    from importlib.metadata import Distribution

_PACKAGE = Path(__file__).parent


def installed() -> "Distribution":
    """The distribution that installed this package: kgmem, or else kgmem-slim."""
    from importlib.metadata import distribution, distributions

    return next(iter(distributions(name="kgmem")), None) or distribution("kgmem-slim")


def install_command(extra: str) -> str:
    """Tells the user how to add an extra to this installation, from where it came."""
    from urllib.request import url2pathname

    distribution = installed()
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    pip = f"{sys.executable} -m pip install"
    if "dir_info" in origin and (source := Path(url2pathname(origin["url"].removeprefix("file:")))).is_dir():
        return f'Run: {pip}{" -e" if origin["dir_info"].get("editable") else ""} "{source}[{extra}]"'
    return f'In kgmem\'s source folder, run: {pip} "{"." if distribution.name == "kgmem" else "./slim"}[{extra}]"'


def shipped(folder: Literal["extractors", "cypher"]) -> Path:
    """A data folder, which is inside the package in a wheel and beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


@cache
def lexicon(name: str) -> dict[str, Any]:
    """The TOML file `extractors/<name>.toml`. Callers share the result and must not change it."""
    return tomllib.loads((shipped("extractors") / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def language_data(language: str, name: str) -> dict[str, Any]:
    """The TOML file `kgmem/lang/<language>/<name>.toml`, or an empty table. Callers must not change it."""
    path = _PACKAGE / "lang" / language / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def cache_dir() -> Path:
    """Holds what can be fetched or built again."""
    return Path(os.environ.get("KGMEM_CACHE_DIR") or platformdirs.user_cache_dir("kgmem"))


def cached_folder(name: str, build: Callable[[Path], Path], error: type[KgmemError] = ModelError) -> Path:
    """The cache's folder of this name. If it is missing, one process builds it while any others wait.

    `build` works in the scratch folder that it is given, and returns the folder in there that is to be kept.
    """
    folder = cache_dir() / name
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=folder.parent)
    except OSError as cause:
        raise error(
            f"Cannot keep downloads in {folder.parent}: {cause.strerror}. "
            "Set KGMEM_CACHE_DIR to a folder that you may write to."
        ) from cause
    with scratch, FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            build(Path(scratch.name)).rename(folder)
    return folder


def data_dir() -> Path:
    """Holds the default store and the local Neo4j's data."""
    return Path(os.environ.get("KGMEM_DATA_DIR") or platformdirs.user_data_dir("kgmem"))
