"""Puts any embedder's cosines on one scale, from a few questions with known answers."""

from dataclasses import dataclass

import numpy as np

from kgmem.embed.protocol import Embedder, Matrix
from kgmem.lang import Language


@dataclass(frozen=True, slots=True)
class Calibration:
    unrelated: float
    """The mean cosine between a question and another question's answer."""
    gap: float
    """How much higher the mean cosine is between a question and its own answer."""
    spread: float
    centre: Matrix
    """The mean vector of the sample answers."""
    question: Matrix
    """The mean vector of the sample questions."""

    def closeness(self, query: Matrix, passages: Matrix) -> Matrix:
        """For each passage, about 0 if unrelated and 1 for an answer. The mean question is subtracted first."""
        return np.asarray(passages @ (query - self.question) / self.gap)


_known: dict[tuple[str, int, str], Calibration] = {}


def calibration(embedder: Embedder, width: int, language: Language) -> Calibration:
    key = (embedder.name, width, language.name)
    if key not in _known:
        questions, answers = zip(*language.calibration, strict=True)
        passages = np.asarray(embedder.embed(answers), dtype=np.float32)
        asked = np.asarray(embedder.embed(questions, query=True), dtype=np.float32)
        cosines = asked @ passages.T
        others = cosines[~np.eye(len(cosines), dtype=bool)]
        spread = max(float(others.std()), 0.005)
        gap = max(float(cosines.diagonal().mean() - others.mean()), 3 * spread)
        _known[key] = Calibration(float(others.mean()), gap, spread, passages.mean(axis=0), asked.mean(axis=0))
    return _known[key]
