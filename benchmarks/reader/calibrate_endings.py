"""Makes the ending model's shipped file from trained weights, and measures it on the examples kept from training."""

import argparse
import random
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from sklearn.metrics import average_precision_score

from benchmarks.reader import changes
from benchmarks.reader.calibrate import fitted
from kgmem.embed.compiled import on_each_core
from kgmem.embed.loading import load_embedder
from kgmem.engine.embedders import ENGLISH
from kgmem.extract.reader.endings import SHIPPED, EndingModel
from kgmem.extract.reader.tagger import load_tagger

_UNRELATED = 12
"""For each message: about as many as a small memory has that the tagger cannot rule out."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="The last stage that benchmarks.reader.train_endings wrote.")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    model, tagger = EndingModel(arguments.weights), load_tagger()
    aside = [change for change in changes.written() if change.is_aside]
    aside = list(changes.with_unrelated(aside, _UNRELATED, random.Random(0)))
    chances = {change.text: tagger.endable(tagger.tag("", change.text).mean_state) for change in aside}
    pairs = [(fact, change.text, fact in change.ended) for change in aside for fact in change.ended + change.standing]
    facts, texts, is_ended = zip(*pairs, strict=True)
    evidence = np.array(on_each_core(lambda pair: model.evidence(*pair[:2], chances[pair[1]]), pairs))
    calibration = fitted("calibration", list(zip(evidence, is_ended, strict=True)))
    save_file(load_file(arguments.weights) | calibration, arguments.out)

    embed = load_embedder(ENGLISH).embed
    cosines = (embed([str(fact) for fact in facts]) * embed(texts, query=True)).sum(axis=1)
    simple = np.column_stack([cosines / cosines.std(), evidence[:, 1:]])
    scores = {
        "the tagger and the embedder": simple @ fitted("", list(zip(simple, is_ended, strict=True)))[".weight"][0],
        "the cross-encoder": evidence[:, 0],
        "the tagger and the cross-encoder": evidence @ calibration["calibration.weight"][0],
    }
    print(f"{sum(is_ended)} of {len(pairs)} facts are ended. Average precision:")
    for name, score in scores.items():
        print(f"{average_precision_score(is_ended, score):.3f} {name}")


if __name__ == "__main__":
    main()
