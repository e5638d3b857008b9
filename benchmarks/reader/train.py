"""Rebuilds the reader's weights. It takes about an hour and a half on two cores."""

import argparse
import os
import random
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from benchmarks.reader import corpus
from benchmarks.reader.fitting import Item, fit, item_of
from benchmarks.reader.network import Network
from benchmarks.reader.turns import turns
from kgmem.extract.reader.scheme import ENCODER

# For each round of labels: the epochs over all labels so far, and the learning rate at their start and end.
_STAGES = {"first": (1, 1e-3, 0.0), "second": (1, 1e-3, 8e-4), "third": (2, 8e-4, 0.0), "fourth": (1, 3e-4, 0.0)}
# The last round is small, and aimed at what was still wrong. It is repeated amid a share of the others.
_LAST_REPEATS, _LAST_SHARE_OF_OTHERS = 3, 0.1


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
    chance, items, known = random.Random(arguments.seed), list[Item](), turns(arguments.data)
    for number, (name, schedule) in enumerate(list(_STAGES.items())[: arguments.stages], 1):
        examples = [example for example in corpus.examples(name, known) if not example.is_aside]
        if number == len(_STAGES):
            items, examples = chance.sample(items, int(_LAST_SHARE_OF_OTHERS * len(items))), examples * _LAST_REPEATS
        items += filter(None, (item_of(example, tokenizer) for example in corpus.with_earlier_turns(examples, chance)))
        path = arguments.work / f"stage-{number}.safetensors"
        if not path.exists():
            print(
                f"Stage {number}: {len(items):,} messages, {sum(len(item.ids) for item in items):,} tokens", flush=True
            )
            fit(network, items, *schedule, seed=arguments.seed + number, threads=arguments.threads)
            save_file({name: value.half() for name, value in network.state_dict().items()}, path)
        network.load_state_dict(load_file(path))


if __name__ == "__main__":
    main()
