"""What search needs of some messages, as arrays. They are slow to make, and quick to store and to index."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kgmem.embed.probes import Probes
from kgmem.embed.quantised import Quantised
from kgmem.engine.arrays import Array
from kgmem.lang.words import keywords
from kgmem.model import Episode, Vector
from kgmem.text import digest


class Keywords(NamedTuple):
    """Where the keywords of some texts occur: `words[i]` is in the texts `rows[ends[i - 1]:ends[i]]`."""

    words: list[str]
    ends: Array
    rows: Array
    counts: Array
    """For each of `rows`, how often."""
    lengths: Array
    """For each text, how many keywords it has."""

    @classmethod
    def of(cls, texts: Sequence[Sequence[str]]) -> "Keywords":
        numbers: dict[str, int] = {}
        used = np.array([numbers.setdefault(word, len(numbers)) for text in texts for word in text], dtype=np.intp)
        lengths = np.array([len(text) for text in texts], dtype=np.int32)
        pairs, counts = np.unique(used * len(texts) + np.repeat(np.arange(len(texts)), lengths), return_counts=True)
        words, rows = np.divmod(pairs, max(1, len(texts)))
        ends = np.cumsum(np.bincount(words))
        return cls(list(numbers), ends, rows.astype(np.int32), np.minimum(counts, 255).astype(np.uint8), lengths)


class Header(NamedTuple):
    """What many messages have in common."""

    session_id: str
    role: str
    name: str | None
    tags: tuple[str, ...]


class Columns(NamedTuple):
    """Each array has a row for each message."""

    headers: list[Header]
    header: Array
    said: Array
    position: Array
    ties: Array
    odds: Array
    """For a person's message, the probes' log odds of "lasting" and of "change". Zeros for any other."""
    keywords: Keywords
    vectors: Quantised

    @classmethod
    def of(cls, episodes: Sequence[Episode], vectors: Mapping[str, Vector], probes: Probes) -> "Columns":
        headers: dict[Header, int] = {}
        header = [headers.setdefault(Header(e.session_id, e.role, e.name, e.tags), len(headers)) for e in episodes]
        said = {row: vectors[e.id] for row, e in enumerate(episodes) if e.from_person and e.id in vectors}
        odds = np.zeros((len(episodes), 2), dtype=np.float32)
        odds[list(said)] = probes.log_odds(list(said.values()))
        return cls(
            headers=list(headers),
            header=np.array(header, dtype=np.int32),
            said=np.array([e.said_at.timestamp() for e in episodes]),
            position=np.array([e.position for e in episodes], dtype=np.int64),
            ties=np.array([tie_break(0, e.id) for e in episodes], dtype=np.int64),
            odds=odds,
            keywords=Keywords.of([keywords(f"{e.title} {e.text}" if e.title else e.text) for e in episodes]),
            vectors=Quantised.of([vectors.get(e.id) for e in episodes]),
        )


def tie_break(kind: int, record_id: str) -> int:
    """Orders records that score alike, in the same way in every process."""
    return int(digest(kind, record_id, size=7), 16)
