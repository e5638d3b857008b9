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

    def is_in_chinese(self, triple: Fact | Statement, said: str = "") -> bool:
        """The object decides. One such as "Google" or "32" follows the subject, or the message that `said` it."""
        if is_chinese(triple.object) or is_chinese(triple.predicate):
            return True
        name = triple.subject.partition("'s ")[0]
        return bool(self[triple.predicate].chinese) and (is_chinese(name) or is_chinese(said))

    def sentence(self, triple: Fact | Statement, said: str = "") -> str:
        """The triple in its own language: "user lives in Porto"."""
        predicate, chinese = self[triple.predicate], self.is_in_chinese(triple, said)
        text = (_in_chinese if chinese else _in_english)(triple, predicate)
        qualifier = _chinese_qualifier(triple, predicate) if chinese else triple.qualifier or ""
        details = [] if qualifier.casefold() in text.casefold() else [qualifier]
        if triple.amount is not None:
            amount = quantity(triple.amount, triple.unit, chinese=chinese)
            details += [] if chinese and amount in text else [amount]
        return f"{text} ({', '.join(details)})" if details else text


def _in_english(triple: Fact | Statement, predicate: Predicate) -> str:
    subject, value, qualifier = triple.subject, triple.object, triple.qualifier
    if qualifier and predicate.name == "favorite":
        return f"{subject}'s favourite {qualifier} is {value}"
    if qualifier and predicate.category == "family":
        if _is_unnamed(triple):
            return f"{subject} has {'an' if qualifier[0] in 'aeiou' else 'a'} {qualifier}"
        if qualifier not in value:
            return f"{subject}'s {qualifier} is {value}"
    # What was done comes with its own verb: "ran a race".
    if predicate.name == "did" and (" " in value or value.endswith("ed")):
        return f"{subject} {value}"
    return f"{subject} {predicate.english or predicate.name.replace('_', ' ')} {value}"


def _is_unnamed(triple: Fact | Statement) -> bool:
    """Whether the object is only a role: "mum"."""
    return "'s " in (triple.object_key if isinstance(triple, Fact) else triple.referent or "")


def _in_chinese(triple: Fact | Statement, predicate: Predicate) -> str:
    return f"{chinese_name(triple.subject)}{chinese_verb(triple, predicate)}{triple.object}"


def _chinese_qualifier(triple: Fact | Statement, predicate: Predicate) -> str:
    qualifier = triple.qualifier or ""
    # Beside Chinese an English category is noise, but a role or a goal's direction is meaning.
    is_meaning = predicate.category in ("family", "goal") and not _is_unnamed(triple)
    return gloss(qualifier) if is_meaning or not qualifier.isascii() else ""


def chinese_name(subject: str, user: str = "用户") -> str:
    """A subject in Chinese text: 林晚晴的丈夫 for "林晚晴's husband"."""
    name, *roles = subject.split("'s ")
    return "的".join([user if name == USER else name, *map(gloss, roles)])


def chinese_verb(triple: Fact | Statement, predicate: Predicate) -> str:
    """The words between subject and object."""
    if predicate.name == "favorite" and triple.qualifier:
        return f"{predicate.chinese}的{gloss(triple.qualifier)}是"
    return "" if predicate.name == "did" else predicate.chinese or predicate.name


def gloss(word: str) -> str:
    """The Chinese for a role, a kind or a unit, if it is known."""
    return str(lexicon("glosses").get(word, word))


def is_currency(unit: str | None) -> bool:
    return unit is not None and len(unit) == 3 and unit.isupper()


def quantity(amount: Decimal, unit: str | None, *, chinese: bool = False) -> str:
    """An amount with its unit: "$4.50", "30 EUR", "8000 steps"."""
    has_cents = is_currency(unit) and amount != amount.to_integral_value() and amount == round(amount, 2)
    number = f"{amount:.2f}" if has_cents else f"{amount.normalize():f}"
    name = gloss(unit) if chinese and unit else unit or ""
    return f"${number}" if unit == "USD" else f"{number}{' ' * name.isascii()}{name}".rstrip()


@cache
def _built_in() -> tuple[Predicate, ...]:
    return tuple(Predicate(name=name, **row) for name, row in lexicon("predicates").items())
