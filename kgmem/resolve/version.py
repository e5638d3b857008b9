"""A fact while it is being folded."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from math import prod
from typing import Any

from kgmem.lang.keys import entity_key
from kgmem.model import PROPERTY, Claim, EndReason, Fact
from kgmem.resolve.matching import retracts
from kgmem.resolve.slots import Filed
from kgmem.resolve.timeline import Step, same_value
from kgmem.time.instants import period_end, period_start

_EXPIRING = ("plan", "schedule")
_DETAILS = ("amount", "unit", "due", "recurrence")


@dataclass(slots=True, eq=False)
class Version:
    founder: Step
    valid_from: datetime | None
    members: list[Filed] = field(default_factory=list)
    valid_to: datetime | None = None
    end_reason: EndReason | None = None
    ended_by: Step | None = None
    supersedes: list["Version"] = field(default_factory=list)
    contests: "Version | None" = None
    firm: bool = False
    until: datetime | None = None
    """When it is said to end, unless something ends it sooner."""
    _detailed: dict[tuple[object, ...], Filed] = field(default_factory=dict)
    """A member for each set of details that was given, however often."""
    _last_said_open: datetime | None = None

    def __post_init__(self) -> None:
        self.support(self.founder)

    @property
    def id(self) -> str:
        """The founding claim's id, with a suffix where one claim can found several versions."""
        if self.doubted:
            return f"{self.founder.claim.id}-{self.doubted.id}"
        spell = self.founder.resumes_after
        return self.founder.claim.id + (f"-{spell.claim.id}" if spell else "")

    @property
    def doubted(self) -> "Version | None":
        """The version that this one, a hedged retraction, says may have ended."""
        return None if self.founder.asserts else self.contests

    def has_value(self, step: Step) -> bool:
        return all(same_value(member, step.filed) for member in (self.founder.filed, *self._detailed.values()))

    def is_named_by(self, step: Step) -> bool:
        return any(retracts(step.filed, member) for member in self.members)

    def support(self, step: Step) -> None:
        claim = step.claim
        self.members.append(step.filed)
        self.firm |= not claim.hedged
        if claim.amount is not None or claim.due or claim.recurrence:
            details = (claim.amount, claim.unit, claim.due, claim.due_precision, claim.recurrence)
            self._detailed[step.filed.object_key, claim.qualifier, *details] = step.filed
        if step.asserts and not (claim.hedged and self.firm):
            self._bound(step)

    def _bound(self, step: Step) -> None:
        claim, end = step.claim, _stated_end(step.filed)
        if end is None:
            self._last_said_open = max(claim.said_at, self._last_said_open or claim.said_at)
        else:
            # A future end replaces the last one. A past end may be that of a part, so it can only extend.
            self.until = end if end > claim.said_at else max(end, self.until or end)
        if self.until and self._last_said_open and self._last_said_open >= self.until:
            self.until = None

    def close(self, at: datetime, reason: EndReason, by: Step | None = None) -> None:
        self.valid_to = max(at, self.valid_from or at)
        self.end_reason, self.ended_by = reason, by

    def fact(self, slot: str) -> Fact:
        founder = (self.doubted or self).founder.filed
        claims = list({member.claim.id: member.claim for member in self.members}.values())
        said = sorted(claims, key=lambda claim: (claim.said_at, claim.position))
        dated = [claim for claim in said if claim.due]
        dated = [claim for claim in dated if claim.due_precision == "exact"] or dated
        # A wife who is later called a spouse stays a wife.
        narrowest = sorted(said, key=lambda claim: claim.qualifier != claim.predicate)
        ender = self.ended_by.claim.source if self.ended_by else None
        fact = Fact(
            id=self.id,
            subject=founder.subject,
            predicate=founder.claim.predicate,
            object=founder.object,
            qualifier=_last_given(narrowest, "qualifier"),
            valid_from=self.valid_from,
            valid_to=self.valid_to,
            precision=self.founder.precision,
            confidence=_confidence(claims),
            sources=tuple(dict.fromkeys(claim.source for claim in said if claim.source)),
            amount=_last_given(said, "amount"),
            unit=_last_given(said, "unit"),
            due=dated[-1].due if dated else None,
            due_precision=dated[-1].due_precision if dated else "exact",
            recurrence=_last_given(said, "recurrence"),
            supersedes=tuple(version.id for version in self.supersedes),
            contests=self.contests.id if self.contests else None,
            end_reason=self.end_reason,
            end_sources=(ender,) if ender else (),
            minor=all(claim.minor for claim in claims),
            affirmed_at=tuple({_witness(claim): claim.said_at for claim in said}.values()),
            claims=tuple(claim.id for claim in claims),
            slot=slot,
            subject_key=entity_key(founder.subject),
            object_key=founder.object_key,
        )
        # A property's qualifier is its name, which is the slot's.
        details = _DETAILS if fact.predicate == PROPERTY else ("qualifier", *_DETAILS)
        given = [name for name in details if getattr(fact, name) is not None]
        whole = {claim.source for claim in said if all(getattr(claim, name) == getattr(fact, name) for name in given)}
        partial = tuple(key for key in fact.sources if key not in whole)
        return replace(fact, partial_sources=partial) if partial else fact


def _stated_end(filed: Filed) -> datetime | None:
    claim = filed.claim
    if claim.end or claim.due is None or claim.recurrence or filed.predicate.category not in _EXPIRING:
        return claim.end
    precision = "day" if claim.due_precision == "exact" else claim.due_precision
    return period_end(period_start(claim.due, "day"), precision)


def _last_given(claims: list[Claim], name: str) -> Any:
    return next((value for claim in reversed(claims) if (value := getattr(claim, name)) is not None), None)


def _witness(claim: Claim) -> str | datetime:
    return claim.episode_id or claim.said_at


def _confidence(claims: list[Claim]) -> float:
    """Noisy-or over messages. Each counts once, with its highest confidence, however many extractors read it."""
    witnesses: dict[str | datetime, float] = {}
    for claim in claims:
        witness = _witness(claim)
        witnesses[witness] = max(claim.confidence, witnesses.get(witness, 0.0))
    return round(1 - prod(1 - confidence for confidence in sorted(witnesses.values())), 9)
