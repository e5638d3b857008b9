"""The amounts in event facts, in series that may be added up: one person, one kind of thing, one unit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from kgmem.catalogue import is_currency, quantity
from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.lifecycle.language import Wording, content, sentences, topic, topics_in, widened
from kgmem.model import Fact, Precision
from kgmem.time.instants import period_end, period_start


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Series:
    subject: str
    unit: str | None
    activity: str | None
    """None for spending."""
    label: str = ""
    """What spending has been narrowed to."""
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
        return self.only(amount for amount in self.amounts if days.holds(amount.days))

    def by_period(self, period: Precision, week_start: int) -> dict[Days, "Series"]:
        """The periods that have amounts, in order."""
        groups: dict[Days, list[Amount]] = {}
        for amount in self.amounts:
            if (days := Days.around(amount.days.first, period, week_start)).holds(amount.days):
                groups.setdefault(days, []).append(amount)
        return {days: self.only(groups[days]) for days in sorted(groups)}

    def name(self, say: Wording) -> str:
        if self.activity is None:
            return say("spending_on", what=self.label) if self.label else say("spending")
        if self.unit == "steps":
            return say("steps")
        return say.topic(self.activity) if any(a.topic == self.activity for a in self.amounts) else self.activity

    def worded(self, value: Decimal, say: Wording) -> str:
        """A value in this series' unit. A round sum of prices with cents shows its cents too."""
        text = quantity(value, self.unit, chinese=say.chinese)
        if is_currency(self.unit) and value % 1 == 0 and any(amount.value % 1 for amount in self.amounts):
            return text.replace(f"{value:.0f}", f"{value:.2f}", 1)
        return text


class Amounts:
    """A view of the facts that can be added up."""

    def __init__(self) -> None:
        self._amounts: dict[str, Amount] = {}
        self._series: list[Series] | None = None

    def update(self, memory: WorkingSet, changes: Changes) -> None:
        for key in changes.facts:
            old, fact = self._amounts.pop(key, None), memory.facts.get(key)
            if fact and (new := _amount_of(fact, memory)):
                self._amounts[key] = new
            if old or key in self._amounts:
                self._series = None

    def series(self, memory: WorkingSet, moment: datetime) -> list[Series]:
        """What had happened by `moment`."""
        if self._series is None:
            groups: dict[tuple[str, str | None, str | None], list[Amount]] = {}
            for amount in sorted(self._amounts.values(), key=lambda a: (a.start, a.fact.id)):
                fact = amount.fact
                groups.setdefault((fact.subject_key, fact.unit, _activity(amount, memory)), []).append(amount)
            self._series = [
                Series(subject=group[0].fact.subject, unit=unit, activity=activity, amounts=tuple(_once(group)))
                for (_, unit, activity), group in groups.items()
            ]
        happened = (series.only(a for a in series.amounts if a.start <= moment) for series in self._series)
        return [series for series in happened if series.amounts]


def _amount_of(fact: Fact, memory: WorkingSet) -> Amount | None:
    predicate = memory.catalogue[fact.predicate]
    if fact.amount is None or fact.valid_from is None or predicate.cardinality != "event":
        return None
    # A standing order is no one payment, and what was taken back was not paid.
    if fact.recurrence or fact.contests or fact.end_reason not in (None, "expired"):
        return None
    if predicate.category == "schedule":
        return None
    stated, named = topics_in(fact.qualifier or ""), topics_in(fact.object)
    topics = stated | named or _topics_around(fact, memory)
    narrowest = min(stated or topics, key=lambda name: ("parent" not in topic(name), name), default=None)
    day = fact.valid_from.date()
    return Amount(
        fact=fact,
        value=fact.amount,
        start=fact.valid_from,
        days=Days.around(day, fact.precision, day.weekday()),
        topic=narrowest,
        topics=widened(topics),
        words=content(f"{fact.object} {fact.qualifier or ''}"),
    )


def _topics_around(fact: Fact, memory: WorkingSet) -> frozenset[str]:
    """The one topic of the sentence that names the thing: "a cronut for breakfast"."""
    words = content(fact.object)
    for text in (memory.episodes[key].text for key in fact.sources if key in memory.episodes):
        for sentence in sentences(text):
            if words <= content(sentence) and len(topics := topics_in(sentence)) == 1:
                return topics
    return frozenset()


def _activity(amount: Amount, memory: WorkingSet) -> str | None:
    fact = amount.fact
    if memory.catalogue[fact.predicate].category == "spending":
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
    # Two facts of one object were told apart by the speaker, as were two in one message.
    if a.fact.object_key == b.fact.object_key or not (a.fact.sources and b.fact.sources):
        return False
    if set(a.fact.sources) & set(b.fact.sources) or a.topic != b.topic:
        return False
    general = content(f"{a.topic} {topic(a.topic)['chinese']}") if a.topic else frozenset()
    first, second = (content(x.fact.object) - general for x in (a, b))
    return a.fact.unit == "steps" or (bool(a.topic or first & second) and (first <= second or second <= first))
