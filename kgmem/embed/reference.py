"""Embeds through sentence-transformers itself: the reference for the compiled path, and its fallback."""

from collections.abc import Sequence

import numpy as np

from kgmem import forks
from kgmem.embed import pytorch, telemetry
from kgmem.embed.protocol import Matrix, unit_rows
from kgmem.errors import ModelError


class ReferenceEmbedder:
    def __init__(self, name: str) -> None:
        pytorch.require("sentence_transformers", f"The embedder {name!r}")
        telemetry.opt_out()
        from sentence_transformers import SentenceTransformer

        self.name = name
        try:
            try:
                self.model = SentenceTransformer(name, device="cpu", local_files_only=True)
            except OSError:
                self.model = SentenceTransformer(name, device="cpu")
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise ModelError(
                f"Cannot load the embedder {name!r}: {cause} "
                "Give a sentence-transformers model's name or folder; its first use needs a network connection."
            ) from error
        prompts = self.model.prompts
        self.query_prefix: str = prompts.get("query") or ""
        self.passage_prefix: str = prompts.get("document") or prompts.get("passage") or ""
        # The E5 models need these prefixes but do not declare them.
        if not self.query_prefix and "e5-" in name.replace("\\", "/").rstrip("/").rpartition("/")[2]:
            self.query_prefix, self.passage_prefix = "query: ", "passage: "
        self._lock = forks.lock()

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        prefix = self.query_prefix if query else self.passage_prefix
        # The model's tokenizer changes its own settings on each call.
        with self._lock:
            vectors = self.model.encode(list(texts), prompt=prefix, show_progress_bar=False)
        return unit_rows(np.asarray(vectors, dtype=np.float32))
