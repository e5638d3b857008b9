"""The facts of an index, as arrays."""

from math import inf

import numpy as np

from kgmem.engine.arrays import Array, Column
from kgmem.model import Fact
from kgmem.time.instants import period_end, period_start


class FactColumns:
    """What filters and first scores need of each fact. `row` gives its row in the index."""

    def __init__(self) -> None:
        self.row, self.predicate, self.subject = Column(np.intp), Column(np.intp), Column(np.intp)
        self.predicates: dict[str, int] = {}
        self.subjects: dict[str, int] = {}
        self.valid = Column(np.float64, 2)
        """From and to. An unknown start and end are both minus infinity."""
        self.dated = Column(np.float64, 2)
        """The period in which it is due, or else in which it began."""
        self.ever_true = Column(np.bool_)

    def extend(self, facts: dict[int, Fact]) -> None:
        self.row.extend(list(facts))
        self.predicate.extend([self.predicates.setdefault(f.predicate, len(self.predicates)) for f in facts.values()])
        self.subject.extend([self.subjects.setdefault(f.subject_key, len(self.subjects)) for f in facts.values()])
        self.valid.extend([_valid(fact) for fact in facts.values()])
        self.dated.extend([_dated(fact) for fact in facts.values()])
        self.ever_true.extend([f.contests is None and f.end_reason != "corrected" for f in facts.values()])

    def by_predicate(self, weights: dict[str, float]) -> Array:
        """For each fact, the weight of its predicate, or zero."""
        return _table(self.predicates, weights)[self.predicate.data]

    def by_subject(self, weights: dict[str, float]) -> Array:
        return _table(self.subjects, weights)[self.subject.data]


def _table(numbers: dict[str, int], weights: dict[str, float]) -> Array:
    table = np.zeros(len(numbers), dtype=np.float32)
    for name in weights.keys() & numbers.keys():
        table[numbers[name]] = weights[name]
    return table


def _valid(fact: Fact) -> tuple[float, float]:
    if fact.valid_from is None:
        return -inf, -inf
    return fact.valid_from.timestamp(), fact.valid_to.timestamp() if fact.valid_to else inf


def _dated(fact: Fact) -> tuple[float, float]:
    at, precision = (fact.due, fact.due_precision) if fact.due else (fact.valid_from, fact.precision)
    if at is None or at.year > 9000:
        return 0.0, 1.0
    start = period_start(at, "day")
    return start.timestamp(), period_end(start, "day" if precision == "exact" else precision).timestamp()
