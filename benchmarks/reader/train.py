"""Rebuilds the reader's weights. It takes four to five hours on two cores."""

import argparse
import os
import random
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from benchmarks.reader import corpus
from benchmarks.reader.fitting import Item, item_of, item_of_pair, loss
from benchmarks.reader.loop import fit
from benchmarks.reader.network import Network
from benchmarks.reader.pairs import Pair, alternatives, for_training, pairs, within_settings
from benchmarks.reader.turns import turns
from kgmem.extract.reader.scheme import ENCODER


class Stage(NamedTuple):
    round: str | None
    """The labels that it adds."""
    epochs: int
    rate: float
    last_rate: float
    repeats: int = 1
    """Of the new written examples, which aim at what was still wrong."""
    share_of_older: float = 1.0
    again: tuple[str, ...] = ()
    """Earlier rounds whose written examples come once more, so that what they mended stays mended."""
    tables: tuple[Callable[[random.Random], list[Pair]], ...] = ()
    """Where more pairs come from. With any, the scenarios' pairs come once more too."""
    is_averaged: bool = False
    """Whether it ends at the mean of its first and last weights, which forgets less."""
    noise: float = 0.0
    """The share of tokens and activations that are hidden. Without it the network learns its examples by heart."""


_TERSE = ("sixth", "seventh", "ninth")
_STAGES = (
    Stage("first", 1, 1e-3, 0.0),
    Stage("second", 1, 1e-3, 8e-4),
    Stage("third", 2, 8e-4, 0.0),
    Stage("fourth", 1, 3e-4, 0.0, repeats=3, share_of_older=0.1),
    Stage(None, 1, 6e-4, 5e-4, share_of_older=0.8),
    Stage("fifth", 1, 6e-4, 0.0, repeats=3, share_of_older=0.35),
    Stage("sixth", 1, 3e-4, 0.0, repeats=7, share_of_older=0.08, tables=(alternatives,) * 2),
    Stage("seventh", 1, 2e-4, 0.0, repeats=6, share_of_older=0.05, again=("fourth", "sixth")),
    Stage(
        "eighth",
        1,
        5e-4,
        0.0,
        repeats=4,
        share_of_older=0.2,
        again=("fourth", "fifth", *("sixth", "seventh") * 3),
        tables=(within_settings,),
        is_averaged=True,
    ),
    Stage(None, 1, 3e-4, 0.0, share_of_older=0.7, again=("third", "fourth", *("sixth", "seventh", "eighth") * 2)),
    Stage(
        "ninth",
        1,
        2e-4,
        0.0,
        repeats=6,
        share_of_older=0.04,
        again=("fourth", *("sixth", "seventh") * 4),
        tables=(alternatives,) * 2,
        is_averaged=True,
    ),
    Stage(None, 1, 7e-4, 7e-4, noise=0.17),
    Stage("tenth", 1, 4e-4, 1.5e-4, repeats=2, share_of_older=0.6, again=_TERSE, tables=(within_settings,), noise=0.12),
    Stage(
        None,
        1,
        1.5e-4,
        0.0,
        share_of_older=0.2,
        again=("fourth", "eighth", *_TERSE * 6),
        tables=(alternatives,) * 2,
        noise=0.08,
    ),
    Stage(
        "eleventh",
        1,
        1.2e-4,
        0.0,
        repeats=6,
        share_of_older=0.12,
        again=("third", "third", "fourth", *_TERSE * 3),
        tables=(alternatives,),
        noise=0.05,
    ),
    Stage(
        "twelfth", 1, 8e-5, 0.0, repeats=16, share_of_older=0.04, again=("third", "eleventh", *_TERSE * 4), noise=0.03
    ),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of public data that benchmarks/data/README.md describes.")
    parser.add_argument("work", type=Path, help="Keeps each stage's weights. A stage that is there is not run again.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stages", type=int, default=len(_STAGES), help="Stop after this many.")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(arguments.seed)
    network, tokenizer = Network(), Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    tokenizer.no_truncation()
    chance, older, known = random.Random(arguments.seed), list[Item](), turns(arguments.data)
    for number, stage in enumerate(_STAGES[: arguments.stages], 1):
        examples = [x for x in corpus.examples(stage.round, known) if not x.is_aside] if stage.round else []
        items = chance.sample(older, int(stage.share_of_older * len(older))) if stage.share_of_older < 1 else older
        aimed = [example for example in examples if example.source == "written"]
        shown = corpus.with_earlier_turns(examples + aimed * (stage.repeats - 1), chance)
        new = [item for example in shown if (item := item_of(example, tokenizer))]
        compared = [item_of_pair(pair, tokenizer) for pair in for_training(pairs(aimed) * stage.repeats, chance)]
        items, older = items + new + compared, older + new[: len(examples)] + compared
        replayed = (
            x for name in stage.again for x in corpus.examples(name, known) if x.source == "written" and not x.is_aside
        )
        items += filter(None, (item_of(example, tokenizer) for example in replayed))
        if stage.tables:
            again = for_training(pairs(corpus.examples("fifth", known)), chance)
            tabled = [pair for table in stage.tables for pair in table(chance)]
            items += [item_of_pair(pair, tokenizer) for pair in tabled + again]
        path = arguments.work / f"stage-{number}.safetensors"
        if not path.exists():
            print(
                f"Stage {number}: {len(items):,} messages, {sum(len(item.ids) for item in items):,} tokens", flush=True
            )
            schedule, start = (stage.epochs, stage.rate, stage.last_rate), deepcopy(network.state_dict())
            fit(
                network,
                partial(loss, network, stage.noise),
                items,
                *schedule,
                noise=stage.noise,
                seed=arguments.seed + number,
                threads=arguments.threads,
            )
            end = network.state_dict()
            save_file(
                {name: ((start[name] + x) / 2 if stage.is_averaged else x).half() for name, x in end.items()}, path
            )
        network.load_state_dict(network.state_dict() | load_file(path))


if __name__ == "__main__":
    main()
