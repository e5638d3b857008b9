"""Fits the linear probes of `kgmem.embed.probes` to each default embedder, from model-written messages."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from safetensors.numpy import save
from sklearn.linear_model import LogisticRegression

from benchmarks.cached_embedder import CachedEmbedder
from benchmarks.conversations import Conversation, data_lines
from benchmarks.lives import Filler
from kgmem.embed.protocol import Matrix, unit_rows
from kgmem.engine.embedders import ENGLISH, MULTILINGUAL
from kgmem.lang import language_of

_FILLER_LINES = 1_000
_STEPS, _RATE, _SHARPNESS, _RESTRAINT = 50, 3e-3, 15, 0.02


@dataclass(slots=True)
class _Labels:
    """Texts with whether each has the property."""

    lasting: dict[str, bool] = field(default_factory=dict)
    change: dict[str, bool] = field(default_factory=dict)
    needs_memory: dict[str, bool] = field(default_factory=dict)
    updates: dict[str, str] = field(default_factory=dict)
    """For a message, a later one that changes what it said."""
    needs: dict[str, str] = field(default_factory=dict)
    """For a request, the message that it needs."""


def fitted(lives: Sequence[Conversation], people: Sequence[Conversation], filler: Filler) -> bytes:
    """The content of `probes.safetensors`."""
    labels, tensors = _labels(lives, people, filler), {}
    for name in (ENGLISH, MULTILINGUAL):
        embedder = CachedEmbedder(name)
        tensors[f"messages:{name}"] = np.stack([_probe(embedder, labels.lasting), _probe(embedder, labels.change)])
        tensors[f"queries:{name}"] = _probe(embedder, labels.needs_memory, query=True)
        tensors[f"subject:{name}"] = _turning(embedder, labels.updates)
        tensors[f"need:{name}"] = _turning(embedder, labels.needs, query=True)
    return save(tensors)


def _labels(lives: Sequence[Conversation], people: Sequence[Conversation], filler: Filler) -> _Labels:
    labels, chance = _Labels(), random.Random(0)
    for line in data_lines("statements/*/*"):
        said, _, facts = line.rpartition(" => ")
        if " >> " not in said:
            kept = [fact for fact in facts.split(" ;; ") if fact != "-" and not fact.endswith("minor")]
            labels.lasting[said], labels.change[said] = bool(kept), any("| ended" in fact for fact in kept)
    for _, said, requests in (line.split(" | ") for line in data_lines("preferences/training*")):
        labels.lasting[said], labels.change[said] = True, False
        labels.needs_memory[requests.split(" ;; ")[0]] = True
        labels.needs |= dict.fromkeys(requests.split(" ;; "), said)
    for old, new, request in (line.split(" | ") for line in data_lines("updates/*")):
        labels.lasting |= {old: True, new: True}
        labels.change |= {old: False, new: True}
        labels.needs_memory[request], labels.needs[request], labels.updates[old] = True, new, new
    labels.needs_memory |= dict.fromkeys(data_lines("impersonal.txt"), False)
    strangers = [line for language in ("en", "zh") for line in filler.lines(language, _FILLER_LINES, chance)]
    for line in (*data_lines("trivia.txt"), *strangers):
        labels.lasting[line] = labels.change[line] = False
    for life in lives:
        _label_life(life, labels)
    # The network must not learn to trust a probe from questions that the probe was fitted to.
    for question in (question for person in people for question in person.questions):
        labels.needs.pop(question.text, None)
    return labels


def _label_life(life: Conversation, labels: _Labels) -> None:
    said = {m["id"]: m["content"] for m in life.messages if m["role"] == "user" and m["id"].startswith("m")}
    labels.lasting |= dict.fromkeys(said.values(), False)
    labels.change |= dict.fromkeys(said.values(), False)
    for question in life.questions:
        needed = [text for key, text in said.items() if any(key in piece for piece in question.evidence)]
        stale = [text for text in said.values() if any(old.lower() in text.lower() for old in question.stale)]
        labels.lasting |= dict.fromkeys(needed + stale, True)
        labels.change |= dict.fromkeys(stale[1:] + needed[:1] if stale else (), True)
        labels.needs_memory[question.text] = bool(question.evidence)


def _readable(embedder: CachedEmbedder, text: str) -> bool:
    return embedder.name == MULTILINGUAL or language_of(text).spaced


def _probe(embedder: CachedEmbedder, labels: dict[str, bool], *, query: bool = False) -> Matrix:
    """Logistic regression with the classes weighed alike, so that log odds of 0 say nothing."""
    texts = [text for text in labels if _readable(embedder, text)]
    vectors = embedder.embed(texts, query=query)
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0).mean()
    model = LogisticRegression(C=0.01, class_weight="balanced", max_iter=500)
    model.fit((vectors - mean) / spread, [labels[text] for text in texts])
    weights = model.coef_[0] / spread
    return np.append(weights, model.intercept_[0] - weights @ mean).astype(np.float32)


def _turning(embedder: CachedEmbedder, pairs: dict[str, str], *, query: bool = False) -> Matrix:
    """A matrix near the identity, under which each text picks its own partner out of them all."""
    texts = [text for text in pairs if _readable(embedder, text)]
    partners, own = np.unique([pairs[text] for text in texts], return_inverse=True)
    sources, targets = embedder.embed(texts, query=query), embedder.embed(partners.tolist())
    sources, targets = (torch.from_numpy(unit_rows(v - targets.mean(axis=0))) for v in (sources, targets))
    turn = torch.zeros(sources.shape[1], sources.shape[1], requires_grad=True)
    optimiser = torch.optim.Adam([turn], _RATE)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        likeness = torch.nn.functional.normalize(sources + sources @ turn) @ targets.T
        loss = torch.nn.functional.cross_entropy(_SHARPNESS * likeness, torch.from_numpy(own))
        (loss + _RESTRAINT * turn.square().sum()).backward()
        optimiser.step()
    return (np.eye(len(turn)) + turn.detach().numpy()).astype(np.float16)
