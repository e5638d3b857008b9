"""The training loop of both networks."""

import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from benchmarks.reader.network import Adaptable

_TOKENS_A_BATCH, _BATCHES_A_STEP = 500, 2
_WARM_UP, _DECAYING, _HEAD_RATE_GAIN = 100, 0.7, 2
# An example that the last epoch got right with ease is skipped two times in three.
_EASY_LOSS = 0.3


class Item(Protocol):
    ids: Tensor
    loss: float
    """Its own, when it was last seen."""


T = TypeVar("T", bound=Item)
Mask = Callable[[Tensor], Tensor]
"""Draws which elements of a tensor are kept."""


def fit(
    network: Adaptable,
    loss_of: Callable[[list[T], Mask], Tensor],
    items: Sequence[T],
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

    def gradients(batch: list[T], draws: np.random.Generator) -> tuple[Tensor | None, ...]:
        loss = loss_of(batch, lambda x: torch.from_numpy(draws.random(x.shape, dtype=np.float32) >= noise))
        return torch.autograd.grad(loss, parameters, materialize_grads=True)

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


def _batches(items: list[T], chance: random.Random) -> list[list[T]]:
    """Of examples with like lengths, so that little is padding."""
    batches: list[list[T]] = [[]]
    for item in sorted(items, key=lambda item: len(item.ids) + 2 * chance.random()):
        if (len(batches[-1]) + 0.5) * len(item.ids) > _TOKENS_A_BATCH:
            batches.append([])
        batches[-1].append(item)
    chance.shuffle(batches)
    return batches
