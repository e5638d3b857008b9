"""Finds the facts in a short text: the spans of their objects and subjects, their predicates, and how sure each is."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from kgmem import forks
from kgmem.embed.protocol import Matrix
from kgmem.extract.reader.encoder import Encoder
from kgmem.extract.reader.scheme import ENDABLE, FLAGS, OUTSIDE, POINTERS, PREDICATES, SPEAKER, TEAM
from kgmem.lang.segments import Span

SHIPPED = Path(__file__).with_name("reader.safetensors")
GROUPS = {name: group for group in (("likes", "favorite"), ("todo", "plans"), ("owns", "uses")) for name in group}
"""Predicates of which either would do."""

_LEAST_INSIDE, _POSSIBLE = 0.1, 0.05
_LONGEST_MENTION = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Tagged:
    """One fact. Its spans are in the earlier text and the message joined."""

    subject: Span | Literal["me", "we"]
    predicate: str
    possible: tuple[str, ...]
    """The predicate and those like it. For an ending that names its object, also any that the words leave open."""
    name: Span | None
    """Of a property."""
    object: Span | None
    """None in an ending that names nothing."""
    flags: dict[str, float]
    """The probability of each."""
    evidence: Matrix
    """What `confidence` is worked out from."""
    confidence: float
    """The calibrated probability that the message says this. A named ending counts under any predicate, since with
    a wrong one it ends nothing."""

    def has(self, flag: str) -> bool:
        return self.flags[flag] > 0.5


class Tags(NamedTuple):
    facts: list[Tagged]
    """However unlikely, in order."""
    mean_state: Matrix
    """Over the text's own tokens."""


