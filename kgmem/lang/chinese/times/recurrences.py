"""Reads what repeats: "每周三下午3点", "每个月5号", "隔天"."""

import re

from kgmem.lang.chinese.script import number
from kgmem.lang.chinese.times.dates import read_clock, weekday_number
from kgmem.lang.chinese.times.scanner import Scanner
from kgmem.time import calendar
from kgmem.time.calendar import Frequency

_DAY = "[一二三四五六日天](?![次遍趟回天]|个|小时|点)"
_WEEKDAYS = f"的?{{week}}?({_DAY}(?:[、和跟与到至]?{{week}}?{_DAY})*)"


def read_recurrence(scanner: Scanner) -> str | None:
    """The RFC 5545 rule at the cursor."""
    match = scanner.take(r"(?:每逢?(隔)?({small})?个?|(隔))(天|日|(?=[早晚])|工作日|周末|{week}|月|年)|(天)天(?!气)")
    if not match:
        return None
    unit = match[4] or "天"
    interval = int(number(match[2])) if match[2] else 2 if match[1] or match[3] else 1
    frequency: Frequency = "WEEKLY"
    weekdays: list[int] = []
    month_days: list[int] = []
    month = None
    if unit in "天日":
        frequency = "DAILY"
    elif unit == "工作日":
        weekdays = [0, 1, 2, 3, 4]
    elif unit == "周末":
        weekdays = [5, 6]
    elif unit in "月年":
        frequency = "MONTHLY" if unit == "月" else "YEARLY"
        if unit == "年" and (named := scanner.take("的?({small})月份?")):
            month = int(number(named[1]))
        month_days = _month_days(scanner) or ([1] if month else [])
    elif named := scanner.take(_WEEKDAYS):
        weekdays = _weekdays(named[1])
    time = read_clock(scanner, after_date=True)
    if time is None:
        scanner.take("早晚|(?![早晚夜][^上晨里]){parts_of_day}|(?<=每)[早晚]")
    return calendar.recurrence_rule(
        frequency, interval=interval, month=month, month_days=month_days, weekdays=weekdays, time=time
    )


def _month_days(scanner: Scanner) -> list[int]:
    days = [-1] if scanner.take("月?[底末]|最后一天") else []
    while match := scanner.take("[的、和]?({small})[日号]"):
        days.append(int(number(match[1])))
    if any(day == 0 or day > 31 for day in days):
        raise ValueError("No month has such a day.")
    return days


def _weekdays(listed: str) -> list[int]:
    days = [weekday_number(day) for day in re.findall("[一二三四五六日天]", listed)]
    return list(range(days[0], days[-1] + 1)) if re.search("[到至]", listed) else days
