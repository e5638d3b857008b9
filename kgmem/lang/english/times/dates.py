"""Days, weeks, months and years as English names them: "last Friday", "3 May", "two years ago"."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple, cast

from kgmem.lang.english.times import words
from kgmem.lang.english.times.words import LENGTH, LENGTH_OR_UNIT, MONTH, PART_OF_DAY, ROUGHLY, UNIT, WEEKDAY, YEAR
from kgmem.time import calendar
from kgmem.time.calendar import Period, Unit
from kgmem.time.mention import Relation, Tense

_STEPS = {"last": -1, "past": -1, "previous": -1, "next": 1, "following": 1}
_DAYS = {"yesterday": -1, "last": -1, "tomorrow": 1, "tmrw": 1, "tmr": 1}
# Meteorological seasons of the northern hemisphere.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_HOLIDAYS = {"chr": (12, 25), "xma": (12, 25), "hal": (10, 31), "val": (2, 14), "new": (1, 1)}
_MULTIPLES = {"decade": (10, "year"), "fortnight": (2, "week"), "night": (1, "day")}
_ALSO_WORDS_OR_NAMES = ("may", "march", "mar", "jan", "april", "june", "august", "dec", "sep")
_WHICH = r"(?P<which>last|this past|this coming|next|this|the coming)"
# "Second" is a day only where no noun follows it.
_DAY_WORD = rf"{words.ORDINAL}(?=\W*$|[,.!?]| (?:of|and|or|at|so|but|for|in|to|with|this|next|last|then|is|was|I|we)\b)"
_DAY = rf"(?P<day>[0-3]?\d|{_DAY_WORD})(?:st|nd|rd|th)?"
_SEASON = rf"(?P<season>{'|'.join(_SEASONS)})"
_OF_YEAR = rf"(?:,? (?:of )?(?:(?P<year>{YEAR})|(?P<which_year>last|this|next) year))"
_RECENT = rf"(?:the|these|this(?=.past)) (?P<which>last|past|next) {LENGTH_OR_UNIT}"
_NO_MEASURE = rf"(?! ?(?:%|:\d|{UNIT}s\b|steps|words|dollars|euros|pounds|bucks|calories|miles|met(?:er|re)s))"


class Viewpoint(NamedTuple):
    """Where a text's relative dates are counted from, and in which direction."""

    now: datetime
    week_start: int
    tense: Tense
    bare_holidays: bool = False
    """Whether "Halloween" is a date even where no "at" or "last" leads up to it."""


class Rule(NamedTuple):
    hint: str
    """What the lower-cased text must hold for the pattern to be worth trying."""
    pattern: str
    read: Callable[[re.Match[str], Viewpoint], Period | None]
    relation: Relation = "at"


def _step(which: str | None) -> int:
    return _STEPS.get(which.lower().split()[-1], 0) if which else 0


def _word_before(match: re.Match[str]) -> str:
    before = re.findall(r"\w+", match.string[max(0, match.start() - 12) : match.start()].lower())
    return str(before[-1]) if before else ""


def _nearest(match: re.Match[str], view: Viewpoint, periods: list[Period]) -> Period:
    """Of periods in order, the one that "last", "next" or else the tense points to."""
    which = (match.groupdict().get("which") or "").lower()
    if _step(which) < 0:
        return [period for period in periods if period.end <= view.now][-1]
    if _step(which) > 0:
        return next(period for period in periods if period.start > view.now)
    if view.tense == "future" or "coming" in which:
        return next(period for period in periods if period.end > view.now)
    return [period for period in periods if period.start <= view.now][-1]


def _stated_year(match: re.Match[str], view: Viewpoint) -> int | None:
    found = match.groupdict()
    if year := found.get("year"):
        century = 2000 if int(year) <= view.now.year % 100 + 10 else 1900
        return int(year) + (century if len(year) == 2 else 0)
    return view.now.year + _step(found["which_year"]) if found.get("which_year") else None


def _yearly(match: re.Match[str], view: Viewpoint, in_year: Callable[[int], Period]) -> Period:
    if year := _stated_year(match, view):
        return in_year(year)
    return _nearest(match, view, [in_year(view.now.year + years) for years in (-2, -1, 0, 1)])


def _length(match: re.Match[str]) -> tuple[float, Unit]:
    count = words.number(match["count"] or "1") + (0.5 if match["half"] or match["more"] else 0)
    said = words.unit(match["unit"])
    times, unit = _MULTIPLES.get(said, (1, said))
    return count * times, cast(Unit, unit)


def _ago(match: re.Match[str], view: Viewpoint) -> Period:
    count, unit = _length(match)
    if (count, unit) == (1, "year"):
        count, unit = 12, "month"  # All of last year would be too wide.
    return calendar.period_from_now(view.now, -count, unit, view.week_start)


