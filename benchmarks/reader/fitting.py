"""Fits the reader's network to labelled examples."""

import random
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.reader.labels import Example
from benchmarks.reader.network import Network
from benchmarks.reader.pairs import Pair
from kgmem.extract.reader.scheme import BEGINS, CONTINUES, FLAGS, PREDICATES, SPEAKER, TEAM, tokenise
from kgmem.lang.segments import Span

_IGNORED, _PADDING, _MASK = -100, 1, 250_001
_LAST_SPECIAL = 3
_PAIR_WEIGHT = 3
_TOKENS_A_BATCH, _BATCHES_A_STEP = 500, 2
_WARM_UP, _DECAYING, _HEAD_RATE_GAIN = 100, 0.7, 2
_TOKENS_AN_OBJECT, _OBJECTS_A_BATCH = 4, 12
# An example that the last epoch got right with ease is skipped two times in three.
_EASY_LOSS = 0.3
_MOST_TOKENS = 192


@dataclass(slots=True, eq=False)
class Item:
    """An example as tensors."""

    ids: Tensor
    tags: Tensor
    token_predicates: Tensor
    objects: Tensor
    """A row for each: first and last token, predicate, the four pointers, then the flags."""
    replaces: bool | None = None
    """For a pair, which has no tags or objects."""
    loss: float = 1.0


def item_of(example: Example, tokenizer: Tokenizer) -> Item | None:
    """None if it is too long to be worth its cost."""
    ids, spans = tokenise(tokenizer, example.earlier, example.text)
    if len(ids) > _MOST_TOKENS:
        return None

    def tokens(span: Span | str | None) -> tuple[int, int]:
        if not isinstance(span, tuple):
            return (len(ids) + TEAM,) * 2 if span == "we" else (SPEAKER,) * 2
        covered = [at for at, (start, end) in enumerate(spans) if max(start, span[0]) < min(end, span[1])] or [0]
        return covered[0], covered[-1]

    tags, predicates, rows = torch.zeros(len(ids), dtype=torch.long), torch.full((len(ids),), _IGNORED), []
    # Of objects that overlap, the one that matters more is tagged.
    for label in sorted(example.labels, key=lambda label: "minor" in label.flags):
        (first, last), predicate = tokens(label.object), PREDICATES.index(label.predicate)
        if not tags[first : last + 1].any():
            tags[first], tags[first + 1 : last + 1], predicates[first : last + 1] = BEGINS, CONTINUES, predicate
            name = tokens(label.name) if label.predicate == "property" else (_IGNORED, _IGNORED)
            rows.append([first, last, predicate, *tokens(label.subject), *name, *(f in label.flags for f in FLAGS)])
    return Item(torch.tensor(ids), tags, predicates, torch.tensor(rows, dtype=torch.long).reshape(-1, 7 + len(FLAGS)))


def item_of_pair(pair: Pair, tokenizer: Tokenizer) -> Item:
    ids = torch.tensor(tokenise(tokenizer, pair.earlier, pair.later).ids)
    ignored, none = torch.full_like(ids, _IGNORED), torch.zeros(0, 7 + len(FLAGS), dtype=torch.long)
    return Item(ids, ignored, ignored, none, pair.replaces)


def fit(
    network: Network,
    items: Sequence[Item],
    epochs: int,
    rate: float,
    last_rate: float,
    *,
    noise: float,
    seed: int,
    threads: int,
) -> None:
    """`noise` is the share of tokens that are masked, and of activations that are dropped.

    The result does not depend on `threads`: each takes whole batches, whose gradients are summed in order.
    """
    chance, parameters = random.Random(seed), list(network.parameters())
    adapters = list(network.layers.parameters())
    heads = [p for p in parameters if all(p is not adapter for adapter in adapters)]
    optimiser = torch.optim.AdamW([{"params": adapters}, {"params": heads}], betas=(0.9, 0.98), fused=True)
    steps, began = 0, time.monotonic()

    def gradients(batch: list[Item], draws: np.random.Generator) -> tuple[Tensor | None, ...]:
        return torch.autograd.grad(_loss(network, batch, noise, draws), parameters, materialize_grads=True)

    torch.set_num_threads(1)
    network.merge()
    with threadpool_limits(1), ThreadPoolExecutor(threads, initializer=lambda: torch.set_num_threads(1)) as pool:
        for epoch in range(epochs):
            batches = _batches([item for item in items if item.loss > _EASY_LOSS or chance.random() < 1 / 3], chance)
            for at in range(0, len(batches), _BATCHES_A_STEP):
                draws = np.random.default_rng([seed, steps]).spawn(_BATCHES_A_STEP)
                parts = list(pool.map(gradients, batches[at : at + _BATCHES_A_STEP], draws))
                for parameter, own in zip(parameters, zip(*parts, strict=True), strict=True):
                    parameter.grad = sum(own[1:], own[0])
                steps += 1
                left = 1 - (epoch + at / len(batches)) / epochs
                for group, gain in zip(optimiser.param_groups, (1, _HEAD_RATE_GAIN), strict=True):
                    group["lr"] = (
                        gain * min(steps / _WARM_UP, 1) * (last_rate + (rate - last_rate) * min(1, left / _DECAYING))
                    )
                torch.nn.utils.clip_grad_norm_(parameters, 1.0)
                optimiser.step()
                network.merge()
                if steps % 100 == 0:
                    loss = sum(item.loss for batch in batches[max(0, at - 198) : at] for item in batch) / 198
                    print(
                        f"{1 - left:.0%} after {(time.monotonic() - began) / 60:.1f} min, loss {loss:.2f}", flush=True
                    )


