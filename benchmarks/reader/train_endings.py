"""Rebuilds the ending model. It takes about 50 minutes on two cores."""

import argparse
import os
import random
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.reader import changes, corpus
from benchmarks.reader.changes import Change
from benchmarks.reader.labels import Example
from benchmarks.reader.loop import Mask, fit
from benchmarks.reader.network import EndingNetwork
from benchmarks.reader.turns import turns
from kgmem.extract.reader.endings import ENCODER, MOST_TOKENS, Held

_ROUNDS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_UNCHANGING, _DERIVED_AGAIN, _UNRELATED = 7_000, 2_500, 6
_REAL, _REPLAYED = 1_800, 8_000
_DROPOUT, _LOSS_SCALE, _PAIRS_A_BATCH = 0.05, 3, 15

Pair = tuple[Held, str, bool]
"""A fact, a message, and whether the message ends the fact."""


@dataclass(slots=True)
class Item:
    ids: Tensor
    segments: Tensor
    is_ended: bool
    loss: float = 1.0


def look_alikes(examples: list[Example], chance: random.Random) -> list[Pair]:
    """All that is ended, and a sample of the facts that are written or derived to stand beside it."""
    derived = list(changes.derived(examples, chance))
    unchanging = chance.sample([change for change in derived if not change.ended], _UNCHANGING)
    written = _pairs(_written("first"), 3, chance)
    return written + _pairs([*(change for change in derived if change.ended), *unchanging], 1, chance)


def amid_unrelated(examples: list[Example], chance: random.Random) -> list[Pair]:
    """Without these, a message that ends something seems to end anything."""
    written = _written("first")
    ending = changes.with_unrelated([c._replace(standing=[]) for c in written if c.ended], _UNRELATED, chance)
    derived = chance.sample([change for change in changes.derived(examples, chance) if change.ended], _DERIVED_AGAIN)
    unrelated = [pair for pair in _pairs(ending, _UNRELATED, chance) if not pair[2]]
    return unrelated + _pairs(written, 1, chance) + _pairs(changes.with_unrelated(derived, 2, chance), 1, chance)


def affirming(examples: list[Example], chance: random.Random) -> list[Pair]:
    """Ordinary chat about what still holds, with some of the earlier pairs so that those are not forgotten."""
    real = [c for c in changes.derived([x for x in examples if x.source != "written"], chance) if not c.ended]
    new = _pairs(_written("second") * 2, 4, chance) + _pairs(chance.sample(real, _REAL), 2, chance)
    return (
        new
        + chance.sample(_pairs(_written("first"), 1, chance), _REPLAYED)
        + chance.sample(amid_unrelated(examples, chance), _REPLAYED)
    )


def _written(round_name: str) -> list[Change]:
    return [change for change in changes.written(round_name) if not change.is_aside]


def _pairs(found: Iterable[Change], most_standing: int, chance: random.Random) -> list[Pair]:
    return [
        (fact, change.text, fact in change.ended)
        for change in found
        for fact in change.ended + chance.sample(change.standing, min(most_standing, len(change.standing)))
    ]


_STAGES = ((look_alikes, 3, 8e-4), (amid_unrelated, 2, 5e-4), (affirming, 1, 3e-4))
"""Each has its pairs, epochs and rate."""


def loss(network: EndingNetwork, batch: list[Item], kept: Mask) -> Tensor:
    ids = pad_sequence([item.ids for item in batch], batch_first=True)
    segments = pad_sequence([item.segments for item in batch], batch_first=True)
    odds = network.odds(ids, segments, lambda x: x * (kept(x) / (1 - _DROPOUT)))
    wanted = torch.tensor([float(item.is_ended) for item in batch])
    losses = _LOSS_SCALE * functional.binary_cross_entropy_with_logits(odds, wanted, reduction="none")
    for item, own in zip(batch, losses.tolist(), strict=True):
        item.loss = own
    return losses.sum() / _PAIRS_A_BATCH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of public data that benchmarks/data/README.md describes.")
    parser.add_argument("work", type=Path, help="Keeps each stage's weights. A stage that is there is not run again.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    network, tokenizer = EndingNetwork(), Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_TOKENS)
    arguments.work.mkdir(parents=True, exist_ok=True)
    known, chance = turns(arguments.data), random.Random(arguments.seed)
    examples = [example for name in _ROUNDS for example in corpus.examples(name, known)]
    for number, (pairs, epochs, rate) in enumerate(_STAGES, 1):
        encoded = ((tokenizer.encode(str(fact), text), is_ended) for fact, text, is_ended in pairs(examples, chance))
        items = [Item(torch.tensor(each.ids), torch.tensor(each.type_ids), is_ended) for each, is_ended in encoded]
        path = arguments.work / f"endings-{number}.safetensors"
        if not path.exists():
            print(f"Stage {number}: {len(items):,} pairs", flush=True)
            options = {"noise": _DROPOUT, "seed": arguments.seed, "threads": arguments.threads}
            fit(network, partial(loss, network), items, epochs, rate, 0.0, **options)
            save_file({name: tensor.half() for name, tensor in network.state_dict().items()}, path)
        network.load_state_dict(load_file(path))


if __name__ == "__main__":
    main()
