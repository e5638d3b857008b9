"""The reader's encoder: fetched and compiled on first use, and then run in ONNX Runtime."""

import hashlib
import shutil
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from kgmem.embed import telemetry
from kgmem.embed.compiled import GRAPH, TOKENIZER, open_session
from kgmem.embed.protocol import Matrix
from kgmem.errors import ModelError
from kgmem.extract.reader.scheme import ENCODER, Tokens, tokenise
from kgmem.progress import progress
from kgmem.resources import cached_folder

_WORDS = "words.npy"
_GRAPH_VERSION = 1


class Encoder:
    """Threads may share it. It reads one text at a time, so a result never depends on the rest of a batch."""

    def __init__(self, weights: dict[str, Matrix]) -> None:
        from tokenizers import Tokenizer

        adapter = {name: value for name, value in sorted(weights.items()) if name.startswith("layers.")}
        key = hashlib.blake2b(b"".join(value.tobytes() for value in adapter.values()), digest_size=8).hexdigest()
        folder = cached_folder(f"reader/{key}-{_GRAPH_VERSION}", partial(_compile, adapter))
        self._session = open_session(folder / GRAPH)
        # Mapped and not read, since most of a multilingual vocabulary is never met.
        self._words = np.load(folder / _WORDS, mmap_mode="r")
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(512)

    def tokens(self, earlier: str, text: str) -> Tokens:
        return tokenise(self._tokenizer, earlier, text)

    def mean_word(self, text: str) -> Matrix:
        """The unit vector along the sum of the text's word vectors."""
        total = self._words[self._tokenizer.encode(text, add_special_tokens=False).ids].sum(axis=0, dtype=np.float32)
        return np.asarray(total / max(np.linalg.norm(total), 1e-6))

    def states(self, tokens: Tokens) -> Matrix:
        """A row for each token."""
        return np.asarray(self._session.run(None, {"words": self._words[tokens.ids][None].astype(np.float32)})[0][0])


def _compile(adapter: dict[str, Matrix], scratch: Path) -> Path:
    from kgmem.extract.reader.graph import write_graph

    folder = scratch / "reader"
    folder.mkdir()
    with progress("Preparing the reader. This happens once, and may download 480 MB"):
        shutil.copyfile(_fetched(TOKENIZER), folder / TOKENIZER)
        base = load_file(_fetched("model.safetensors"))
        np.save(folder / _WORDS, base["embeddings.word_embeddings.weight"].astype(np.float16))
        write_graph(base, adapter, folder / GRAPH)
    return folder


def _fetched(file: str) -> str:
    telemetry.opt_out()
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(ENCODER, file)
    except OSError as error:
        cause = str(error).partition("\n")[0]
        raise ModelError(
            f"Cannot get the reader's encoder {ENCODER!r}: {cause} Its first use needs a network connection."
        ) from error