def _hence(match: re.Match[str], view: Viewpoint) -> Period | None:
    if view.tense == "past" and match.group()[:2].lower() == "in":
        return None  # "I read it in two days" is no date.
    return calendar.period_from_now(view.now, *_length(match), view.week_start)


def _stretch(match: re.Match[str], view: Viewpoint) -> Period:
    step = _step(match.groupdict().get("which"))
    return calendar.stretch(view.now, *_length(match), "future" if step > 0 else "past" if step else view.tense)


def _calendar_day(match: re.Match[str], view: Viewpoint) -> Period | None:
    name, year = match["month"], _stated_year(match, view)
    is_marked = year or re.search(r"\d(?:st|nd|rd|th)", match.group())
    if name == "may" and not is_marked and _word_before(match) not in ("on", "is", "by", "since", "until"):
        return None  # "3 may be enough" holds the verb.
    month, day = int(name) if name.isdigit() else words.month(name), int(words.number(match["day"]))
    if month > 12:
        month, day = day, month
    if year:
        return calendar.dated(view.now, year, month, day)
    return calendar.nearest_date(view.now, month, day, view.tense)


def _day_of_month(match: re.Match[str], view: Viewpoint) -> Period:
    if not match["which"]:
        return calendar.nearest_day_of_month(view.now, int(match["day"]), view.tense)
    month = calendar.shift(view.now, _step(match["which"]), "month")
    return calendar.dated(view.now, month.year, month.month, int(match["day"]))


def _month(match: re.Match[str], view: Viewpoint) -> Period | None:
    name, which, before = match["month"], (match["which"] or "").lower(), _word_before(match)
    is_marked = (
        name.lower() not in _ALSO_WORDS_OR_NAMES
        or _stated_year(match, view)
        or (which and (which != "this" or name not in ("may", "march")))
        or before in ("in", "since", "until", "till", "during", "of", "early", "late", "mid", "through")
        or (before in ("from", "to", "between", "and", "by") and name.istitle())
    )
    if not is_marked:
        return None
    if which == "this" and view.tense == "past":
        return calendar.dated(view.now, view.now.year, words.month(name))
    return _yearly(match, view, lambda year: calendar.dated(view.now, year, words.month(name)))


def _year(match: re.Match[str], view: Viewpoint) -> Period:
    return _yearly(match, view, lambda year: calendar.dated(view.now, year))


def _season(match: re.Match[str], view: Viewpoint) -> Period:
    def in_year(year: int) -> Period:
        first = calendar.dated(view.now, year, _SEASONS[match["season"].lower()])
        return first._replace(end=calendar.shift(first.start, 3, "month"))

    return _yearly(match, view, in_year)


def _holiday(match: re.Match[str], view: Viewpoint) -> Period | None:
    if match["lead"] is None and not view.bare_holidays:
        return None
    month, day = _HOLIDAYS[match["name"][:3].lower()]
    if match["eve"]:
        month, day = (12, 31) if day == 1 else (month, day - 1)
    return _yearly(match, view, lambda year: calendar.dated(view.now, year, month, day))


def _near_day(match: re.Match[str], view: Viewpoint) -> Period:
    said = match.group().lower().split()
    return calendar.period_from_now(view.now, 2 * _DAYS[said[-1]] if "day" in said else _DAYS.get(said[0], 0), "day")


def _weekday(match: re.Match[str], view: Viewpoint) -> Period:
    wanted = words.weekday(match["name"])
    if week := match["week"] or match["week_after"]:
        return calendar.weekday_of_week(view.now, wanted, _step(week), view.week_start)
    return _nearest(match, view, [calendar.weekday_of_week(view.now, wanted, weeks) for weeks in (-1, 0, 1)])


def _weekdays_ago(match: re.Match[str], view: Viewpoint) -> Period:
    wanted = words.weekday(match["name"])
    weeks = int(words.number(match["count"])) - (wanted < view.now.weekday())
    return calendar.weekday_of_week(view.now, wanted, -weeks)


def _weekend(match: re.Match[str], view: Viewpoint) -> Period:
    weekends = [calendar.weekend(calendar.weekday_of_week(view.now, 5, weeks)) for weeks in (-1, 0, 1)]
    return weekends[-1] if _step(match["which"]) > 0 else _nearest(match, view, weekends)


def _relative(match: re.Match[str], view: Viewpoint) -> Period:
    said = match.group().lower().split()
    step = 1 if "coming" in said else _step(match["which"]) * (2 if {"before", "after"} & set(said) else 1)
    period = calendar.period_from_now(view.now, step, cast(Unit, match["unit"].lower()), view.week_start)
    return calendar.period_from_now(period.end, -1, "day") if "end" in said else period


