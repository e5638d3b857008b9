"""What each predicate means for conflicts, and how a fact reads as a sentence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal

from kgmem.model import USER, Fact, Statement
from kgmem.resources import lexicon
from kgmem.text import digest, is_chinese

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
    english: str = ""
    chinese: str = ""

    @property
    def family(self) -> str:
        """The name under which a predicate and its opposite are filed together."""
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

    def sentence(self, triple: Fact | Statement) -> str:
        """The triple in the language of its object: "user lives in Porto"."""
        predicate = self[triple.predicate]
        in_chinese = is_chinese(triple.object) or is_chinese(triple.predicate)
        text = (_in_chinese if in_chinese else _in_english)(triple, predicate)
        details = [] if triple.amount is None else [quantity(triple.amount, triple.unit)]
        qualifier = triple.qualifier or ""
        # Beside Chinese an English category is noise, but a role or a goal's direction is meaning.
        is_noise = in_chinese and qualifier.isascii() and predicate.category not in ("family", "goal")
        if qualifier.casefold() not in text.casefold() and not is_noise:
            details.insert(0, qualifier)
        return f"{text} ({', '.join(details)})" if details else text


def _in_english(triple: Fact | Statement, predicate: Predicate) -> str:
    subject, value, qualifier = triple.subject, triple.object, triple.qualifier
    if qualifier and predicate.name == "favorite":
        return f"{subject}'s favourite {qualifier} is {value}"
    if qualifier and predicate.category == "family":
        if "'s " in (triple.object_key if isinstance(triple, Fact) else triple.referent or ""):
            return f"{subject} has {'an' if qualifier[0] in 'aeiou' else 'a'} {qualifier}"
        if qualifier not in value:
            return f"{subject}'s {qualifier} is {value}"
    # What was done comes with its own verb: "ran a race".
    if predicate.name == "did" and (" " in value or value.endswith("ed")):
        return f"{subject} {value}"
    return f"{subject} {predicate.english or predicate.name.replace('_', ' ')} {value}"


def _in_chinese(triple: Fact | Statement, predicate: Predicate) -> str:
    subject = triple.subject.replace("'s ", "的")
    subject = f"用户{subject.removeprefix(USER)}" if triple.subject.partition("'s ")[0] == USER else subject
    verb = "" if predicate.name == "did" else predicate.chinese or predicate.name
    return f"{subject}{verb}{triple.object}"


def quantity(amount: Decimal, unit: str | None) -> str:
    """An amount with its unit: "$4.50", "30 EUR", "8000 steps"."""
    is_currency = unit is not None and len(unit) == 3 and unit.isupper()
    has_cents = is_currency and amount != amount.to_integral_value() and amount == round(amount, 2)
    number = f"{amount:.2f}" if has_cents else f"{amount.normalize():f}"
    return f"${number}" if unit == "USD" else f"{number} {unit or ''}".rstrip()


@cache
def _built_in() -> tuple[Predicate, ...]:
    return tuple(Predicate(name=name, **row) for name, row in lexicon("predicates").items())
