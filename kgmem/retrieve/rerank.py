"""An optional last pass, in which a cross-encoder reads the query beside each of the best hits."""

from functools import cache
from typing import Any

import numpy as np

from kgmem import forks
from kgmem.embed import pytorch, telemetry
from kgmem.errors import ModelError
from kgmem.model import Hit

DEPTH = 30
_lock = forks.lock()


def gains(name: str, query: str, hits: list[Hit]) -> list[float]:
    """The model's standardised score for each hit. It only adds to the hit's score, as it sees no dates or edges."""
    if len(hits) < 2:
        return [0.0] * len(hits)
    pairs = [(query, f"{hit.speaker}: {hit.text}" if hit.speaker else hit.text) for hit in hits]
    # Its tokenizer must not be used by two threads at once.
    with _lock:
        opinions = np.asarray(_model(name).predict(pairs, activation_fn=lambda logits: logits), dtype=float)
    if opinions.ndim != 1:
        raise ModelError(f"The reranker {name!r} gives several scores a text. Name a cross-encoder for ranking.")
    return list((opinions - opinions.mean()) / max(float(opinions.std()), 1e-6))


@cache
def _model(name: str) -> Any:
    pytorch.require("sentence_transformers", "A reranker")
    telemetry.opt_out()
    from sentence_transformers import CrossEncoder

    try:
        return CrossEncoder(name, device="cpu")
    except (OSError, ValueError) as error:
        raise ModelError(
            f"The reranker {name!r} cannot be loaded ({type(error).__name__}). Check its name and the "
            "connection, or try 'cross-encoder/ms-marco-MiniLM-L6-v2'."
        ) from error
