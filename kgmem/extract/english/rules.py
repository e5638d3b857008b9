"""Loads the rules in `extractors/english/rules/`."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from kgmem.extract.english.patterns import Pattern
from kgmem.extract.english.runs import Value
from kgmem.extract.english.vocabulary import cue
from kgmem.resources import lexicon, shipped

Kind = Literal["state", "begins", "ends", "undoes", "done", "intended", "wished", "needed", "says", "denies"]
FREE_KINDS = ("says", "denies")
"""Their patterns start anywhere in a sentence; those of the other kinds start at a person's verb."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """One pattern and what a match means. The README beside the rules explains the fields."""

    kind: Kind
    pattern: Pattern[list[Value]]
    predicates: tuple[str, ...]
    object: str = "{}"
    opposite: str | None = None
    coexists: bool = False
    lasting: bool = False
    presupposed: bool = False
    fallback: bool = False
    resumes: bool = False
    time: Literal["due", "appointment", "recurrence", "scheduled", "called_off"] | None = None
    only_if: str | None = None
    unless: str | None = None
    amid: str | None = None
    confidence: float = 0.9

    def fits(self, message: str) -> bool:
        return self.amid is None or cue(self.amid).match(message) is not None


@cache
def all_rules() -> tuple[Rule, ...]:
    rules = []
    for path in sorted((shipped("extractors") / "english" / "rules").glob("*.toml")):
        for row in lexicon(f"english/rules/{path.stem}")["rule"]:
            options = {key: value for key, value in row.items() if key not in (*get_args(Kind), "predicate")}
            predicates = tuple(row["predicate"].split())
            rules += [
                Rule(kind=kind, pattern=Pattern(source), predicates=predicates, **options)
                for kind in get_args(Kind)
                for source in row.get(kind, ())
            ]
    return tuple(sorted(rules, key=lambda rule: (rule.fallback, -rule.confidence * rule.fallback)))


@cache
def free_rules() -> tuple[Rule, ...]:
    return tuple(rule for rule in all_rules() if rule.kind in FREE_KINDS)


@cache
def verb_rules() -> tuple[Rule, ...]:
    return tuple(rule for rule in all_rules() if rule.kind not in FREE_KINDS)
