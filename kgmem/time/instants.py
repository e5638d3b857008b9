"""Points in time: reading those that callers give, and the periods that a precision stands for."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from itertools import islice
from typing import cast
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrule, rrulestr

from kgmem.errors import InputError
from kgmem.model import Precision

When = datetime | date | str

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_BARE_DATE = re.compile(r"\d{4}-?\d\d-?\d\d")
_RECURRENCE = re.compile(r"FREQ=(DAILY|WEEKLY|MONTHLY|YEARLY)(;(?!FREQ|INTERVAL=[-+0])[A-Z]+=[-+,A-Z0-9]+)*")
# Dates and weekdays come round together every 28 years.
_LAST_CYCLE, _SAMPLED = datetime.combine(date(9971, 1, 1), time.min), 400
# Leaves room for calendar arithmetic at both ends of what `datetime` can hold.
_YEARS = range(1000, 9000)
_LENGTHS = {
    "year": relativedelta(years=1),
    "month": relativedelta(months=1),
    "week": relativedelta(weeks=1),
    "day": relativedelta(days=1),
    "exact": relativedelta(),
}


def now() -> datetime:
    return datetime.now(UTC)


def fixed(moment: datetime) -> datetime:
    """The same wall time with a fixed offset, which compares by instant and which every store can hold."""
    offset = moment.utcoffset()
    if offset is None:
        raise InputError("A time has no offset. Give it a tzinfo.")
    return moment.replace(tzinfo=timezone(offset), fold=0)


def local(moment: datetime, zone: tzinfo) -> datetime:
    """The moment in `zone` if its offset is that zone's, so that arithmetic follows daylight saving."""
    # The second is for a wall time that the clocks skip, which `astimezone` moves on by an hour.
    readings = (moment.astimezone(zone), moment.replace(tzinfo=zone, fold=0))
    return next((zoned for zoned in readings if zoned.utcoffset() == moment.utcoffset()), moment)


def read_instant(value: object, zone: tzinfo, *, name: str, day_end: bool = False) -> datetime:
    """The argument `name` as an instant. A bare date is that day's start, or its end with `day_end`."""
    if isinstance(value, str):
        text = value.strip()
        try:
            value = date.fromisoformat(text) if is_bare_date(text) else datetime.fromisoformat(text)
        except ValueError:
            raise InputError(
                f"{name} {text[:40]!r} is not an ISO 8601 time. Write it like 2024-06-01 or 2024-06-01T09:30+02:00."
            ) from None
    if not isinstance(value, date):
        raise InputError(f"{name} must be a datetime, a date or an ISO 8601 string, not {type(value).__name__}.")
    if value.year not in _YEARS:
        raise InputError(f"{name} is in the year {value.year}. Give a year from {_YEARS[0]} to {_YEARS[-1]}.")
    if not isinstance(value, datetime):
        value = datetime.combine(value, time.max if day_end else time.min)
    return fixed(value if value.utcoffset() is not None else value.replace(tzinfo=zone))


def is_bare_date(value: object) -> bool:
    if isinstance(value, str):
        return bool(_BARE_DATE.fullmatch(value.strip()))
    return isinstance(value, date) and not isinstance(value, datetime)


def read_recurrence(rule: str) -> str:
    """An RFC 5545 rule that repeats daily or less often, without its "RRULE:"."""
    rule = rule.strip().upper().removeprefix("RRULE:")
    try:
        if not _RECURRENCE.fullmatch(rule):
            raise ValueError
        # dateutil finds some errors only on expansion, and searches until year 9999, so start near there.
        endless = cast("rrule", rrulestr(rule, dtstart=_LAST_CYCLE, ignoretz=True)).replace(count=None, until=None)
        sample = list(islice(endless, _SAMPLED))
    except (ValueError, TypeError, IndexError):
        raise InputError(
            "recurrence must be a daily, weekly, monthly or yearly RFC 5545 rule, such as 'FREQ=WEEKLY;BYDAY=WE'."
        ) from None
    if not sample:
        raise InputError("recurrence names no day that exists. Check its BY parts.")
    return rule


def read_zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        raise InputError(f"Unknown time zone {name!r}. Use an IANA name such as 'Europe/Lisbon'.") from None


def read_weekday(name: str) -> int:
    """0 for Monday, as `datetime.weekday` counts."""
    if not isinstance(name, str) or name.lower() not in WEEKDAYS:
        raise InputError(f"week_start {name!r} is no day of the week. Use one of: {', '.join(WEEKDAYS)}.")
    return WEEKDAYS.index(name.lower())


def period_start(moment: datetime, precision: Precision, week_start: int = 0) -> datetime:
    """The first moment of the year, month, week or day that holds `moment`."""
    if precision == "exact":
        return moment
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    if precision == "week":
        return day - timedelta(days=(day.weekday() - week_start) % 7)
    if precision == "day":
        return day
    return day.replace(month=1 if precision == "year" else day.month, day=1)


def period_end(start: datetime, precision: Precision) -> datetime:
    """The first moment after the period that begins at `start`."""
    return start + _LENGTHS[precision]


def written(moment: datetime, precision: Precision = "day") -> str:
    """The moment with no more digits than are known."""
    formats = {"year": "%Y", "month": "%Y-%m", "exact": "%Y-%m-%d %H:%M"}
    return moment.strftime(formats.get(precision, "%Y-%m-%d"))
