"""Gets a spaCy pipeline with no help from the user. The pipelines are not on PyPI."""

import importlib.util
import os
import shutil
import subprocess
import zipfile
from contextlib import nullcontext
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING

import httpx

from kgmem import forks
from kgmem.embed import pytorch
from kgmem.errors import ModelError
from kgmem.progress import progress
from kgmem.resources import cached_folder

if TYPE_CHECKING:
    from spacy.language import Language

VERSION = "3.8.0"
_RELEASES = "https://github.com/explosion/spacy-models/releases/download"
_loading = forks.lock()


class _UnavailableError(Exception):
    """One source does not have the pipeline; the next may."""


def load_pipeline(name: str, exclude: tuple[str, ...] = ()) -> "Language":
    """The pipeline from an installed package, else the cache, else spaCy's release, else conda-forge."""
    with _loading:
        return _load(name, exclude)


@cache
def _load(name: str, exclude: tuple[str, ...]) -> "Language":
    # spaCy's thinc imports PyTorch if it can, which takes seconds. Our pipelines do not use it, but a plugin may.
    with nullcontext() if entry_points(group="spacy_factories") else pytorch.hidden():
        import spacy

    source = name if importlib.util.find_spec(name) else fetch_pipeline(name)
    try:
        return spacy.load(source, exclude=list(exclude))
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot load the spaCy pipeline at {source}: {error} Remove it and try again.") from error


def fetch_pipeline(name: str) -> Path:
    """The pipeline's folder in the cache, downloaded if it is not there."""
    return cached_folder(f"spacy/{name}-{VERSION}", partial(_download, name))


def _download(name: str, scratch: Path) -> Path:
    failures = []
    for source, download in (("spaCy's release", _from_release), ("conda-forge", _from_conda)):
        try:
            download(name, scratch)
            return _unpacked(name, scratch)
        except _UnavailableError as error:
            failures.append(f"{source}: {error}")
    raise ModelError(
        f"Cannot get the spaCy pipeline {name} ({'; '.join(failures)}). "
        f"With a network connection, run: python -m spacy download {name}"
    )


def _unpacked(name: str, scratch: Path) -> Path:
    for config in scratch.rglob(f"{name}-{VERSION}/config.cfg"):
        return config.parent
    raise _UnavailableError("the download holds no pipeline")


def _from_release(name: str, scratch: Path) -> None:
    wheel = scratch / "pipeline.whl"
    url = f"{_RELEASES}/{name}-{VERSION}/{name}-{VERSION}-py3-none-any.whl"
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=30) as response, wheel.open("wb") as file:
            response.raise_for_status()
            with progress(f"Downloading {name}", int(response.headers.get("content-length", 0)) or None) as advance:
                for block in response.iter_bytes():
                    advance(file.write(block))
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(scratch)
    except (httpx.HTTPError, ValueError, zipfile.BadZipFile) as error:  # ValueError is for an unknown kind of proxy.
        raise _UnavailableError(str(error).partition("\n")[0] or type(error).__name__) from error


def _from_conda(name: str, scratch: Path) -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        raise _UnavailableError("no micromamba, mamba or conda on PATH")
    command = [conda, "create", "--yes", "--no-deps", "--prefix", str(scratch / "env")]
    command += ["--override-channels", "--channel", "conda-forge", f"spacy-model-{name}={VERSION}"]
    # Copies, since links into conda's package cache would break when that is cleaned.
    environment = os.environ | {"CONDA_ALWAYS_COPY": "true", "MAMBA_ALWAYS_COPY": "true"}
    with progress(f"Downloading {name} from conda-forge"):
        result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if result.returncode:
        raise _UnavailableError((result.stderr or result.stdout).strip()[-300:])
