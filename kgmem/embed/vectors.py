"""From records to the vectors that are stored with them."""

from collections.abc import Iterable, Mapping

import numpy as np

from kgmem.catalogue import Catalogue
from kgmem.embed.protocol import Embedder
from kgmem.lang import language_of
from kgmem.lang.segments import sentence_spans
from kgmem.model import Claim, Episode, Vector


def embed_passages(embedder: Embedder, passages: Mapping[str, str]) -> list[Vector]:
    """A `Vector` for each id, with a row for each chunk of its text."""
    chunked = {key: chunks(text) for key, text in passages.items()}
    distinct = list(dict.fromkeys(chunk for parts in chunked.values() for chunk in parts))
    if not distinct:
        return []
    rows = dict(zip(distinct, np.asarray(embedder.embed(distinct), dtype="<f2"), strict=True))
    return [
        Vector(id=key, rows=len(parts), data=b"".join(rows[chunk].tobytes() for chunk in parts))
        for key, parts in chunked.items()
    ]


def passage(episode: Episode) -> str:
    """What is embedded for a message. Questions name speakers, so a named speaker is part of it."""
    return f"{episode.name}: {episode.text}" if episode.name else episode.text


def claim_passages(claims: Iterable[Claim], catalogue: Catalogue) -> dict[str, str]:
    """What is embedded for each claim that can found a fact, by its id."""
    return {claim.id: catalogue.sentence(claim) for claim in claims if claim.stance != "ended"}


def chunks(text: str) -> list[str]:
    return [text[start:end] for start, end in chunk_spans(text)]


def chunk_spans(text: str) -> list[tuple[int, int]]:
    """The spans of chunks that fit the embedder's window, cut between sentences where possible."""
    size = language_of(text).lengths.chunk
    if len(text) <= size:
        return [(0, len(text))]
    pieces: list[tuple[int, int]] = []
    for first, last in sentence_spans(text):
        for start in range(first, last, size):
            end = min(start + size, last)
            fits = pieces and end - pieces[-1][0] <= size
            pieces.append((pieces.pop()[0] if fits else start, end))
    return pieces or [(0, size)]