RULES = [
    Rule(r"\d-\d", r"(?P<year>\d{4})-(?P<month>[01]\d)-(?P<day>[0-3]\d)", _calendar_day),
    Rule(r"\d/\d", r"(?P<month>[0-3]?\d)/(?P<day>[0-3]?\d)/(?P<year>\d{4}|\d\d)", _calendar_day),
    Rule(MONTH, rf"(?:{WEEKDAY},? )?(?P<month>{MONTH})\.? (?:the )?{_DAY}\b{_NO_MEASURE}{_OF_YEAR}?", _calendar_day),
    Rule(MONTH, rf"(?:{WEEKDAY},? )?(?:the )?{_DAY} (?:of )?(?P<month>{MONTH}){_OF_YEAR}?", _calendar_day),
    Rule(MONTH, rf"(?:{_WHICH} )?(?P<month>{MONTH}){_OF_YEAR}?", _month),
    Rule(
        r"\d(?:st|nd|rd|th)",
        r"(?:(?<=on.)|(?<=by.)|(?<=until.)|(?<=since.))the (?P<day>[0-3]?\d)(?:st|nd|rd|th)"
        r"(?: of (?P<which>this|next|last) month|(?=\s*(?:[.,!?]|$|at\b|and\b|so\b|for\b)))",
        _day_of_month,
    ),
    Rule(
        r"(?:19|20|['’])\d\d",
        r"(?:(?<=\bin.)|(?<=since.)|(?<=\bof.)|(?<=from.)|(?<=until.)|(?<=till.)|(?<=\bby.)"
        r"|(?<=during.)|(?<=\bto.)"
        r"|(?<=\band.)|(?<=early.)|(?<=late.)|(?<=mid.)|(?<=around.)|(?<=through.)|(?<=before.)|(?<=after.)|(?<=between.)"
        r"|(?<=spent.)(?=\d{4}.\w+ing\b)"
        rf"|(?<=\d{{4}}[-–])|(?=\d{{4}}(?:[-–]|.to.){YEAR}))['’]?(?P<year>{YEAR}|(?<=['’])\d\d){_NO_MEASURE}",
        _year,
    ),
    Rule(_SEASON, rf"(?:{_WHICH}|(?<=in.)the|(?<=since.)the|(?<=over.)the|(?<=until.)the) {_SEASON}", _season),
    Rule(_SEASON, rf"(?:the )?{_SEASON}{_OF_YEAR}", _season),
    Rule(
        "mas|hallow|valent|new y",
        rf"(?P<lead>{_WHICH} |(?<=\bat.)|(?<=\bon.)|(?<=\bby.)|(?<=since.)|(?<=until.)|(?<=before.))?"
        r"(?P<name>christmas|xmas|halloween|valentine['’]?s|new year['’]?s)(?: (?P<eve>eve)| day)?",
        _holiday,
    ),
    Rule(
        "today|night|nite|yesterday|tomorrow|tmr|morning|noon|evening",
        rf"(?:the )?day (?:before yesterday|after tomorrow)"
        rf"|(?:earlier |later )?today|tonight|tonite|last night"
        rf"|(?:yesterday|tomorrow|tmrw?)(?: {PART_OF_DAY})?|this {PART_OF_DAY}",
        _near_day,
    ),
    Rule(
        WEEKDAY,
        rf"(?:(?P<week>last|this|next) week,? (?:on )?|{_WHICH} )?(?P<name>{WEEKDAY})(?: {PART_OF_DAY})?"
        r"(?: (?:of )?(?P<week_after>last|this|next) week)?",
        _weekday,
    ),
    Rule("days ago", rf"(?P<count>{words.COUNT}) (?P<name>{WEEKDAY})s ago", _weekdays_ago),
    Rule("weekend", rf"(?:{_WHICH}|(?<=over.)the|(?<=\b(?:at|on|by).)the) weekend", _weekend),
    Rule(
        "week|month|year",
        r"(?:(?:the )?end of |earlier |later )?(?P<which>(?<!the.)(?:last|next)|this(?: coming)?|the coming"
        r"|(?<=end.of.)the) (?P<unit>week|month|year)",
        _relative,
    ),
    Rule("before|after", r"the (?P<unit>week|month|year) (?:before|after) (?P<which>last|next)", _relative),
    Rule("ago|back", rf"{ROUGHLY}{LENGTH} (?:or so )?(?:ago|back)", _ago),
    Rule(UNIT, rf"in {ROUGHLY}{LENGTH}(?:['’]? time)?", _hence),
    Rule("from", rf"{ROUGHLY}{LENGTH} from (?:now|today)", _hence),
    Rule(UNIT, rf"for {ROUGHLY}{LENGTH}(?! (?:ago|a day|a week|every|each|per))(?: now)?", _stretch, "for"),
    Rule("now", rf"{ROUGHLY}{LENGTH} now", _stretch, "for"),
    Rule("last|past|next", rf"for {_RECENT}", _stretch, "for"),
    Rule("last|past|next", rf"(?:(?:in|over|during|within) )?{_RECENT}", _stretch, "during"),
]
