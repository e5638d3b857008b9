"""Puts any embedder's cosines on one scale, from a few questions with known answers."""

from dataclasses import dataclass

import numpy as np

from kgmem.embed.protocol import Embedder, Matrix
from kgmem.resources import lexicon


@dataclass(frozen=True, slots=True)
class Calibration:
    unrelated: float
    """The usual cosine of a question and the answer to another."""
    gap: float
    """How much more a question has with its own answer."""
    spread: float
    centre: Matrix
    """What all passages have in common."""
    question: Matrix
    """What all questions have in common."""

    def closeness(self, query: Matrix, passages: Matrix) -> Matrix:
        """About 0 if unrelated and 1 for an answer, less what a text like "ok" has with every question."""
        return np.asarray(passages @ (query - self.question) / self.gap)


_known: dict[tuple[str, int, bool], Calibration] = {}


def calibration(embedder: Embedder, width: int, chinese: bool) -> Calibration:
    key = (embedder.name, width, chinese)
    if key not in _known:
        questions, answers = zip(*lexicon("queries")["probes"]["chinese" if chinese else "english"], strict=True)
        passages = np.asarray(embedder.embed(answers), dtype=np.float32)
        asked = np.asarray(embedder.embed(questions, query=True), dtype=np.float32)
        cosines = asked @ passages.T
        others = cosines[~np.eye(len(cosines), dtype=bool)]
        spread = max(float(others.std()), 0.005)
        gap = max(float(cosines.diagonal().mean() - others.mean()), 3 * spread)
        _known[key] = Calibration(float(others.mean()), gap, spread, passages.mean(axis=0), asked.mean(axis=0))
    return _known[key]
