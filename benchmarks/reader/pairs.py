"""Pairs of properties and of instructions, from the scenarios in which each carries a flag for its identity."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from benchmarks.conversations import DATA, data_lines
from benchmarks.reader.labels import Example, Label
from kgmem.extract.reader.pairs import as_compared
from kgmem.extract.reader.scheme import worded
from kgmem.facts.linking import may_be_one
from kgmem.model import TEAM, USER, Statement

IDENTITY = re.compile(r"([rs])(\d+)[a-z]+")
_ASIDE_ONE_IN, _UNLIKE_PAIRS = 6, 4


class Pair(NamedTuple):
    earlier: str
    later: str
    replaces: bool
    is_aside: bool
    """Whether its scenario is kept from training, for calibration and the measure."""
    is_asked: bool = True
    """Whether the product would put it to the reader at all."""


def scenarios(examples: list[Example]) -> Iterator[tuple[bool, list[tuple[str, Statement]]]]:
    """Whether each is kept from training, and its facts in order, each with its identity."""
    found: defaultdict[tuple[str, str], list[tuple[str, Statement]]] = defaultdict(list)
    for example in examples:
        for label in (label for label in example.labels if label.object and "ended" not in label.flags):
            for identity in filter(None, map(IDENTITY.fullmatch, label.flags)):
                found[identity[1], identity[2]].append((identity[0], _statement(label, example.whole)))
    return ((int(number) % _ASIDE_ONE_IN == 0, facts) for (_, number), facts in found.items())


def pairs(examples: list[Example]) -> list[Pair]:
    return [
        Pair(as_compared(earlier), as_compared(later), one == other, is_aside, may_be_one(earlier, later))
        for is_aside, facts in scenarios(examples)
        for (one, earlier), (other, later) in combinations(facts, 2)
    ]


def alternatives(chance: random.Random) -> list[Pair]:
    """From a table in which each line has wordings that replace each other, and none that another line's do."""
    lines = [[_alternative(cell) for cell in line.split(" | ")] for line in data_lines("statements/alternatives.txt")]
    found = [Pair(one, other, True, False) for line in lines for one, other in permutations(line, 2)]
    for line in lines:
        others = [
            text for other in lines if other is not line for text in other if (" = " in text) == (" = " in line[0])
        ]
        for one in line:
            # Those that share words are the hard ones.
            alike = sorted(others, key=lambda text: chance.random() - len(set(one.split()) & set(text.split())))
            found += [Pair(*chance.sample([one, other], 2), False, False) for other in alike[:_UNLIKE_PAIRS]]
            found += [Pair(*chance.sample([one, other], 2), False, False) for other in chance.sample(others, 2)]
    return found


def within_settings(chance: random.Random) -> list[Pair]:
    """From a like table whose lines come in blocks. Those of one block look alike, and govern different things."""
    found = []
    for block in (DATA / "statements" / "settings.txt").read_text(encoding="utf-8").strip().split("\n\n"):
        cells = [(line, _alternative(cell)) for line in block.split("\n") for cell in line.split(" | ")]
        every = [Pair(one, other, ours == theirs, False) for (ours, one), (theirs, other) in permutations(cells, 2)]
        for replaces, share in ((True, 0.55), (False, 0.13)):
            found += [pair for pair in every if pair.replaces == replaces and chance.random() < share]
    return found


def _alternative(cell: str) -> str:
    return worded(*cell.split(" ; ")) if " ; " in cell else cell


def for_training(found: list[Pair], chance: random.Random) -> list[Pair]:
    """Each pair that replaces in both orders, since those are few, and half of the others in either."""
    chosen = []
    for pair in (pair for pair in found if not pair.is_aside):
        both = [pair, pair._replace(earlier=pair.later, later=pair.earlier)]
        chosen += both if pair.replaces else [chance.choice(both)] * (chance.random() < 0.5)
    return chosen


def _statement(label: Label, whole: str) -> Statement:
    places = (label.subject, label.name, label.object)
    subject, name, value = (whole[slice(*at)] if isinstance(at, tuple) else at for at in places)
    subject = {"me": USER, "we": TEAM}.get(subject, subject)
    return Statement(subject=subject, predicate=label.predicate, object=value, qualifier=name and name.lower())
