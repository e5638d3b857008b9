"""Cuts a message into passages, and estimates which of them a query needs."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp, log1p

from kgmem.embed.vectors import chunk_spans, passage
from kgmem.lang import language_of
from kgmem.lang.segments import Span, sentence_spans
from kgmem.lang.words import keyword_set
from kgmem.model import Episode
from kgmem.retrieve.index import EPISODE
from kgmem.retrieve.scan import Scan
from kgmem.text import memoised

WEIGHTS = {"words": 1.65, "meaning": 0.97, "first": 0.3, "asks": -0.72, "number": 0.89, "name": 0.62, "length": 1.31}
"""The feature weights of a softmax over a message's passages. `benchmarks.training.passages` fits them."""

_PAUSES = (re.compile(r"[,;:]\s+|[，；、—]"), re.compile(r"\s+"))
_NUMBER, _NAME = re.compile(r"\d"), re.compile(r"(?<=[a-z,] )[A-Z][a-z]")


@dataclass(frozen=True, slots=True)
class Passage:
    span: Span
    keywords: frozenset[str]
    traits: dict[str, float]
    """The features that no query changes."""


@memoised
def passages(text: str) -> tuple[Passage, ...]:
    """Splits a text into passages, mostly sentences. A long one is cut at a pause; a short one joins its neighbour."""
    lengths, spans = language_of(text).lengths, list[Span]()
    if len(text) <= lengths.short_message:
        return (_passage(text, 0, len(text)),)
    for start, end in _pieces(text, lengths.longest_passage):
        joins = spans and min(spans[-1][1] - spans[-1][0], 2 * (end - start)) < lengths.shortest_passage
        fits = spans and end - spans[-1][0] <= lengths.longest_passage + lengths.shortest_passage
        spans.append((spans.pop()[0] if joins and fits else start, end))
    return tuple(_passage(text, *span) for span in spans)


def shares(parts: Sequence[Passage], episode: Episode, scan: Scan | None) -> list[float]:
    """For each passage, the probability that it is the one that answers, if its message does."""
    if len(parts) == 1 or scan is None:
        return [1 / len(parts)] * len(parts)
    odds = [exp(sum(WEIGHTS[name] * row[name] for name in WEIGHTS)) for row in features(parts, episode, scan)]
    total = sum(odds)
    return [value / total for value in odds]


def features(parts: Sequence[Passage], episode: Episode, scan: Scan) -> list[dict[str, float]]:
    weights = dict(zip(scan.matches.words, scan.matches.weights.tolist(), strict=True))
    shared = [sum(weights[word] for word in sorted(part.keywords.intersection(weights))) for part in parts]
    most = max(shared) + 0.05
    return [
        {**part.traits, "words": words / most, "meaning": likeness}
        for part, words, likeness in zip(parts, shared, _meaning(parts, episode, scan), strict=True)
    ]


def _meaning(parts: Sequence[Passage], episode: Episode, scan: Scan) -> list[float]:
    """For each passage, its chunk's similarity to the query minus the best chunk's, in standard deviations."""
    index = scan.index
    vectors = index.dense.chunks_of(index.rows[EPISODE][episode.id]) if index.dense else ()
    if len(vectors) <= 1:
        return [0.0] * len(parts)
    embedded, cosines = passage(episode), vectors @ scan.vector
    starts, name = _chunk_starts(embedded), len(embedded) - len(episode.text)
    gaps = ((cosines - cosines.max()) / scan.scale.spread).tolist()
    return [gaps[min(bisect_right(starts, name + sum(part.span) // 2), len(gaps)) - 1] for part in parts]


@memoised
def _chunk_starts(text: str) -> list[int]:
    return [start for start, _ in chunk_spans(text)]


def _pieces(text: str, longest: int) -> Iterator[Span]:
    for start, end in sentence_spans(text):
        while end - start > longest:
            ends = ([match.end() for match in p.finditer(text, start + longest // 3, start + longest)] for p in _PAUSES)
            cut = next((found[-1] for found in ends if found), start + longest)
            yield start, cut
            start = cut
        yield start, end


def _passage(text: str, start: int, end: int) -> Passage:
    said = text[start:end].strip()
    words = keyword_set(said)
    traits = {
        "first": start == 0,
        "asks": said.endswith(("?", "？")),
        "number": bool(_NUMBER.search(said)),
        "name": bool(_NAME.search(said)),
        "length": log1p(len(words)),
    }
    return Passage((start, end), words, traits)
