"""Indexes a working set's facts by message, predicate and triple."""

from collections import defaultdict
from collections.abc import Iterable

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.model import Fact
from kgmem.text import digest

Group = dict[str, Fact]


class FactIndex:
    """A view of every version of every fact."""

    def __init__(self) -> None:
        self.dated: Group = {}
        """Those with a due date or a recurrence."""
        self._facts: Group = {}
        self._by_source: defaultdict[str, Group] = defaultdict(dict)
        self._by_triple: defaultdict[str, Group] | None = None
        """Made when it is first needed, since few memories have pins."""
        self._by_predicate: defaultdict[str, defaultdict[str, Group]] = defaultdict(lambda: defaultdict(dict))

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        for key in changes.facts:
            if old := self._facts.pop(key, None):
                for group in self._groups(old):
                    group.pop(key, None)
            if new := working_set.facts.get(key):
                self._facts[key] = new
                for group in self._groups(new):
                    group[key] = new

    def stated_in(self, episode_id: str) -> Iterable[Fact]:
        return self._by_source[episode_id].values() if episode_id in self._by_source else ()

    def with_triple(self, key: str) -> Iterable[Fact]:
        if self._by_triple is None:
            self._by_triple = defaultdict(dict)
            for fact in self._facts.values():
                self._by_triple[triple_key(fact)][fact.id] = fact
        return self._by_triple.get(key, {}).values()

    def about(self, subject_key: str, predicates: Iterable[str]) -> list[Fact]:
        """The subject's facts in the order of `predicates`."""
        groups = (self._by_predicate[name].get(subject_key) for name in predicates)
        return [fact for group in groups if group for fact in group.values()]

    def of(self, predicates: Iterable[str]) -> list[Fact]:
        """Anyone's facts in the order of `predicates`."""
        groups = (group for name in predicates for group in self._by_predicate[name].values())
        return [fact for group in groups for fact in group.values()]

    def _groups(self, fact: Fact) -> list[Group]:
        return [
            self._by_predicate[fact.predicate][fact.subject_key],
            *([] if self._by_triple is None else [self._by_triple[triple_key(fact)]]),
            *(self._by_source[source] for source in fact.sources),
            *([self.dated] if fact.due or fact.recurrence else []),
        ]


def triple_key(fact: Fact) -> str:
    """The key by which a pin finds its fact, whose id may change with an earlier message or a new extraction."""
    occasion = fact.valid_from if fact.amount is not None else fact.due
    return digest(fact.subject_key, fact.predicate, fact.object_key, occasion)


def by_source(facts: Iterable[Fact]) -> dict[str, list[Fact]]:
    """The facts that each message states, for work outside a working set."""
    stated: dict[str, list[Fact]] = {}
    for fact in sorted(facts, key=lambda fact: fact.id):
        for source in fact.sources:
            stated.setdefault(source, []).append(fact)
    return stated