class Tagger:
    def __init__(self, path: Path) -> None:
        self._weights = {name: value.astype(np.float32) for name, value in load_file(path).items()}
        self._encoder = Encoder(self._weights)

    def tag(self, earlier: str, text: str) -> Tags:
        """Only about 120 tokens are read well."""
        tokens = self._encoder.tokens(earlier, text)
        states = self._encoder.states(tokens)
        inside = 1 - _softmax(self._linear("tags", states))[:, OUTSIDE]
        objects = sorted(_objects(inside, self._linear("edges", states)))
        found = (self._fact(states, tokens.spans, inside, first, last) for first, last in objects)
        own = [not earlier or end > len(earlier) for _, end in tokens.spans[:-1]] + [True]
        return Tags([fact for fact in found if fact.object or fact.has("ended")], states[own].mean(axis=0))

    def compare(self, earlier: str, later: str) -> float:
        """For two properties or two instructions, the network's log odds that the later takes the earlier's place."""
        states = self._encoder.states(self._encoder.tokens(earlier, later))
        return float(self._linear("pairs", states.mean(axis=0))[0])

    def _fact(self, states: Matrix, spans: list[Span], inside: Matrix, first: int, last: int) -> Tagged:
        mean = states[first : last + 1].mean(axis=0)
        span = np.maximum(0, self._linear("span", np.concatenate([states[first], states[last], mean])))
        predicates = _softmax(self._linear("predicates", span) + self._linear("token_predicates", mean))
        flags = _sigmoid(self._linear("flags", span))
        pointers = self._pointers(states, span, first)
        subject: Span | Literal["me", "we"]
        named, chance = _mention(pointers[0], pointers[1], spans)
        # The separators around an earlier turn name nobody either.
        team = pointers[0, TEAM]
        own = pointers[0, [start == end for start, end in spans]].sum() - team
        if named is None or own + team > 0.5:
            subject, chance = "me" if own > team else "we", float(max(own, team))
        else:
            subject = named
        predicate = PREDICATES[int(predicates.argmax())]
        name, name_chance = _mention(pointers[2], pointers[3], spans) if predicate == "property" else (None, 1.0)
        if predicate == "property" and pointers[2, SPEAKER] > name_chance:
            name, name_chance = None, float(pointers[2, SPEAKER])
        ended, minor = flags[FLAGS.index("ended")], flags[FLAGS.index("minor")]
        is_named_ending = ended > 0.5 and first > 0
        is_open = (predicates > _POSSIBLE) & is_named_ending
        names = [predicate, *compress(PREDICATES, is_open)]
        possible = tuple(dict.fromkeys(each for name in names for each in GROUPS.get(name, [name])))
        chances = [
            inside[first : last + 1].max(),
            inside[first : last + 1].mean(),
            sum(predicates[PREDICATES.index(each)] for each in possible),
            chance * name_chance,
            max(ended, 1 - ended),
        ]
        clipped = np.clip(np.array(chances, dtype=np.float32), 0.01, 0.99)
        others = [minor, ended, subject != "me", np.log(last - first + 1), np.log(len(states))]
        evidence = np.concatenate([np.log(clipped), -np.log(1 - clipped), others], dtype=np.float32)
        return Tagged(
            subject=subject,
            predicate=predicate,
            possible=possible,
            name=name,
            object=(spans[first][0], spans[last][1]) if first else None,
            flags=dict(zip(FLAGS, flags.tolist(), strict=True)),
            evidence=evidence,
            confidence=self.probability("ending" if is_named_ending else "calibration", evidence),
        )

    def _pointers(self, states: Matrix, span: Matrix, first: int) -> Matrix:
        """For each pointer, the probability of each token."""
        queries = self._linear("queries", span).reshape(len(POINTERS), -1)
        # Through the keys' weights first, which is far less work than making each token's keys. Their bias cancels out.
        sought = np.einsum("pk,pkw->pw", queries, self._weights["keys.weight"].reshape(*queries.shape, -1))
        distances = self._weights["distances"]
        reach = len(distances) // 2
        bias = distances[np.clip(np.arange(len(states)) - first, -reach, reach) + reach]
        return _softmax(np.einsum("pw,tw->pt", sought, states) / queries.shape[1] ** 0.5 + bias.T)

    def probability(self, model: str, evidence: Matrix) -> float:
        """By one of the logistic models that `benchmarks.reader.calibrate` fits. Before that it is one half."""
        odds = self._linear(model, evidence).item() if f"{model}.weight" in self._weights else 0.0
        return float(_sigmoid(np.array(odds)))

    def endable(self, mean_state: Matrix) -> dict[str, float]:
        """For each predicate, the probability that the text ends such a fact. Empty before calibration."""
        if "endable.weight" not in self._weights:
            return {}
        # The first class is for a text that ends nothing.
        return dict(zip(ENDABLE, _softmax(self._linear("endable", mean_state))[1:].tolist(), strict=True))

    def _linear(self, name: str, x: Matrix) -> Matrix:
        # Not with `@`, since BLAS's own threads would take the cores from those that read other messages.
        return np.asarray(
            np.einsum("...i,oi->...o", x, self._weights[f"{name}.weight"]) + self._weights[f"{name}.bias"]
        )


@forks.once
def load_tagger() -> Tagger:
    return Tagger(SHIPPED)


def _objects(inside: Matrix, edges: Matrix) -> Iterator[tuple[int, int]]:
    """The first and last token of each object: the best span around the likeliest token left, if that span is free."""
    joined, taken = edges[:, 2].cumsum(), np.zeros(len(inside), dtype=bool)
    starts, ends = edges[:, 0] - joined, edges[:, 1] + joined
    if inside[0] >= _LEAST_INSIDE:
        yield 0, 0
    for peak in (1 + np.argsort(-inside[1:-1], kind="stable")).tolist():
        if inside[peak] < _LEAST_INSIDE:
            break
        first, last = 1 + int(starts[1 : peak + 1].argmax()), peak + int(ends[peak:-1].argmax())
        if not taken[first : last + 1].any():
            taken[first : last + 1] = True
            yield first, last


def _mention(starts: Matrix, ends: Matrix, spans: list[Span]) -> tuple[Span | None, float]:
    """The likeliest run of ordinary tokens, and the probability that the mention starts within it."""
    ordinary = np.array([start < end for start, end in spans])
    chances = np.tril(np.triu(np.outer(starts * ordinary, ends * ordinary)), _LONGEST_MENTION)
    first, last = divmod(int(chances.argmax()), len(spans))
    return (spans[first][0], spans[last][1]) if chances[first, last] else None, float(starts[first : last + 1].sum())


def _sigmoid(odds: Matrix) -> Matrix:
    return np.asarray((1 + np.tanh(odds / 2)) / 2)


def _softmax(logits: Matrix) -> Matrix:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))
