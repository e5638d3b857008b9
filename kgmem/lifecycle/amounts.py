"""The amounts in event facts, in series that may be added up: one person, one kind of thing, one unit."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.lang.patterns import cues_in
from kgmem.lang.segments import sentences
from kgmem.lang.topics import is_wide, name_terms, topics_in, widened
from kgmem.lang.wording import Wording
from kgmem.lang.words import content, normalise
from kgmem.model import Fact, Precision, is_currency
from kgmem.time.instants import period_end, period_start

_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")


class Days(NamedTuple):
    """A range of the speaker's own days, both ends included."""

    first: date
    last: date

    @classmethod
    def around(cls, day: date, period: Precision, week_start: int = 0) -> "Days":
        start = period_start(datetime.combine(day, time.min), period, week_start)
        return cls(start.date(), max(start, period_end(start, period) - timedelta(days=1)).date())

    def holds(self, other: "Days") -> bool:
        return self.first <= other.first and other.last <= self.last

    def worded(self, say: Wording) -> str:
        return say.span(self.first.isoformat(), self.last.isoformat())


@dataclass(frozen=True, slots=True, kw_only=True)
class Amount:
    fact: Fact
    value: Decimal
    start: datetime
    days: Days
    """More than one day for "I spent $300 last month", which then counts only in ranges that hold it all."""
    topic: str | None
    """The one topic under which a breakdown lists it."""
    topics: frozenset[str]
    words: frozenset[str]
    cues: frozenset[str]
    """How its sentence relates it to other amounts: the names in `[tallies]` of `cues.toml`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Series:
    subject: str
    unit: str | None
    activity: str | None
    """None for spending."""
    label: str = ""
    """The topic or thing that a spending series was filtered to, if any."""
    amounts: tuple[Amount, ...] = ()
    unsorted: tuple[Amount, ...] = ()
    """The purchases of no known topic, which narrowing by topic left out."""

    @property
    def total(self) -> Decimal:
        return sum((amount.value for amount in self.amounts), Decimal(0))

    @property
    def facts(self) -> list[Fact]:
        return [amount.fact for amount in self.amounts]

    def only(self, amounts: Iterable[Amount], label: str | None = None) -> "Series":
        return replace(self, amounts=tuple(amounts), label=self.label if label is None else label)

    def during(self, days: Days) -> "Series":
        return self._summed([amount for amount in self.amounts if days.holds(amount.days)])

    def by_period(self, period: Precision, week_start: int) -> dict[Days, "Series"]:
        """The periods that have amounts, in order."""
        groups: dict[Days, list[Amount]] = {}
        for amount in self.amounts:
            if (days := Days.around(amount.days.first, period, week_start)).holds(amount.days):
                groups.setdefault(days, []).append(amount)
        return {days: self._summed(groups[days]) for days in sorted(groups)}

    def _summed(self, amounts: list[Amount]) -> "Series":
        """A series of `amounts`, less those that a later total includes, such as "6,000 steps so far"."""
        same_day: dict[Days, list[Amount]] = {}
        for amount in amounts:
            same_day.setdefault(amount.days, []).append(amount)
        longer = [amount for amount in amounts if amount.cues and amount.days.first != amount.days.last]
        includes = _tallies_spending if self.activity is None else _tallies_activity
        return self.only(
            part
            for part in amounts
            if not any(_may_include(whole, part) and includes(whole, part) for whole in same_day[part.days] + longer)
        )

    def name(self, say: Wording) -> str:
        if self.activity is None:
            return say("spending_on", what=self.label) if self.label else say("spending")
        if self.unit == "steps":
            return say("steps")
        return say.topic(self.activity) if any(a.topic == self.activity for a in self.amounts) else self.activity

    def worded(self, value: Decimal, say: Wording) -> str:
        """A value in this series' unit. A round sum of prices with cents shows its cents too."""
        text = say.quantity(value, self.unit)
        if is_currency(self.unit) and value % 1 == 0 and any(amount.value % 1 for amount in self.amounts):
            return text.replace(f"{value:.0f}", f"{value:.2f}", 1)
        return text


class Amounts:
    """A view of the facts that can be added up."""

    def __init__(self) -> None:
        self._amounts: dict[str, Amount] = {}
        self._series: list[Series] | None = None

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        for key in changes.facts:
            old, fact = self._amounts.pop(key, None), working_set.facts.get(key)
            if fact and (new := _amount_of(fact, working_set)):
                self._amounts[key] = new
            if old or key in self._amounts:
                self._series = None

    def series(self, working_set: WorkingSet, moment: datetime) -> list[Series]:
        """Every series, with only its amounts up to `moment`."""
        if self._series is None:
            groups: dict[tuple[str, str | None, str | None], list[Amount]] = {}
            for amount in sorted(self._amounts.values(), key=lambda a: (a.start, a.fact.id)):
                fact = amount.fact
                groups.setdefault((fact.subject_key, fact.unit, _activity(amount, working_set)), []).append(amount)
            self._series = [
                Series(subject=group[0].fact.subject, unit=unit, activity=activity, amounts=tuple(_once(group)))
                for (_, unit, activity), group in groups.items()
            ]
        happened = (series.only(a for a in series.amounts if a.start <= moment) for series in self._series)
        return [series for series in happened if series.amounts]


