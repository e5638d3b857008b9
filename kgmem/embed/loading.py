"""Finds an embedder by name, fetching and compiling it on first use."""

import json
import logging
import os
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

from kgmem import forks
from kgmem.embed import pytorch, telemetry
from kgmem.embed.bert import BertEmbedder
from kgmem.embed.compiled import MANIFEST, CompiledEmbedder
from kgmem.embed.protocol import Embedder
from kgmem.embed.reference import ReferenceEmbedder
from kgmem.errors import ModelError
from kgmem.resources import cached_folder
from kgmem.text import digest

# The default embedders. Their settings are known, so they need no sentence-transformers to read them.
_BERTS = {
    "intfloat/e5-small-v2": partial(BertEmbedder, max_tokens=512, query_prefix="query: ", passage_prefix="passage: "),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": partial(BertEmbedder, max_tokens=128),
}
_COMPILER_VERSION = 1
_loading = forks.lock()
_log = logging.getLogger("kgmem")


def load_embedder(name: str) -> Embedder:
    """The sentence-transformers model with this name or in this folder, shared by the whole process."""
    with _loading:
        return _load(name)


@cache
def _load(name: str) -> Embedder:
    if name in _BERTS:
        return _BERTS[name](name)
    folder = _compiled_folder(name)
    failure = json.loads((folder / MANIFEST).read_text(encoding="utf-8")).get("failure")
    if failure:
        _log.warning("%s runs on PyTorch, which is slower, as it could not be compiled: %s", name, failure)
        return ReferenceEmbedder(name)
    return CompiledEmbedder(name, folder)


def _compiled_folder(name: str) -> Path:
    # A model in a folder may be retrained in place.
    changed = max((file.stat().st_mtime_ns for file in Path(name).rglob("*")), default=0)
    key = f"{Path(name).name[:60]}-{digest(name, changed, _COMPILER_VERSION)}"
    return cached_folder(f"embedders/{key}", lambda scratch: _compile(name, scratch / "model"))


def _compile(name: str, folder: Path) -> Path:
    pytorch.require("sentence_transformers", f"The embedder {name!r}")
    folder.mkdir()
    print(f"Preparing {name}. This happens once and takes about a minute.", file=sys.stderr)
    # Standard error is left alone, so that the hub's download bars show.
    command = [sys.executable, "-P", "-m", "kgmem.embed.compiler", name, str(folder)]
    telemetry.opt_out()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, env=environment, check=False
    )
    if result.returncode:
        raise ModelError(
            result.stdout.strip()
            or f"Preparing the embedder {name!r} failed with status {result.returncode}. The cause is printed above."
        )
    return folder
