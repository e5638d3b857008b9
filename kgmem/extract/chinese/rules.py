"""The constructions of `extractors/chinese/rules/`, compiled."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Literal

from kgmem.extract.chinese.objects import Kind, kind
from kgmem.extract.chinese.patterns import pattern
from kgmem.resources import lexicon

Aspect = Literal["state", "change", "act", "ahead", "request"]

_SETTLED = ("done", "dated", "lasting", "now", "sequel")
_SLOT = re.compile(r"<([-a-z_,]*):([a-z_]+)>")


@dataclass(frozen=True, slots=True)
class Slot:
    group: str
    predicates: list[str]
    kind: Kind


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """One pattern of a rule; `extractors/chinese/rules.toml` explains the fields."""

    regex: re.Pattern[str]
    slots: list[Slot]
    aspect: Aspect = "state"
    needs: list[list[str]] = field(default_factory=list)
    unless: list[str] = field(default_factory=list)
    fixed: dict[str, str] = field(default_factory=dict)
    object: str = ""
    qualifier: str | None = None
    coexists: bool = False
    hedged: bool = False

    def allows(self, marks: frozenset[str]) -> bool:
        if "theirs" in marks and self.aspect == "state":
            marks |= {"subject", "carried"}
        if not marks.isdisjoint(self.unless) or any(map(marks.isdisjoint, self.needs)):
            return False
        if "denied" in marks:
            return self.aspect == "state"
        if self.aspect in ("ahead", "request"):
            return self.aspect == "ahead" or "another" not in marks
        if "ahead" in marks:
            # Only a firm change with a date holds from then on; anything else that is ahead is a plan.
            begins = self.aspect == "change" or (self.aspect == "state" and "brief" not in marks)
            return begins and "dated" in marks and "hedge" not in marks
        # In "辞职，还是留下？" nothing has changed yet.
        return self.aspect != "change" or "asking" not in marks or not marks.isdisjoint(_SETTLED)


@lru_cache(maxsize=2048)
def rules_for(marks: frozenset[str]) -> list[Rule]:
    """The rules that a clause with these marks may fit, in order."""
    return [rule for rule in _rules() if rule.allows(marks)]


@cache
def _rules() -> list[Rule]:
    return [
        _compiled(source, {name: value for name, value in row.items() if name != "says"})
        for topic in lexicon("chinese/rules")["order"]
        for row in lexicon(f"chinese/rules/{topic}")["rules"]
        for source in row["says"]
    ]


def _compiled(source: str, options: dict[str, Any]) -> Rule:
    slots: list[Slot] = []

    def capture(reference: re.Match[str]) -> str:
        slot = Slot(f"slot{len(slots)}", [name for name in reference[1].split(",") if name], kind(reference[2]))
        slots.append(slot)
        return f"(?P<{slot.group}>{slot.kind.shape})"

    options["needs"] = [need.split("|") for need in options.get("needs", ())]
    return Rule(regex=pattern(_SLOT.sub(capture, source)), slots=slots, **options)
