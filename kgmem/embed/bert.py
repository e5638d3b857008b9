"""A BERT from the hub, fetched and compiled on first use and then run in ONNX Runtime. PyTorch has no part in it."""

import hashlib
import json
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from safetensors import safe_open

from kgmem.embed import telemetry
from kgmem.embed.compiled import GRAPH, TOKENIZER, on_each_core, open_session, open_tokenizer
from kgmem.embed.protocol import Matrix, unit_rows
from kgmem.errors import ModelError
from kgmem.resources import cached_folder

_WEIGHTS, _WORD_VECTORS = "model.safetensors", "embeddings.word_embeddings.weight"
_WORDS = "words.npy"
_GRAPH_VERSION = 1


class Bert:
    """Threads may share it. It reads one text at a time, so a result never depends on the rest of a batch."""

    def __init__(self, name: str, max_tokens: int, adapter: Mapping[str, Matrix]) -> None:
        # The vocabulary is most of a model's size, so all its adapters share one copy.
        model = f"berts/{name.replace('/', '--')}"
        vocabulary = cached_folder(f"{model}/vocabulary", partial(_write_vocabulary, name))
        key = hashlib.blake2b(b"".join(adapter[each].tobytes() for each in sorted(adapter)), digest_size=8).hexdigest()
        layers = cached_folder(f"{model}/{key}-{_GRAPH_VERSION}", partial(_write_layers, name, adapter))
        self._session = open_session(layers / GRAPH)
        self.tokenizer = open_tokenizer(vocabulary / TOKENIZER, max_tokens)
        # Mapped and not read, since most of a vocabulary is never met.
        self._words = np.load(vocabulary / _WORDS, mmap_mode="r")

    def words(self, ids: list[int]) -> Matrix:
        """A row for each token, out of context."""
        return np.asarray(self._words[ids], dtype=np.float32)

    def states(self, ids: list[int], added: Matrix | float = 0.0) -> Matrix:
        """A row for each token, in context. `added` goes onto the words' vectors, to mark the second text of a pair."""
        return np.asarray(self._session.run(None, {"words": (self.words(ids) + added)[None]})[0][0])


class BertEmbedder:
    """A text's vector is the mean of its tokens' states."""

    def __init__(self, name: str, max_tokens: int, query_prefix: str = "", passage_prefix: str = "") -> None:
        self.name = name
        self._prefixes = {True: query_prefix, False: passage_prefix}
        self._bert = Bert(name, max_tokens, adapter={})

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        return unit_rows(np.vstack(on_each_core(self._mean_state, [self._prefixes[query] + text for text in texts])))

    def _mean_state(self, text: str) -> Matrix:
        return np.asarray(self._bert.states(self._bert.tokenizer.encode(text).ids).mean(axis=0))


def _write_vocabulary(name: str, scratch: Path) -> Path:
    # Not a progress bar, since the hub draws its own.
    print(f"Preparing {name}. This happens once.", file=sys.stderr)
    folder = scratch / "vocabulary"
    folder.mkdir()
    shutil.copyfile(_fetched(name, TOKENIZER), folder / TOKENIZER)
    with safe_open(_fetched(name, _WEIGHTS), "numpy") as weights:
        np.save(folder / _WORDS, weights.get_tensor(_names(weights.keys())[_WORD_VECTORS]).astype(np.float16))
    return folder


def _write_layers(name: str, adapter: Mapping[str, Matrix], scratch: Path) -> Path:
    from kgmem.embed.graph import write_graph

    folder = scratch / "layers"
    folder.mkdir()
    heads = json.loads(_fetched(name, "config.json").read_bytes())["num_attention_heads"]
    with safe_open(_fetched(name, _WEIGHTS), "numpy") as weights:
        base = {own: weights.get_tensor(key) for own, key in _names(weights.keys()).items() if own != _WORD_VECTORS}
    write_graph(base, adapter, heads, folder / GRAPH)
    return folder


def _names(keys: Iterable[str]) -> dict[str, str]:
    """Each tensor's key by its name within the encoder. In a model with a head, the keys have a prefix."""
    return {key.removeprefix("bert."): key for key in keys}


def _fetched(name: str, file: str) -> Path:
    telemetry.opt_out()
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, file))
    except Exception as error:  # The hub lets through the errors of its HTTP library, which varies by version.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ModelError(f"Cannot get the model {name!r}: {cause} Its first use needs a network connection.") from error
