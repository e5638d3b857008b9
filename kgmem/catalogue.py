"""The predicate catalogue: each predicate's conflict rules, and the choice of language for a fact's sentence."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal

from kgmem.lang import DEFAULT, language_of
from kgmem.lang.wording import Wording
from kgmem.model import Fact, Statement
from kgmem.resources import lexicon
from kgmem.text import digest

Cardinality = Literal["single", "many", "event"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Predicate:
    """One row of the catalogue; `extractors/predicates.toml` explains the fields."""

    name: str
    cardinality: Cardinality = "many"
    category: str = "other"
    named: bool = False
    safety: bool = False
    opposite: str | None = None

    @classmethod
    def stored_as(cls, value: Mapping[str, Any]) -> "Predicate":
        """The predicate in a stored entry's value. Other keys, such as its wording, are ignored."""
        return cls(**{field.name: value[field.name] for field in fields(cls)})

    @property
    def family(self) -> str:
        """The name that a predicate shares with its opposite, so that their claims fall in the same slots."""
        return min(self.name, self.opposite or self.name)


class Catalogue:
    """The built-in predicates and those that users registered."""

    def __init__(self, registered: Iterable[Predicate] = ()) -> None:
        self._predicates = {predicate.name: predicate for predicate in (*_built_in(), *registered)}
        rules = sorted(
            (p.name, p.cardinality, p.category, p.named, p.safety, p.family) for p in self._predicates.values()
        )
        self.digest = digest(*rules)
        """Changes whenever the same claims could fold to other facts."""

    def __getitem__(self, name: str) -> Predicate:
        return self._predicates.get(name) or Predicate(name=name)

    def __contains__(self, name: str) -> bool:
        return name in self._predicates

    def __iter__(self) -> Iterator[Predicate]:
        return iter(self._predicates.values())

    def sentence(self, triple: Fact | Statement, said: str = "") -> str:
        """The triple in its own language: "user lives in Porto". `said` is a message that states it."""
        return wording_of(triple, said).sentence(triple, self[triple.predicate].category)


def wording_of(triple: Fact | Statement, said: str = "") -> Wording:
    """The wording to write the triple in. `said` is a message that states it.

    The language of `said` comes first, then the object's, then the subject's. For an object of no language, such as
    "Google" or "32", English is kept unless that language has a verb for the predicate.
    """
    if language_of(triple.object, triple.predicate) is not DEFAULT:
        return language_of(said, triple.object, triple.predicate).wording
    wording = language_of(said, triple.subject.partition("'s ")[0]).wording
    return wording if triple.predicate in wording.verbs else DEFAULT.wording


@cache
def _built_in() -> tuple[Predicate, ...]:
    return tuple(Predicate(name=name, **row) for name, row in lexicon("predicates").items())