def _batches(items: list[Item], chance: random.Random) -> list[list[Item]]:
    """Of examples with like lengths, so that little is padding."""
    batches: list[list[Item]] = [[]]
    for item in sorted(items, key=lambda item: len(item.ids) + 2 * chance.random()):
        if (len(batches[-1]) + 0.5) * len(item.ids) > _TOKENS_A_BATCH:
            batches.append([])
        batches[-1].append(item)
    chance.shuffle(batches)
    return batches


def _loss(network: Network, batch: list[Item], noise: float, draws: np.random.Generator) -> Tensor:
    def kept(x: Tensor) -> Tensor:
        return torch.from_numpy(draws.random(x.shape, dtype=np.float32) >= noise)

    ids = pad_sequence([item.ids for item in batch], batch_first=True, padding_value=_PADDING)
    tags = pad_sequence([item.tags for item in batch], batch_first=True, padding_value=_IGNORED)
    predicates = pad_sequence([item.token_predicates for item in batch], batch_first=True, padding_value=_IGNORED)
    present = ids != _PADDING
    is_pair, replaces = torch.tensor([(item.replaces is not None, bool(item.replaces)) for item in batch]).float().T
    # One word may be all that tells the two of a pair apart.
    shown = ids.where(kept(ids) | (ids <= _LAST_SPECIAL) | is_pair.bool()[:, None], _MASK)
    states = network.upper(network.lower(shown, present), present, lambda x: x * (kept(x) / (1 - noise)))
    by_token = _entropy(network.tags(states), tags) + _entropy(network.token_predicates(states), predicates) / 3
    losses = by_token.sum(1) / _TOKENS_AN_OBJECT * 2
    rows = torch.tensor([number for number, item in enumerate(batch) for _ in item.objects], dtype=torch.long)
    if len(rows):
        objects = torch.cat([item.objects for item in batch])
        predicate, flags, pointers = network.of_spans(states, present, torch.cat([rows[:, None], objects[:, :2]], 1))
        by_object = (
            functional.cross_entropy(predicate, objects[:, 2], reduction="none")
            + functional.cross_entropy(pointers, objects[:, 3:7], reduction="none").sum(1) / 2
            + functional.binary_cross_entropy_with_logits(flags, objects[:, 7:].float(), reduction="none").sum(1)
            + _edge_loss(network.edges(states)[rows], present[rows], objects[:, :2])
        )
        losses = losses.index_add(0, rows, by_object)
    odds = network.pairs((states * present[..., None]).sum(1) / present.sum(1, keepdim=True))[:, 0]
    losses = losses + _PAIR_WEIGHT * is_pair * functional.binary_cross_entropy_with_logits(
        odds, replaces, reduction="none"
    )
    for item, loss in zip(batch, losses.tolist(), strict=True):
        item.loss = loss
    return losses.sum() / _OBJECTS_A_BATCH


def _edge_loss(edges: Tensor, present: Tensor, spans: Tensor) -> Tensor:
    """For each object, the entropy of its two ends given one of its tokens, averaged over those tokens."""
    first, last, places = spans[:, :1], spans[:, 1:], torch.arange(edges.shape[1])
    joined = edges[..., 2].cumsum(1)
    starts, ends = (
        x.masked_fill(~present | (places == 0), -1e4) for x in (edges[..., 0] - joined, edges[..., 1] + joined)
    )
    totals = starts.logcumsumexp(1) + ends.flip(1).logcumsumexp(1).flip(1)
    inside = (first <= places) & (places <= last) & (first > 0)
    return ((totals - starts.gather(1, first) - ends.gather(1, last)) * inside).sum(1) / inside.sum(1).clamp(min=1)


def _entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(logits.transpose(1, 2), wanted, reduction="none")
