"""The entity graph, and the multi-hop walk that answers "where does my sister's husband work?"."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kgmem.lang.segments import tokens
from kgmem.lang.words import keywords
from kgmem.model import Fact
from kgmem.query import Query

_LONGEST_NAME, _LONGEST_UNSPACED_NAME = 4, 8
_MOST_HOPS = 3
_MOST_REACHED = 12
_MOST_WORDS = 200
_PASSED = 0.1
"""The weight of an entity that the walk only passes through: a question about my sister is hardly about me."""


@dataclass(slots=True)
class Walk:
    """The entities that are reached from the query's names and relations."""

    named: list[str] = field(default_factory=list)
    """The keys of the entities that the query names."""
    subjects: dict[str, float] = field(default_factory=dict)
    """How surely the query is about each entity."""
    routes: dict[str, tuple[Fact, ...]] = field(default_factory=dict)
    """For an entity that was reached through facts, those facts."""
    bridges: list[int] = field(default_factory=list)
    """The rows of the facts on those routes."""


class Entities:
    def __init__(self) -> None:
        self._about: defaultdict[str, set[int]] = defaultdict(set)
        self._links: defaultdict[tuple[str, str], dict[int, Fact]] = defaultdict(dict)
        """A subject's facts by predicate, and by each keyword of their qualifier."""

    def add(self, row: int, fact: Fact) -> None:
        self._about[fact.subject_key].add(row)
        for link in _links(fact):
            self._links[link][row] = fact

    def remove(self, row: int, fact: Fact) -> None:
        self._about[fact.subject_key].discard(row)
        for link in _links(fact):
            del self._links[link][row]

    def walk(self, query: Query, owner: str | None, holds: Callable[[int], bool]) -> Walk:
        """Follows the facts that `holds` accepts, from the entities named and from `owner`."""
        walk = Walk(named=[key for key in names_in(query) if self._about.get(key)])
        frontier = list(dict.fromkeys([*walk.named, *([owner] if owner else [])]))
        walk.subjects = dict.fromkeys(frontier, 1.0)
        relations = sorted({*(f"role:{role}" for role in query.roles), *query.predicates})
        for _ in range(_MOST_HOPS):
            reached = [key for source in frontier for key in self._step(walk, source, relations, holds)]
            frontier = reached[:_MOST_REACHED]
        return walk

    def _step(self, walk: Walk, source: str, relations: list[str], holds: Callable[[int], bool]) -> list[str]:
        reached = []
        for relation in relations:
            is_role = relation.startswith("role:")
            links = self._links.get((source, relation), {})
            # A relation with many values ("likes") singles nobody out.
            found = [(r, f) for r, f in links.items() if holds(r)] if len(links) <= 4 * _MOST_REACHED else []
            steps = [(f.object_key, r, f) for r, f in found if is_role or self._about.get(f.object_key)]
            for key, row, fact in sorted(steps, key=lambda step: (step[0], step[2].id))[:_MOST_REACHED]:
                if key not in walk.subjects:
                    walk.subjects[key] = 1.0 if is_role else 0.5
                    walk.routes[key] = (*walk.routes.get(source, ()), fact)
                    walk.bridges.append(row)
                    reached.append(key)
                    if is_role:
                        walk.subjects[source] = _PASSED
            unnamed = f"{source}'s {relation.removeprefix('role:')}"
            if is_role and self._about.get(unnamed) and unnamed not in walk.subjects:
                walk.subjects |= {unnamed: 1.0, source: _PASSED}
                reached.append(unnamed)
        return reached


def names_in(query: Query) -> list[str]:
    """Every run of the query's words that could be an entity's key."""
    words = [word.removesuffix("'s") for word in tokens(query.text)[:_MOST_WORDS]]
    runs = [" ".join(words[i : i + n]) for n in range(1, _LONGEST_NAME + 1) for i in range(len(words) - n + 1)]
    for word in (word[:_MOST_WORDS] for word in words if not (word.isascii() or query.language.spaced)):
        runs += [word[i : i + n] for n in range(2, _LONGEST_UNSPACED_NAME + 1) for i in range(len(word) - n + 1)]
    return list(dict.fromkeys(runs))


def _links(fact: Fact) -> Iterable[tuple[str, str]]:
    # The qualifier of a taste or a purchase is a category, which leads to no one.
    is_category = fact.predicate in ("likes", "dislikes", "favorite", "spent", "goal")
    roles = keywords(fact.qualifier) if fact.qualifier and not is_category else ()
    return {(fact.subject_key, name) for name in (fact.predicate, *(f"role:{role}" for role in roles))}
