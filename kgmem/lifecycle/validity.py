"""Whether a semantic node still says what its sources do. Between two consolidations, one that does not is hidden."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.model import Fact, Semantic
from kgmem.text import digest


def stands(node: Semantic, memory: WorkingSet, moment: datetime) -> bool:
    """Whether the node may be shown at `moment`: all that it rests on had been said, and none of it has changed."""
    if (node.valid_from and moment < node.valid_from) or (node.valid_to and node.valid_to <= moment):
        return False
    return memory.view(Seals).intact(node, memory)


def seal(facts: Iterable[Fact]) -> str:
    """A digest of all that a node may have read from its facts, kept in `data["seal"]`."""
    return digest(*sorted(map(_state, facts)))


def _state(f: Fact) -> str:
    times = (at and at.timestamp() for at in (f.valid_from, f.valid_to, f.due))
    parts = (f.id, f.subject, f.object, f.qualifier, f.amount, f.unit, f.recurrence, f.contests, *times)
    return "\0".join(map(str, parts))


class Seals:
    """A view that checks each node once for each change to the facts."""

    def __init__(self) -> None:
        self._verdicts: dict[str, bool] = {}
        self._amounts: dict[str, tuple[str, float]] = {}
        self._times: defaultdict[str, list[float]] = defaultdict(list)

    def update(self, memory: WorkingSet, changes: Changes) -> None:
        if changes.facts:
            self._verdicts.clear()
        for key in changes.semantics:
            self._verdicts.pop(key, None)
        for key in changes.facts:
            if key in self._amounts:
                unit, at = self._amounts.pop(key)
                del self._times[unit][bisect_left(self._times[unit], at)]
            if (fact := memory.facts.get(key)) and fact.amount is not None and fact.valid_from:
                unit, at = self._amounts[key] = (fact.unit or "", fact.valid_from.timestamp())
                insort(self._times[unit], at)

    def intact(self, node: Semantic, memory: WorkingSet) -> bool:
        if node.id not in self._verdicts:
            self._verdicts[node.id] = self._check(node, memory)
        return self._verdicts[node.id]

    def _check(self, node: Semantic, memory: WorkingSet) -> bool:
        if not all(key in memory.facts for key in node.facts):
            return False
        if not all(key in memory.episodes for key in node.sources):
            return False
        # A sum is also wrong once its period has gained an amount that it does not cite.
        if census := node.data.get("census"):
            times = self._times[census["unit"]]
            if bisect_left(times, census["to"]) - bisect_left(times, census["from"]) != census["count"]:
                return False
        return node.data.get("seal") in (None, seal(memory.facts[key] for key in node.facts))
