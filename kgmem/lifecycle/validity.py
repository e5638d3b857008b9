"""Detects semantic nodes whose sources have changed. Such a node is hidden until it is rebuilt."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.model import Fact, Semantic
from kgmem.text import digest


def stands(node: Semantic, working_set: WorkingSet, moment: datetime) -> bool:
    """Whether the node may be shown at `moment`: all its sources had been said, and none has changed."""
    if (node.valid_from and moment < node.valid_from) or (node.valid_to and node.valid_to <= moment):
        return False
    return working_set.view(NodeValidity).intact(node, working_set)


def seal(facts: Iterable[Fact]) -> str:
    """A digest of the facts' fields that a node may depend on, kept in its `data["seal"]`."""
    return digest(*sorted(map(_state, facts)))


def _state(f: Fact) -> str:
    times = (at and at.timestamp() for at in (f.valid_from, f.valid_to, f.due))
    parts = (f.id, f.subject, f.object, f.qualifier, f.amount, f.unit, f.recurrence, f.contests, *times)
    return "\0".join(map(str, parts))


class AmountCounts:
    """Counts the amounts of a unit in a range of days. A stored sum is stale once its count changes."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[str | None, str]] = {}
        self._days: defaultdict[str | None, list[str]] = defaultdict(list)

    def add(self, fact: Fact) -> None:
        if fact.amount is not None and fact.valid_from:
            unit, day = self._places[fact.id] = (fact.unit, fact.valid_from.date().isoformat())
            insort(self._days[unit], day)

    def discard(self, fact_id: str) -> None:
        if fact_id in self._places:
            unit, day = self._places.pop(fact_id)
            del self._days[unit][bisect_left(self._days[unit], day)]

    def of(self, unit: str | None, first: str, last: str) -> list[Any]:
        """The unit, the range and its count of amounts, as a sum keeps them in `data["census"]`."""
        days = self._days[unit]
        return [unit, first, last, bisect_right(days, last) - bisect_left(days, first)]


class NodeValidity:
    """A view that caches whether each node is up to date, until the facts change."""

    def __init__(self) -> None:
        self._verdicts: dict[str, bool] = {}
        self._census = AmountCounts()

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        if changes.facts:
            self._verdicts.clear()
        for key in changes.semantics:
            self._verdicts.pop(key, None)
        for key in changes.facts:
            self._census.discard(key)
            if fact := working_set.facts.get(key):
                self._census.add(fact)

    def intact(self, node: Semantic, working_set: WorkingSet) -> bool:
        if node.id not in self._verdicts:
            self._verdicts[node.id] = self._check(node, working_set)
        return self._verdicts[node.id]

    def _check(self, node: Semantic, working_set: WorkingSet) -> bool:
        if not all(key in working_set.facts for key in node.facts):
            return False
        if not all(key in working_set.episodes for key in node.sources):
            return False
        if (census := node.data.get("census")) and self._census.of(*census[:3]) != census:
            return False
        return node.data.get("seal") in (None, seal(working_set.facts[key] for key in node.facts))
