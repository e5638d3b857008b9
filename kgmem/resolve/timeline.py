"""Orders a slot's claims by when they take effect, and voids those that a later claim says never held."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from kgmem.model import Claim, Precision
from kgmem.resolve.matching import retracts
from kgmem.resolve.names import words_for
from kgmem.resolve.slots import Filed, value_key
from kgmem.time.instants import period_end

# In a many-valued slot, "sorry, I meant" corrects only a claim this recent.
_SLIP = timedelta(days=1)
# A change this recent ("I moved last week") is taken to hold still. "I moved in 2012" may be out of date.
_NEWS = timedelta(days=60)


@dataclass(slots=True, eq=False)
class Step:
    """A claim at the moment from which it takes effect."""

    filed: Filed
    at: datetime
    precision: Precision
    voided_by: "Step | None" = None
    resumes_after: "Step | None" = None

    @property
    def claim(self) -> Claim:
        return self.filed.claim

    @property
    def asserts(self) -> bool:
        return self.claim.stance == "holds"


def timeline(members: list[Filed]) -> list[Step]:
    """The slot's steps in order of effect. The order of `members` does not matter."""
    spoken = sorted((_step(filed) for filed in members), key=_order_said)
    asserted: list[Step] = []
    for index, step in enumerate(spoken):
        if not step.claim.hedged:
            _narrow(step, index, spoken)
            _correct(step, index, spoken)
            _call_off(step, asserted)
        if step.asserts:
            asserted.append(step)
    for index in reversed(range(len(spoken))):
        _overrule(spoken[index], index, spoken)
    spells = [step for step in asserted if step.claim.end and not (step.voided_by or step.claim.hedged)]
    steps = spoken + [resumed for step in asserted for resumed in _resumptions(step, spells)]
    return sorted(steps, key=lambda step: (step.at, _order_said(step)))


def same_value(a: Filed, b: Filed) -> bool:
    """Whether two claims assert one thing. A detail that only one of them gives is no difference."""
    x, y = a.claim, b.claim
    details = ((x.amount, y.amount), (x.unit, y.unit), (x.recurrence, y.recurrence))
    return (
        x.predicate == y.predicate
        and (value_key(a.object_key, a.predicate) == value_key(b.object_key, b.predicate) or _is_one_partner(a, b))
        and all(left is None or right is None or left == right for left, right in details)
        and (_due_within(x, y) or _due_within(y, x))
    )


def _is_one_partner(a: Filed, b: Filed) -> bool:
    """Whether two unnamed roles, such as "spouse" and "wife", are one person, so that neither replaces the other."""
    are_unnamed = all(item.claim.referent and item.object == item.claim.object for item in (a, b))
    return are_unnamed and b.claim.qualifier in words_for(a.claim.qualifier or "")[1:]


def _due_within(inner: Claim, outer: Claim) -> bool:
    if inner.due is None or outer.due is None:
        return True
    return inner.due == outer.due or outer.due <= inner.due < period_end(outer.due, outer.due_precision)


def _step(filed: Filed) -> Step:
    claim = filed.claim
    if claim.stance == "past":
        return Step(filed, claim.end or claim.said_at, "exact")
    if claim.start is None:
        return Step(filed, claim.said_at, "exact")
    return Step(filed, claim.start, claim.precision)


def _order_said(step: Step) -> tuple[Any, ...]:
    claim = step.claim
    # Within a sentence, a retraction comes before the new value. At the same moment, a caller's claim comes
    # after a message's, and `retract` after `remember`.
    by_caller = claim.episode_id is None
    place = (by_caller, claim.position, claim.span[0], step.asserts != by_caller)
    return claim.said_at, *place, claim.predicate, step.filed.object_key, claim.id


def _contradict(a: Step, b: Step) -> bool:
    if a.asserts and b.asserts:
        apart = a.claim.coexists or b.claim.coexists or a.filed.predicate.cardinality == "event"
        return not apart and not same_value(a.filed, b.filed)
    assertion, other = (a, b) if a.asserts else (b, a)
    return assertion.asserts and retracts(other.filed, assertion.filed)


def _narrow(step: Step, index: int, spoken: list[Step]) -> None:
    """Moves an imprecise start ("this year") to after the contradicting claims within that period."""
    if step.precision == "exact":
        return
    start, said_at = step.at, step.claim.said_at
    last = period_end(start, step.precision) - timedelta(seconds=1)
    foretold = said_at < start
    for other in spoken if foretold else spoken[:index]:
        if start < other.at <= last and not other.claim.hedged and _contradict(step, other):
            step.at = max(step.at, other.at, last if foretold else min(last, said_at))


def _correct(step: Step, index: int, spoken: list[Step]) -> None:
    """A correction voids the value said last, however often in a row it was said."""
    if not step.claim.corrects:
        return
    earlier = [other for other in reversed(spoken[:index]) if other.claim.stance != "past"]
    if not step.asserts and step.claim.start is not None:
        # A dated correction gives the interval in which the value did not hold.
        for other in earlier:
            within = step.claim.start <= other.at and (step.claim.end is None or other.at < step.claim.end)
            if within and _contradict(step, other):
                other.voided_by = step
        return
    if step.asserts:
        wrong = next((other for other in earlier if other.asserts), None)
        if wrong is None or same_value(wrong.filed, step.filed):
            return
        if step.filed.predicate.cardinality != "single" and step.claim.said_at - wrong.claim.said_at > _SLIP:
            return
    else:
        wrong = next((other for other in earlier if other.asserts and _contradict(step, other)), None)
        if wrong is None:
            return
    for other in earlier[earlier.index(wrong) :]:
        if not other.asserts or not same_value(other.filed, wrong.filed):
            break
        other.voided_by = step
        if step.asserts and step.claim.start is None:
            step.at, step.precision = other.at, other.precision


def _call_off(step: Step, asserted: list[Step]) -> None:
    """An undated retraction voids the earlier assertions that it matches and that have not yet begun."""
    if step.claim.stance == "ended" and step.claim.start is None:
        for other in asserted:
            if other.at > step.at and _contradict(step, other):
                other.voided_by = other.voided_by or step


def _overrule(step: Step, index: int, spoken: list[Step]) -> None:
    """A claim about an interval ("since 2019") voids the earlier contradicting claims that take effect within it."""
    claim = step.claim
    if step.voided_by or claim.hedged or claim.start is None:
        return
    if not (claim.ongoing or claim.end or claim.said_at - step.at < _NEWS):
        return
    for other in spoken[:index]:
        within = step.at < other.at <= claim.said_at and (claim.end is None or other.at < claim.end)
        if within and _contradict(step, other):
            other.voided_by = other.voided_by or step


def _resumptions(step: Step, spells: list[Step]) -> list[Step]:
    """Steps that restart an ongoing claim after each contradicting interval that was over when the claim was said."""
    if not step.claim.ongoing or step.voided_by:
        return []
    return [
        Step(step.filed, spell.claim.end, spell.precision, resumes_after=spell)
        for spell in spells
        if spell.claim.end is not None
        and step.at <= spell.at < spell.claim.end <= step.claim.said_at
        and _contradict(step, spell)
    ]
