"""Makes the shipped file from trained weights, by fitting two logistic models to examples kept from training.

One gives the probability that a fact of the reader's is right, and the other that one of the rules' is.
"""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from sklearn.linear_model import LogisticRegression

from benchmarks.reader import corpus
from benchmarks.reader.measure import turn_of
from benchmarks.reader.scoring import Score, Triple, is_right
from benchmarks.reader.turns import turns
from kgmem.catalogue import Catalogue
from kgmem.embed.compiled import on_each_core
from kgmem.extract.merging import evidence
from kgmem.extract.reader.statements import read
from kgmem.extract.reader.tagger import SHIPPED, Tagger
from kgmem.extract.rules import by_rules


def fitted(name: str, rows: list[tuple[np.ndarray, bool]]) -> dict[str, np.ndarray]:
    model = LogisticRegression(C=3, max_iter=1_000).fit(*zip(*rows, strict=True))
    return {f"{name}.weight": model.coef_.astype(np.float32), f"{name}.bias": model.intercept_.astype(np.float32)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of public data that benchmarks/data/README.md describes.")
    parser.add_argument("weights", type=Path, help="The last stage that benchmarks.reader.train wrote.")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    known, weights = turns(arguments.data), load_file(arguments.weights)
    # The third round's messages were chosen for being hard, and so would bend the probabilities.
    aside = [example for name in corpus.ROUNDS[:2] for example in corpus.examples(name, known) if example.is_aside]

    tagger = Tagger(arguments.weights)
    tagged = on_each_core(lambda example: tagger.tag(example.earlier, example.text), aside)
    pairs = zip(aside, tagged, strict=True)
    weights |= fitted("calibration", [(fact.evidence, is_right(fact, x)) for x, facts in pairs for fact in facts])
    save_file(weights, arguments.out)

    tagger, rows = Tagger(arguments.out), []
    given = [turn_of(example) for example in aside]
    for example, turn, ruled in zip(aside, given, by_rules(given), strict=True):
        standing = [statement for statement in ruled if statement.stance == "holds"]
        candidates = [each.statement for each in read([turn], tagger, Catalogue())[0]] if standing else []
        for statement in standing:
            (score := Score()).add(example, [Triple.stated(statement)])
            rows.append((evidence(statement, candidates, example.text), bool(score.right)))
    save_file(weights | fitted("agreement", rows), arguments.out)


if __name__ == "__main__":
    main()
