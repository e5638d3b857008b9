"""Embeds through ONNX Runtime with 8-bit weights, with no need to import PyTorch."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from kgmem import forks
from kgmem.embed import telemetry
from kgmem.embed.protocol import Matrix, unit_rows

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MANIFEST = "manifest.json"
GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"

T = TypeVar("T")
R = TypeVar("R")


class CompiledEmbedder:
    """Runs one text at a time on each core.

    That wastes nothing on padding, and a text's vector does not depend on its neighbours in a batch,
    as it would with activations quantised across the batch.
    """

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        self._prefixes: dict[bool, str] = {True: manifest["query_prefix"], False: manifest["passage_prefix"]}
        self._tokenizer = open_tokenizer(folder / TOKENIZER, manifest["max_tokens"])
        self._session = open_session(folder / GRAPH)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        prefixed = [self._prefixes[query] + text for text in texts]
        return unit_rows(np.vstack(on_each_core(self._embed_one, prefixed)))

    def _embed_one(self, text: str) -> Matrix:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        vector: Matrix = self._session.run(None, {"input_ids": ids})[0]
        return vector


def open_tokenizer(file: Path, max_tokens: int) -> "Tokenizer":
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def open_session(graph: Path) -> Any:
    """A session that computes on its caller's thread alone."""
    telemetry.opt_out()
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def on_each_core(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    threads = min(len(items), int(os.environ.get("KGMEM_THREADS") or os.cpu_count() or 1))
    with forks.postponed():
        if threads <= 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, items))
