"""Deadlines and recurring events. A rule repeats in wall time, so it follows daylight saving."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import takewhile

from dateutil.rrule import rrulestr

from kgmem.engine.working_set import WorkingSet
from kgmem.facts.index import FactIndex
from kgmem.lang import find_times
from kgmem.model import Fact, Precision
from kgmem.time.instants import fixed, local, period_end, period_start

FURTHEST = timedelta(days=3660)


@dataclass(frozen=True, slots=True, kw_only=True)
class Reminder:
    """One time at which something is due."""

    due: datetime
    precision: Precision
    """Unless it is "exact", `due` is the first moment of that day, week, month or year."""
    text: str
    fact: Fact


def upcoming(working_set: WorkingSet, moment: datetime, end: datetime, start: datetime | None = None) -> list[Reminder]:
    """What falls due from `start` (by default `moment`) up to and including `end`, soonest first."""
    index, found = working_set.view(FactIndex), []
    for fact in {fact.id: fact for fact in (*index.dated.values(), *index.of(["birthday"]))}.values():
        if not is_awaited(fact, moment):
            continue
        for due, precision in takewhile(
            lambda t: t[0] <= end, times_due(fact, start or moment, working_set.settings.zone)
        ):
            if fact.end_reason == "expired" and fact.valid_to and due >= fact.valid_to:
                break
            text = working_set.catalogue.sentence(fact)
            found.append(Reminder(due=due, precision=precision, text=text, fact=fact.read_at(moment)))
    return sorted(found, key=lambda reminder: (reminder.due, reminder.fact.id))


def is_awaited(fact: Fact, moment: datetime) -> bool:
    """Whether the fact holds, or has been announced."""
    status = fact.status_at(moment)
    return status == "current" or (status == "future" and fact.affirmed_at[0] <= moment)


def times_due(fact: Fact, moment: datetime, zone: tzinfo) -> Iterator[tuple[datetime, Precision]]:
    """The times at which the fact is due and that are not over at `moment`, in order."""
    # A goal's rule gives the period that its amount is for, and no date.
    if fact.recurrence and fact.predicate != "goal":
        yield from _repeats(fact, fact.recurrence, moment, zone)
    elif fact.due:
        if fact.due >= moment or period_end(fact.due, fact.due_precision) > moment:
            yield fact.due, fact.due_precision
    elif fact.predicate == "birthday":
        for mention in find_times(fact.object, local(moment, zone), tense="future")[:1]:
            if mention.precision == "day":
                day = mention.start
                yield from _repeats(fact, f"FREQ=YEARLY;BYMONTH={day.month};BYMONTHDAY={day.day}", moment, zone)


def _repeats(fact: Fact, rule: str, moment: datetime, zone: tzinfo) -> Iterator[tuple[datetime, Precision]]:
    first = local(fact.due or fact.valid_from or moment, zone)
    anchored = fact.due is not None and fact.due_precision == "exact"
    precision: Precision = "exact" if anchored or "BYHOUR" in rule else "day"
    # "Twice a week" names no day, and the day on which it was said is not one.
    if fact.due is None and "BY" not in rule and "DAILY" not in rule:
        return
    start = (first if anchored else period_start(first, "day")).replace(tzinfo=None)
    today = period_start(moment.astimezone(first.tzinfo), "day").replace(tzinfo=None)
    for wall in rrulestr(rule, dtstart=start, ignoretz=True).xafter(today, inc=True):
        # Converting to UTC and back moves a time that daylight saving skips to one that exists.
        due = fixed(wall.replace(tzinfo=first.tzinfo).astimezone(UTC).astimezone(first.tzinfo))
        if precision == "day" or due >= moment:
            yield due, precision
