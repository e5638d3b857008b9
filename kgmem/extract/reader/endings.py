"""Reads an English message beside a fact that the memory holds, and tells whether it ends that fact.

The tagger sees no memory, so it cannot know that "sold the car" is about the Honda Civic. Nor did its encoder learn to
match the two, so this is an adapter on a cross-encoder.
"""

from math import log, tanh
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from kgmem import forks
from kgmem.embed.bert import Bert
from kgmem.embed.protocol import Matrix
from kgmem.extract.reader.scheme import as_said
from kgmem.model import Fact

ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SHIPPED = Path(__file__).with_name("endings.safetensors")
MOST_TOKENS = 160


class Held(NamedTuple):
    """A fact as the network is given it."""

    subject: str
    predicate: str
    object: str

    @classmethod
    def of(cls, fact: Fact, speaker: str) -> "Held":
        return cls(as_said(fact.subject, speaker), fact.predicate, fact.object)

    def __str__(self) -> str:
        return f"{'I' if self.subject == 'me' else self.subject} {self.predicate.replace('_', ' ')} {self.object}"


class EndingModel:
    def __init__(self, path: Path) -> None:
        self._weights = {name: value.astype(np.float32) for name, value in load_file(path).items()}
        self._bert = Bert(ENCODER, MOST_TOKENS, {k: v for k, v in self._weights.items() if k.startswith("layers.")})

    def probability(self, fact: Held, text: str, predicates: dict[str, float]) -> float:
        """That `text` shows the fact to be over. `predicates` has the tagger's chance that it ends one of each."""
        return (1 + tanh(self._linear("calibration", self.evidence(fact, text, predicates)) / 2)) / 2

    def evidence(self, fact: Held, text: str, predicates: dict[str, float]) -> Matrix:
        tokens = self._bert.tokenizer.encode(str(fact), text)
        states = self._bert.states(
            tokens.ids, np.outer(np.array(tokens.type_ids, np.float32), self._weights["second_text"])
        )
        of_any, own = (min(max(p, 1e-4), 0.999) for p in (sum(predicates.values()), predicates[fact.predicate]))
        odds = self._linear("ends", states[0] + states.mean(axis=0))
        return np.array([odds, log(of_any), log(1 - of_any), log(own)], dtype=np.float32)

    def _linear(self, name: str, x: Matrix) -> float:
        return float((self._weights[f"{name}.weight"][0] * x).sum() + self._weights[f"{name}.bias"][0])


@forks.once
def load_ending_model() -> EndingModel:
    return EndingModel(SHIPPED)
