"""Builds the statement for one object of a rule that has matched."""

import re
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any

from kgmem.extract.chinese.frames import Frame
from kgmem.extract.chinese.objects import Object
from kgmem.extract.chinese.people import in_role
from kgmem.extract.chinese.rules import Rule
from kgmem.lang.chinese import LANGUAGE as CHINESE
from kgmem.lang.chinese.script import number
from kgmem.model import Statement
from kgmem.resources import lexicon

HEDGED = 0.45
# The mark with which a value of each stands beside the others: a job at weekends, another coffee.
_BESIDE = {"occupation": "spare", "works_at": "spare", "spent": "again"}


def build_statement(predicate: str, found: Object, rule: Rule, match: re.Match[str], frame: Frame) -> Statement:
    """`predicate` is as the rule writes it: "likes", "-likes" or "verb"."""
    groups = match.groupdict()
    ended = predicate.startswith("-")
    predicate = groups["verb"] if predicate == "verb" else predicate.removeprefix("-")
    category = groups.get("category")
    statement = Statement(
        subject=frame.subject_key,
        predicate=predicate,
        object="" if found.generic and (ended or "denied" in frame.marks) else found.phrase.said,
        qualifier=_synonyms("categories").get(category, category) if category else rule.qualifier or found.qualifier,
        stance="ended" if ended else "holds",
        coexists=rule.coexists or "also" in frame.marks or _BESIDE.get(predicate) in frame.marks,
    )
    if rule.hedged:
        statement = replace(statement, confidence=HEDGED)
    return _with_amount(statement, groups) if groups.get("amount") else _refined(statement, found)


def retraction(subject: str, predicate: str, found: Object) -> Statement:
    value = "" if found.generic else found.phrase.said
    return _refined(
        Statement(subject=subject, predicate=predicate, object=value, qualifier=found.qualifier, stance="ended"), found
    )


def _refined(statement: Statement, found: Object) -> Statement:
    """The statement with its object in the form that its predicate calls for."""
    phrase, predicate = found.phrase, statement.predicate
    if predicate == "age":
        return replace(statement, object=str(number(phrase.plain)))
    if predicate == "favorite" and statement.stance == "ended":
        return replace(statement, qualifier=None)
    if predicate == "todo" and statement.stance == "ended":
        return replace(statement, object=phrase.without("(?<=.)[了完好](?=.)").said, qualifier=None)
    if predicate == "has_pet" and (animal := phrase.has("^{animal}")):
        role = in_role(phrase.group(animal), statement.subject).role
        return replace(statement, object=phrase[animal.end() :].said, qualifier=role)
    if predicate in ("goal", "did") and (measure := phrase.has("{measure}")):
        # Without its number, a new goal of the same kind takes the old one's place.
        unnumbered = phrase[: measure.start()] + phrase[measure.start("unit") :]
        referent = unnumbered.said if predicate == "goal" else None
        return _with_amount(replace(statement, referent=referent), measure.groupdict())
    return statement


def _with_amount(statement: Statement, groups: dict[str, Any]) -> Statement:
    tenths = number(groups["tenths"][0]) / 10 if groups.get("tenths") else Decimal(0)
    unit = next(unit for unit, words in CHINESE.units("words").items() if (groups["unit"] or "元") in words)
    return replace(statement, amount=number(groups["amount"]) + tenths, unit=unit)


@cache
def _synonyms(table: str) -> dict[str, str]:
    return {word: name for name, words in lexicon("chinese/rules")[table].items() for word in words.split()}
