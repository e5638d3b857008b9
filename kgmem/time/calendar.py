"""The calendar arithmetic behind the time expressions of any language.

It is done in the wall time of `now`'s zone, so a day across a daylight-saving change is still one day.
A date that does not exist, or lies outside what `datetime` holds, raises one of `OUT_OF_RANGE`.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr

from kgmem.model import Precision
from kgmem.time.instants import fixed, period_end, period_start
from kgmem.time.mention import Relation, Tense, TimeMention

Unit = Literal["year", "month", "week", "day", "hour", "minute"]
Frequency = Literal["YEARLY", "MONTHLY", "WEEKLY", "DAILY"]

OUT_OF_RANGE = (ValueError, OverflowError)
DAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_SMALLER: dict[Unit, tuple[Unit, int]] = {
    "year": ("month", 12),
    "month": ("day", 30),
    "week": ("day", 7),
    "day": ("hour", 24),
}
# The longest wait for a date is that for 29 February across a century year.
_LEAP_GAP = 8


class Period(NamedTuple):
    """`[start, end)`; the two are equal for an exact time."""

    start: datetime
    end: datetime
    precision: Precision

    def mention(self, span: tuple[int, int], relation: Relation = "at", recurrence: str | None = None) -> TimeMention:
        return TimeMention(
            span=span,
            start=fixed(self.start),
            end=fixed(self.end),
            precision=self.precision,
            relation=relation,
            recurrence=recurrence,
        )


def period(moment: datetime, precision: Precision, week_start: int = 0) -> Period:
    """The year, month, week or day that holds `moment`."""
    start = period_start(moment, precision, week_start)
    return Period(start, period_end(start, precision), precision)


def dated(now: datetime, year: int, month: int | None = None, day: int | None = None) -> Period:
    """The year, month or day with these numbers, in `now`'s zone."""
    precision: Precision = "year" if month is None else "month" if day is None else "day"
    start = datetime(year, 1 if month is None else month, 1 if day is None else day, tzinfo=now.tzinfo)
    return period(start, precision)


def shift(moment: datetime, count: float, unit: Unit) -> datetime:
    """`count` units later, or earlier if it is negative. Hours and minutes are elapsed time."""
    if unit in ("hour", "minute"):
        elapsed = timedelta(minutes=count * (60 if unit == "hour" else 1))
        return (moment.astimezone(UTC) + elapsed).astimezone(moment.tzinfo)
    whole = int(count)
    if whole != count:
        smaller, ratio = _SMALLER[unit]
        return shift(shift(moment, whole, unit), round((count - whole) * ratio), smaller)
    if unit in ("year", "month"):
        return moment + relativedelta(months=whole * (12 if unit == "year" else 1))
    return moment + timedelta(days=whole * (7 if unit == "week" else 1))


def period_from_now(now: datetime, count: float, unit: Unit, week_start: int = 0) -> Period:
    """The period `count` units away: -1 month is all of last month, -1.5 years the month 18 months ago."""
    known_to = _SMALLER[unit][0] if count != int(count) and unit in _SMALLER else unit
    precision: Precision = "exact" if known_to == "hour" or known_to == "minute" else known_to
    return period(shift(now, count, unit), precision, week_start)


def stretch(now: datetime, count: float, unit: Unit, tense: Tense) -> Period:
    """The `count` units that lead up to now, or that follow it if the tense is future."""
    if unit in ("hour", "minute"):
        start, end = sorted((now, shift(now, count if tense == "future" else -count, unit)))
        return Period(start, end, "exact")
    if tense == "future":
        return Period(period_start(now, "day"), period(shift(now, count, unit), "day").end, "day")
    precision: Precision = "month" if unit == "year" else "day"
    return Period(period_start(shift(now, -count, unit), precision), now, precision)


def weekday_of_week(now: datetime, weekday: int, weeks: int = 0, week_start: int = 0) -> Period:
    """That day (0 for Monday) of this week, or of the week `weeks` away."""
    first = period_start(now, "week", week_start)
    return period(first + timedelta(weeks=weeks, days=(weekday - week_start) % 7), "day")


def weekend(saturday: Period) -> Period:
    return Period(saturday.start, saturday.start + timedelta(days=2), "day")


def nearest_weekday(now: datetime, weekday: int, tense: Tense, *, today: bool = True) -> Period:
    """The latest such day, or the next if the tense is future. With `today=False` it is never today."""
    sign = 1 if tense == "future" else -1
    days = (sign * (weekday - now.weekday())) % 7 or (0 if today else 7)
    return period(now + timedelta(days=sign * days), "day")


def nearest_date(now: datetime, month: int, day: int | None, tense: Tense) -> Period:
    """The latest such month or day of the year, or the next in the future tense. The present one counts."""
    sign = 1 if tense == "future" else -1
    return _nearest(now, ((now.year + sign * years, month) for years in range(_LEAP_GAP + 1)), day, tense)


def nearest_day_of_month(now: datetime, day: int, tense: Tense) -> Period:
    """The latest day with this number, or the next if the tense is future. Today counts."""
    sign = 1 if tense == "future" else -1
    months = (shift(now, sign * count, "month") for count in range(3))
    return _nearest(now, ((moment.year, moment.month) for moment in months), day, tense)


def _nearest(now: datetime, months: Iterable[tuple[int, int]], day: int | None, tense: Tense) -> Period:
    for year, month in months:
        try:
            found = dated(now, year, month, day)
        except ValueError:
            continue
        if now < found.end if tense == "future" else found.start <= now:
            return found
    raise ValueError("The calendar has no such date.")


def at_time(day: datetime, hour: int, minute: int = 0) -> Period:
    """That time on the day that holds `day`. Hours from 24 on run into the next day."""
    moment = period_start(day, "day") + timedelta(hours=hour, minutes=minute)
    return Period(moment, moment, "exact")


def recurrence_rule(
    frequency: Frequency,
    *,
    interval: int = 1,
    month: int | None = None,
    month_days: Iterable[int] = (),
    weekdays: Iterable[int] = (),
    time: tuple[int, int] | None = None,
) -> str:
    """RFC 5545 text: "FREQ=WEEKLY;BYDAY=WE;BYHOUR=15;BYMINUTE=0". `time` is an hour and a minute."""
    parts = {
        "FREQ": frequency,
        "INTERVAL": interval if interval > 1 else "",
        "BYMONTH": month or "",
        "BYMONTHDAY": ",".join(map(str, month_days)),
        "BYDAY": ",".join(DAY_CODES[weekday] for weekday in sorted(set(weekdays))),
        "BYHOUR": time[0] % 24 if time else "",
        "BYMINUTE": time[1] if time else "",
    }
    return ";".join(f"{name}={value}" for name, value in parts.items() if value != "")


def next_occurrence(rule: str, now: datetime) -> Period:
    """The rule's first time from now on, or its first day from today on if it names no hour."""
    today = period_start(now, "day")
    timed = "BYHOUR" in rule
    found = rrulestr(rule, dtstart=today).after(now if timed else today, inc=True)
    if found is None:
        raise ValueError("The rule has no further occurrence.")
    return period(found, "exact" if timed else "day")


def rule_parts(rule: str) -> dict[str, str]:
    return {name: value for name, _, value in (part.partition("=") for part in rule.split(";"))}
