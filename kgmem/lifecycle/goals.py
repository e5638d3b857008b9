"""Progress against goals that state an amount."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal

from kgmem.lang.keys import entity_key
from kgmem.lang.patterns import has_cue
from kgmem.lifecycle import selection
from kgmem.lifecycle.amounts import Days, Series
from kgmem.lifecycle.nodes import UserState
from kgmem.model import Fact, Precision, Semantic, is_currency
from kgmem.time.calendar import rule_parts

_PERIODS: dict[str, Precision] = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}


@dataclass(frozen=True, slots=True)
class Goal:
    """One version of a goal, and the amounts that count towards it."""

    fact: Fact
    target: Decimal
    start: datetime
    series: Series
    state: UserState

    @property
    def period(self) -> Precision | None:
        """The period that the target applies to, or None if it covers all the time since the goal was set."""
        parts = rule_parts(self.fact.recurrence or "")
        return _PERIODS.get(parts.get("FREQ", "")) if parts.get("INTERVAL", "1") == "1" else None

    @property
    def is_ceiling(self) -> bool:
        if self.fact.qualifier in ("at most", "at least"):
            return self.fact.qualifier == "at most"
        return self.series.activity is None or has_cue("ceiling", self.fact.object)

    def governs(self, days: Days) -> bool:
        """Whether this is the version that held at the end of those days."""
        end = datetime.combine(days.last, time.max, self.start.tzinfo)
        return self.fact.status_at(min(end, self.state.moment)) == "current"

    def periods(self) -> dict[Days, Series]:
        """Its periods that have amounts."""
        if self.period is None:
            days = Days(self.start.date(), max(self.start.date(), self.series.amounts[-1].days.last))
            found = {days: self.series.during(days)}
        else:
            found = self.series.by_period(self.period, self.state.settings.first_weekday)
        return {days: series for days, series in found.items() if series.amounts and self.governs(days)}

    def progress(self, days: Days) -> Semantic:
        say, series = self.state.say, self.series.during(days)
        text = say(
            "progress",
            who=say.person(self.fact.subject),
            goal=self.fact.object,
            span=days.worded(say),
            sum=series.worded(series.total, say),
            target=self._worded_target(),
            verdict=self._verdict(series.total),
        )
        key = (self.fact.id, days.first)
        return self.state.node("progress", key, text, facts=[self.fact, *series.facts])

    def record(self, periods: dict[Days, Series]) -> Semantic:
        """A node that says in how many of the periods the goal was met."""
        say, totals = self.state.say, [series.total for series in periods.values()]
        days, mean = (Days(min(periods).first, max(periods).last), round(sum(totals, Decimal(0)) / len(totals), 2))
        text = say(
            "record",
            who=say.person(self.fact.subject),
            goal=self.fact.object,
            target=self._worded_target(),
            span=days.worded(say),
            met=sum(map(self._is_met, totals)),
            count=len(totals),
            period=say(self.period or "day"),
            mean=self.series.worded(mean, say),
            verdict=self._verdict(mean),
        )
        facts = [self.fact, *(fact for series in periods.values() for fact in series.facts)]
        return self.state.node("progress", (self.fact.id, days.first, "record"), text, facts=facts)

    def _is_met(self, value: Decimal) -> bool:
        return value <= self.target if self.is_ceiling else value >= self.target

    def _verdict(self, value: Decimal) -> str:
        kept, missed = ("within", "over") if self.is_ceiling else ("met", "short")
        gap = self.series.worded(abs(value - self.target), self.state.say)
        return self.state.say(kept if self._is_met(value) else missed, gap=gap)

    def _worded_target(self) -> str:
        say = self.state.say
        amount = say.quantity(self.target, self.series.unit)
        return say("per", amount=amount, period=say(self.period)) if self.period else amount


def measured_goals(facts: list[Fact], series: list[Series], state: UserState) -> Iterator[Goal]:
    """Those of the goals for which something is recorded in their own unit."""
    for fact in sorted(facts, key=lambda fact: fact.id):
        if fact.amount is None or fact.valid_from is None or fact.valid_from > state.moment or fact.contests:
            continue
        own = [s for s in series if entity_key(s.subject) == fact.subject_key and s.unit == fact.unit]
        if (counted := _counted(fact, own, state)) and counted.amounts:
            yield Goal(fact, fact.amount, fact.valid_from, counted, state)


def _counted(goal: Fact, series: list[Series], state: UserState) -> Series | None:
    text = goal.object if goal.qualifier in ("at most", "at least") else f"{goal.object} {goal.qualifier or ''}"
    if not is_currency(goal.unit):
        return next(iter(selection.activities(series, f"{text} {goal.unit or ''}")), None)
    if has_cue("saving", text):
        return next((s for s in series if s.activity and has_cue("saving", s.activity)), None)
    for spending in (s for s in series if s.activity is None):
        parts = selection.narrowed(spending, text, state.say)
        return next(iter(parts), None if selection.subject_matter(text) else spending)
    return None
