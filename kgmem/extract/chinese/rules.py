"""Matches the core of a clause against the constructions in `extractors/chinese/rules.toml`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any

from kgmem.extract.chinese.frames import Frame
from kgmem.extract.chinese.objects import Kind, Object, kind
from kgmem.extract.chinese.patterns import pattern
from kgmem.extract.chinese.people import in_role
from kgmem.extract.chinese.phrase import Phrase
from kgmem.extract.chinese.timing import Aspect, timed
from kgmem.model import Statement
from kgmem.resources import lexicon
from kgmem.time.chinese.script import number

_SLOT = re.compile(r"<([-a-z_,]+):([a-z_]+)>")
_MEASURED = ("goal", "did")


@dataclass(frozen=True, slots=True)
class Slot:
    group: str
    predicates: list[str]
    kind: Kind


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """One pattern of a rule; the file explains the fields."""

    regex: re.Pattern[str]
    slots: list[Slot]
    aspect: Aspect = "state"
    needs: list[str] = field(default_factory=list)
    unless: list[str] = field(default_factory=list)
    fixed: dict[str, str] = field(default_factory=dict)
    object: str = ""
    qualifier: str | None = None
    coexists: bool = False

    def allows(self, marks: set[str]) -> bool:
        if marks.intersection(self.unless) or any(marks.isdisjoint(need.split("|")) for need in self.needs):
            return False
        if self.aspect in ("ahead", "request"):
            return True
        if "ahead" in marks:
            # Only a firm change with a date holds from then on; anything else that is ahead is a plan.
            is_scheduled = "dated" in marks and "hedge" not in marks and self.aspect != "act"
            return "future" in "".join(self.needs) or (
                is_scheduled and (self.aspect == "change" or "brief" not in marks)
            )
        return self.aspect != "change" or not marks.isdisjoint(("done", "dated", "lasting", "now", "subject"))


@dataclass(frozen=True, slots=True)
class Reading:
    statements: list[Statement]
    topic: Phrase | None = None
    """The last object, which the next clause may leave unsaid."""
    slot: Slot | None = None


def read_core(frame: Frame, subject: str, topic: Phrase | None, now: datetime) -> Reading | None:
    """What the first fitting rule makes of the clause. `topic` is what the clause before spoke of."""
    for core, marks in _word_orders(frame, topic):
        framed = replace(frame, core=core, marks=marks)
        if reading := _first_fit(framed, subject, topic, now, denied=False):
            return reading
        negation = core.has("^{negation}")
        # "今天不打球了" is about today alone.
        if negation and (marks.isdisjoint(("brief", "past", "ahead")) or "always" in marks):
            rest = core[negation.end() :]
            for positive in (rest, core[negation.end() - 1 :]):
                framed = replace(frame, core=positive, marks=marks | {"subject"})
                if reading := _first_fit(framed, subject, topic, now, denied=True):
                    return reading
    return None


def _word_orders(frame: Frame, topic: Phrase | None) -> Iterator[tuple[Phrase, set[str]]]:
    """The core as said, then with an object that stands before its verb, or goes unsaid, put after it."""
    core = frame.core
    yield core, frame.marks
    match = core.fits(
        "把?(?P<object>.*?)(?P<self>我们?)?(?:{adverb}|被我)*(?:(?P<verb>{stranded_verb})|(?P<attitude>{stranded_attitude}))"
    )
    moved = core.group(match, "object") or topic if match else None
    if not match or not moved:
        return
    # In "年轻人都喜欢" what stands first is the subject.
    is_object = match["verb"] or match["self"] or not match["object"] or frame.marks & {"subject", "done"}
    if is_object:
        verb = core.group(match, "verb" if match["verb"] else "attitude")
        yield verb + moved, frame.marks | {"subject"}


def _first_fit(
    frame: Frame, subject: str, topic: Phrase | None, now: datetime, *, denied: bool
) -> Reading | None:
    for rule in _rules():
        match = rule.regex.fullmatch(frame.core.plain)
        if not match or not rule.allows(frame.marks) or (denied and rule.aspect != "state"):
            continue
        objects = _objects(rule, match, frame, topic)
        if not objects:
            continue
        statements = [
            _statement(subject, predicate, found, rule, match, frame) for predicate, found in objects
        ]
        if denied:
            statements = [replace(s, stance="ended") for s in statements if s.stance == "holds"]
        dated = [timed(statement, rule.aspect, frame, now) for statement in statements]
        last = rule.slots[-1] if rule.slots else None
        return Reading([statement for statement in dated if statement], objects[-1][1].phrase, last)
    return None


def _objects(
    rule: Rule, match: re.Match[str], frame: Frame, topic: Phrase | None
) -> list[tuple[str, Object]]:
    """Each predicate with its object; nothing if any slot holds the wrong kind of thing."""
    objects: list[tuple[str, Object]] = []
    for predicate, text in rule.fixed.items():
        if text == "^":
            found = kind("purchase").read(topic) if topic else []
        elif text == "◷":
            date = frame.clause.phrase.has("{time}")
            found = [Object(frame.clause.phrase.group(date))] if date and _is_birth_date(frame, date) else []
        else:
            found = [Object(Phrase(text, text))]
        if not found:
            return []
        objects += [(predicate, item) for item in found]
    for slot in rule.slots:
        if match[slot.group] is None:
            continue
        found = slot.kind.read(frame.core.group(match, slot.group))
        if not found or (rule.object and not all(item.phrase.has(rule.object) for item in found)):
            return []
        objects += [(predicate, item) for item in found for predicate in slot.predicates]
    return objects


def _is_birth_date(frame: Frame, date: re.Match[str]) -> bool:
    """ "明天是我生日" would be stored as "明天", which is soon wrong."""
    return bool(re.search(r"\w月\w", frame.clause.phrase.group(date).said.replace("个月", "")))


def _statement(
    subject: str, predicate: str, found: Object, rule: Rule, match: re.Match[str], frame: Frame
) -> Statement:
    groups = match.groupdict()
    ended = predicate.startswith("-")
    predicate = groups["verb"] if predicate == "verb" else predicate.removeprefix("-")
    statement = Statement(
        subject=subject,
        predicate=predicate,
        object="" if ended and found.generic else found.phrase.said,
        qualifier=groups.get("category") or rule.qualifier or found.qualifier,
        stance="ended" if ended else "holds",
        coexists=rule.coexists or "also" in frame.marks or (predicate == "spent" and "again" in frame.marks),
    )
    if predicate == "favorite" and ended:
        return replace(statement, qualifier=None)
    if predicate == "age":
        return replace(statement, object=str(number(found.phrase.plain)))
    if predicate == "has_pet" and (animal := found.phrase.has("^{animal}")):
        pet = in_role(found.phrase.group(animal), subject)
        return replace(statement, object=found.phrase[animal.end() :].said, qualifier=pet.role)
    if predicate == "todo" and ended:
        return replace(statement, object=found.phrase.without("(?<=.)[了完好](?=.)").said)
    if groups.get("amount"):
        return _with_amount(statement, groups)
    if predicate in _MEASURED and (measure := found.phrase.has("{measure}")):
        # Without its number, a new goal of the same kind takes the old one's place.
        unnumbered = found.phrase[: measure.start()] + found.phrase[measure.start("unit") :]
        referent = unnumbered.said if predicate == "goal" else None
        return _with_amount(replace(statement, referent=referent), measure.groupdict())
    return statement


def _with_amount(statement: Statement, groups: dict[str, Any]) -> Statement:
    tenths = number(groups["tenths"][0]) / 10 if groups.get("tenths") else Decimal(0)
    return replace(statement, amount=number(groups["amount"]) + tenths, unit=_units()[groups["unit"] or "元"])


@cache
def _units() -> dict[str, str]:
    return {word: unit for unit, words in lexicon("chinese/rules")["units"].items() for word in words.split()}


@cache
def _rules() -> list[Rule]:
    return [
        _compiled(source, {name: value for name, value in row.items() if name != "says"})
        for row in lexicon("chinese/rules")["rules"]
        for source in row["says"]
    ]


def _compiled(source: str, options: dict[str, Any]) -> Rule:
    slots: list[Slot] = []

    def capture(reference: re.Match[str]) -> str:
        slot = Slot(f"slot{len(slots)}", reference[1].split(","), kind(reference[2]))
        slots.append(slot)
        return f"(?P<{slot.group}>{slot.kind.shape})"

    return Rule(regex=pattern(_SLOT.sub(capture, source)), slots=slots, **options)
