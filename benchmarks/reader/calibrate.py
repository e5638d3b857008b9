"""Makes the shipped file from trained weights, by fitting logistic models to examples kept from training.

They give the probability that a fact or an ending of the reader's is right, that a fact of the rules' is, that a
property or an instruction replaces another, and that a message ends a fact of each predicate.
"""

import argparse
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from sklearn.linear_model import LogisticRegression

from benchmarks import cases
from benchmarks.conversations import DATA
from benchmarks.reader import changes, corpus
from benchmarks.reader.labels import Example
from benchmarks.reader.measure import turn_of
from benchmarks.reader.pairs import pairs
from benchmarks.reader.scoring import Score, Triple, ends_something, is_right
from benchmarks.reader.turns import turns
from kgmem.catalogue import Catalogue
from kgmem.embed.compiled import on_each_core
from kgmem.extract import Statement, Turn
from kgmem.extract.merging import evidence
from kgmem.extract.reader.pairs import evidence as pair_evidence
from kgmem.extract.reader.scheme import ENDABLE, PREDICATES
from kgmem.extract.reader.statements import read
from kgmem.extract.reader.tagger import SHIPPED, Tagger
from kgmem.extract.rules import by_rules

# The other rounds' messages were chosen for being hard, and so would bend the probabilities.
_UNBIASED = ("first", "second", "fifth", "tenth")
# Half of the tests' cases join in, so that plain statements which the rules have always read stay read.
_SUITE = [Path("tests/extract/cases", language) for language in ("chinese", "english")]

_UNCHANGING, _STATE_PENALTY = 16_000, 10

Rows = list[tuple[np.ndarray, int]]


def fitted(name: str, rows: Rows, penalty: float = 1 / 3) -> dict[str, np.ndarray]:
    model = LogisticRegression(C=1 / penalty, max_iter=1_000).fit(*zip(*rows, strict=True))
    # safetensors writes an array as if its rows came first, whatever its order in memory.
    return {
        f"{name}.weight": model.coef_.astype(np.float32, order="C"),
        f"{name}.bias": model.intercept_.astype(np.float32),
    }


def of_the_reader(tagger: Tagger, aside: list[Example]) -> dict[str, np.ndarray]:
    tagged = on_each_core(lambda example: tagger.tag(example.earlier, example.text).facts, aside)
    found = [(fact, example) for example, facts in zip(aside, tagged, strict=True) for fact in facts]
    endings = [(fact.evidence, ends_something(fact, x)) for fact, x in found if fact.has("ended") and fact.object]
    return fitted("calibration", [(fact.evidence, is_right(fact, x)) for fact, x in found]) | fitted("ending", endings)


def of_the_rules(tagger: Tagger, aside: list[Example], short: list[cases.Case]) -> dict[str, np.ndarray]:
    """`short` has cases, of which the last message is judged, since real chat has few plain statements."""
    rows: Rows = []
    for number, statement, row in _ruled(tagger, [turn_of(example) for example in aside]):
        (score := Score()).add(aside[number], [Triple.stated(statement)])
        rows.append((row, bool(score.right)))
    for number, statement, row in _ruled(tagger, [case.turns()[-1] for case in short]):
        named = [each for each in short[number].expected if each.holds is not False]
        # A case cannot foresee the rules' use of a clause's own verb as the predicate.
        named = named if statement.predicate in PREDICATES else [replace(each, predicates="*") for each in named]
        rows.append((row, any(each.matches(statement) for each in named)))
    return fitted("agreement", rows)


def _ruled(tagger: Tagger, given: list[Turn]) -> Iterator[tuple[int, Statement, np.ndarray]]:
    catalogue = Catalogue()
    for number, (turn, ruled) in enumerate(zip(given, by_rules(given), strict=True)):
        if standing := [statement for statement in ruled if statement.stance == "holds"]:
            candidates = [each.statement for each in read([turn], tagger, catalogue)[0].candidates]
            yield from ((number, s, evidence(s, candidates, turn.episode.text, catalogue)) for s in standing)


def of_pairs(tagger: Tagger, scenarios: list[Example]) -> dict[str, np.ndarray]:
    aside = [pair for pair in pairs(scenarios) if pair.is_aside and pair.is_asked]
    return fitted("replacing", on_each_core(lambda p: (pair_evidence(p.earlier, p.later, tagger), p.replaces), aside))


def of_changes(tagger: Tagger, examples: list[Example]) -> dict[str, np.ndarray]:
    """Which predicate an English message ends, if any. Unlike the others, it is fitted to examples for training."""
    rows = [
        (change.text, number)
        for change in changes.written()
        for number in sorted({1 + ENDABLE.index(fact.predicate) for fact in change.ended}) or [0]
        if not change.is_aside
    ]
    plain = [x.text for x in changes.readable(examples) if not any("ended" in label.flags for label in x.labels)]
    rows += [(text, 0) for text in random.Random(0).sample(plain, _UNCHANGING)]
    states = on_each_core(lambda row: (tagger.tag("", row[0]).mean_state, row[1]), rows)
    return fitted("endable", states, penalty=_STATE_PENALTY)


def _cases_in(folder: Path) -> list[cases.Case]:
    return [case for path in sorted(folder.glob("*.txt")) for case in cases.load(path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of public data that benchmarks/data/README.md describes.")
    parser.add_argument("weights", type=Path, help="The last stage that benchmarks.reader.train wrote.")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    known, weights, tagger = turns(arguments.data), load_file(arguments.weights), Tagger(arguments.weights)
    examples = [example for name in _UNBIASED for example in corpus.examples(name, known)]
    aside = [example for example in examples if example.is_aside]
    weights |= of_changes(tagger, [example for example in examples if not example.is_aside])
    weights |= of_the_reader(tagger, aside) | of_pairs(tagger, corpus.examples("fifth", known))
    save_file(weights, arguments.out)
    short = _cases_in(DATA / "calibration")
    short += [case for folder in _SUITE for case in _cases_in(folder)[1::2]]
    save_file(weights | of_the_rules(Tagger(arguments.out), aside, short), arguments.out)


if __name__ == "__main__":
    main()