def _amount_of(fact: Fact, working_set: WorkingSet) -> Amount | None:
    predicate = working_set.catalogue[fact.predicate]
    if fact.amount is None or fact.valid_from is None or predicate.cardinality != "event":
        return None
    # A recurring payment is not a single amount, and a retracted or corrected one was not paid.
    if fact.recurrence or fact.contests or fact.end_reason not in (None, "expired"):
        return None
    if predicate.category == "schedule":
        return None
    stated, named = topics_in(fact.qualifier or ""), topics_in(fact.object)
    topics = stated | named or _topics_around(fact, working_set)
    narrowest = min(stated or topics, key=lambda name: (is_wide(name), name), default=None)
    day = fact.valid_from.date()
    return Amount(
        fact=fact,
        value=fact.amount,
        start=fact.valid_from,
        days=Days.around(day, fact.precision, day.weekday()),
        topic=narrowest,
        topics=widened(topics),
        words=content(f"{fact.object} {fact.qualifier or ''}"),
        cues=_cues(fact, working_set),
    )


def _cues(fact: Fact, working_set: WorkingSet) -> frozenset[str]:
    """The `tallies` cues in the sentence that has the fact's amount, or in the message's only sentence."""
    said = [
        s for key in fact.sources[:1] if key in working_set.episodes for s in sentences(working_set.episodes[key].text)
    ]
    own = [s for s in said if any(Decimal(n) == fact.amount for n in _NUMBER.findall(normalise(s).replace(",", "")))]
    return frozenset(cues_in("tallies", own[0] if own else said[0] if len(said) == 1 else ""))


def _topics_around(fact: Fact, working_set: WorkingSet) -> frozenset[str]:
    """The one topic of the sentence that names the thing: "a cronut for breakfast"."""
    words = content(fact.object)
    for text in (working_set.episodes[key].text for key in fact.sources if key in working_set.episodes):
        for sentence in sentences(text):
            if words <= content(sentence) and len(topics := topics_in(sentence)) == 1:
                return topics
    return frozenset()


def _activity(amount: Amount, working_set: WorkingSet) -> str | None:
    fact = amount.fact
    if working_set.catalogue[fact.predicate].category == "spending":
        return None
    # Steps are steps however they were taken; kilometres run and kilometres cycled are kept apart.
    return "steps" if fact.unit == "steps" else amount.topic or fact.object_key


def _once(amounts: list[Amount]) -> Iterator[Amount]:
    """Leaves out a second mention in other words: "a latte", then "that coffee", on one day at one price."""
    seen: dict[tuple[Days, Decimal], list[Amount]] = {}
    for amount in amounts:
        earlier = seen.setdefault((amount.days, amount.value), [])
        if not any(_retells(amount, other) for other in earlier):
            earlier.append(amount)
            yield amount


def _retells(a: Amount, b: Amount) -> bool:
    # Two facts with the same object, or from the same message, are separate: the speaker said so.
    if a.fact.object_key == b.fact.object_key or not (a.fact.sources and b.fact.sources):
        return False
    if set(a.fact.sources) & set(b.fact.sources) or a.topic != b.topic:
        return False
    first, second = _particulars(a), _particulars(b)
    return a.fact.unit == "steps" or (bool(a.topic or first & second) and (first <= second or second <= first))


def _particulars(amount: Amount) -> frozenset[str]:
    """The words of its object, less the name of its topic."""
    return content(amount.fact.object) - name_terms([amount.topic] if amount.topic else [])


def _may_include(whole: Amount, part: Amount) -> bool:
    later = (whole.fact.affirmed_at[0], whole.value) > (part.fact.affirmed_at[0], part.value)
    return later and whole.days.holds(part.days) and whole.value >= part.value


def _tallies_activity(whole: Amount, part: Amount) -> bool:
    if whole.cues & {"running", "total"}:
        return True
    if whole.cues & {"extra", "part"}:
        return False
    return "running" in part.cues or ("period" in whole.cues and "part" in part.cues)


def _tallies_spending(whole: Amount, part: Amount) -> bool:
    """Whether `whole` is a tally that includes `part`. A receipt has a total too, so it needs a period or "so far"."""
    is_tally = "running" in whole.cues or {"total", "period"} <= whole.cues
    of_its_topic = whole.topic in part.topics and not _particulars(whole)
    return is_tally and (of_its_topic or whole.fact.object_key == part.fact.object_key)
