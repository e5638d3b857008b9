"""Reads one date, from its largest part down: "去年3月中旬", "下周三下午3点", "国庆"."""

from datetime import timedelta

from kgmem.lang.chinese.script import number
from kgmem.lang.chinese.times.scanner import Scanner, table
from kgmem.time import calendar
from kgmem.time.calendar import Period

_YEAR = r"((?:19|20)[0-9]{2}|[一二][零九][零一二三四五六七八九]{2}) ?(?:年(?!代)|(?=[到至~—–-][0-9]{4}年))"
# Two digits before 年 may be a duration, so a year needs a leading zero or a neighbouring cue.
_SHORT_YEAR = (
    r"(0[0-9](?=年)|[0-9]{2}(?=年(?:{small}月|[初底末起]|开始|的时候|毕业|出?生|入[职学]|[到至][0-9]{2}年))"
    r"|(?<=[从我到至])[12][0-9](?=年(?![前后多来的了以之])))年"
)
_DAY_NUMBER = r"({small})(?:日|号(?![线楼院房床门机位馆厅桌码店车口键电球选]))"
_WEEKDAY = r"([一二三四五六日天末]|[1-7](?![0-9]))(?![次遍趟])"
_CLOCK = (
    r"({small}|零)(?:[:：]([0-5][0-9])(?![0-9])(?::[0-5][0-9])?"
    r"|(?:点|时(?=[0-9]))(?![点儿都也]|建议|意见|要求|原因|问题)(半|[一三]刻|钟|整|零?{small}(?:分|(?![个公块元万])))?)"
)
_MINUTES = {"半": 30, "一刻": 15, "三刻": 45, "钟": 0, "整": 0}
# Nobody means the small hours by a bare "3点".
_FIRST_WAKING_HOUR = 7


def read_date(scanner: Scanner) -> Period | None:
    """The date or time at the cursor."""
    start = scanner.position
    day = _numeric_date(scanner) or _near_day(scanner) or _week(scanner) or _calendar_date(scanner)
    if day is None:
        scanner.position = start
    elif day.end.date() - day.start.date() > timedelta(days=2):
        return day
    if clock := read_clock(scanner, after_date=day is not None):
        return calendar.at_time(day.start if day else scanner.now, *clock)
    if day:
        scanner.take("的?(?![早晚夜][^上晨里]){parts_of_day}|(?<=[今明昨])[早晚夜]上?")
    return day


def read_clock(scanner: Scanner, *, after_date: bool) -> tuple[int, int] | None:
    """The hour and minute at the cursor. After midnight, an evening's hours count on from 24."""
    start = scanner.position
    match = scanner.take(rf"{'[的 ]?' if after_date else ''}(?:({{parts_of_day}})上? ?)?{_CLOCK}")
    if not match:
        return None
    part, hours, digital, spoken = match.groups()
    hour = int(number(hours))
    # Alone, "两点" is as likely two points, and "一点" and "早一点" are nearly always "a little".
    is_little = hours == "一" and not spoken and len(part or "") < 2
    if hour > 24 or is_little or not (part or spoken or after_date or hours.isdigit()):
        scanner.position = start
        return None
    minutes = digital or spoken or "整"
    minute = _MINUTES[minutes] if minutes in _MINUTES else int(number(minutes.removesuffix("分")))
    earliest = table("parts_of_day")[part] if part else 0 if digital else _FIRST_WAKING_HOUR
    while hour < earliest:
        hour += 12
    return 0 if part == "凌晨" and hour == 12 else hour, minute


def weekday_number(character: str) -> int:
    """0 for "一", as `datetime.weekday` counts."""
    return 6 if character in "日天" else int(number(character)) - 1


def _numeric_date(scanner: Scanner) -> Period | None:
    match = scanner.take(r"((?:19|20)[0-9]{2})([-/.])([01]?[0-9])(?:\2([0-3]?[0-9]))?(?![0-9元块])")
    if not match or (match[2] == "." and not match[4]):
        return None
    return calendar.dated(scanner.now, int(match[1]), int(match[3]), int(match[4]) if match[4] else None)


def _near_day(scanner: Scanner) -> Period | None:
    match = scanner.take(r"(?<![以之目提然最])({days})天|(?<![说证聪如至])([今明昨])(?:日|儿个?|(?=[早晚夜]))")
    if not match:
        return None
    return calendar.period_from_now(scanner.now, table("days")[match[1] or match[2]], "day")


def _week(scanner: Scanner) -> Period | None:
    now = scanner.now
    if match := scanner.take(
        rf"(?<![早晚马加一爱迷欢恋当考])({{steps}})一?个?{{week}}(?![期边围年])(?:的?{{week}}(?=[一二三四五六日天末]))?(?:{_WEEKDAY})?"
    ):
        weeks, day = table("steps")[match[1]], match[2]
        if day is None:
            return calendar.period_from_now(now, weeks, "week", scanner.week_start)
        weekday = 5 if day == "末" else weekday_number(day)
        found = calendar.weekday_of_week(now, weekday, weeks, scanner.week_start)
    elif match := scanner.take(rf"{{week}}{_WEEKDAY}"):
        day = match[1]
        tense = "past" if day == "末" and now.weekday() == 6 else scanner.tense
        found = calendar.nearest_weekday(now, 5 if day == "末" else weekday_number(day), tense)
    else:
        return None
    return calendar.weekend(found) if day == "末" else found


def _calendar_date(scanner: Scanner) -> Period | None:
    year = _year(scanner)
    if found := _holiday(scanner, year) or _part_of_year(scanner, year):
        return found
    if month := _month(scanner, year):
        return month
    if year is not None:
        return calendar.dated(scanner.now, year)
    if scanner.take("(?<![个半坐满岁])月(?={parts_of_month})"):
        return _within_month(scanner, calendar.period(scanner.now, "month"))
    if match := scanner.take(r"(?<![A-Za-z第路街巷弄])(?=[0-9]|.{1,3}号)" + _DAY_NUMBER):
        return calendar.nearest_day_of_month(scanner.now, int(number(match[1])), scanner.tense)
    return None


def _year(scanner: Scanner) -> int | None:
    if match := scanner.take("(?<![以之目提然最过]){years}"):
        return scanner.now.year + int(table("years")[match[0]])
    if match := scanner.take(_YEAR):
        return int(number(match[1]))
    if match := scanner.take(_SHORT_YEAR):
        year = scanner.now.year // 100 * 100 + int(match[1])
        return year if year <= scanner.now.year + 10 else year - 100
    return None


def _month(scanner: Scanner, year: int | None) -> Period | None:
    if match := scanner.take(r"(?<![早晚马加一爱迷欢恋当考])({steps})一?个?月(?![亮饼子球光嫂台薪])份?"):
        return _within_month(scanner, calendar.period_from_now(scanner.now, table("steps")[match[1]], "month"))
    match = scanner.take(r"的? ?({small}) ?月份?(?: ?({small})(?: ?[日号]|(?=[到至~，。,]|$)))?")
    if not match:
        return None
    month, day = int(number(match[1])), int(number(match[2])) if match[2] else None
    if year is None:
        found = calendar.nearest_date(scanner.now, month, day, scanner.tense)
    else:
        found = calendar.dated(scanner.now, year, month, day)
    if day is None:
        return _within_month(scanner, found)
    scanner.take(r"[（(]{week}.[)）]|{week}[一二三四五六日天]")
    return found


def _within_month(scanner: Scanner, month: Period) -> Period:
    first = month.start
    if match := scanner.take(f"的?{_DAY_NUMBER}"):
        return calendar.dated(first, first.year, first.month, int(number(match[1])))
    if match := scanner.take("的?({parts_of_month})(?![国文午奖学])"):
        first_day, last_day = table("parts_of_month")[match[1]]
        return Period(first.replace(day=first_day), min(first + timedelta(days=last_day), month.end), "day")
    if match := scanner.take("的?第([一二三四1-4])个?{week}"):
        start = first + timedelta(weeks=int(number(match[1])) - 1)
        return Period(start, start + timedelta(weeks=1), "week")
    return month


def _part_of_year(scanner: Scanner, year: int | None) -> Period | None:
    if match := scanner.take("的?第?({parts_of_year})(?![一二三])" if year else "(?<![多几半])第?({parts_of_year})"):
        month, months = table("parts_of_year")[match[1]]
    elif year and (match := scanner.take("[初底末](?![一二三中])")):
        month, months = table("parts_of_year")[f"年{match[0]}"]
    elif year and (match := scanner.take("的?({seasons})[天季]")):
        month, months = table("seasons")[match[1]]
    else:
        return None
    start = calendar.dated(scanner.now, year or scanner.now.year, month).start
    if year is None and scanner.tense == "future" and calendar.shift(start, months, "month") <= scanner.now:
        start = calendar.shift(start, 1, "year")
    elif year is None and scanner.tense == "past" and match[1].endswith("假") and start > scanner.now:
        start = calendar.shift(start, -1, "year")
    return Period(start, calendar.shift(start, months, "month"), "month")


def _holiday(scanner: Scanner, year: int | None) -> Period | None:
    match = scanner.take("的?(?<![不超经度])({holidays})(?![树礼老级轻])节?(?:假期|长假|当天|那天)?")
    if not match:
        return None
    now, future = scanner.now, scanner.tense == "future"
    if year is not None:
        return _holiday_in(scanner, match[1], year)
    found = _holiday_in(scanner, match[1], now.year)
    if found and (found.end <= now if future else now < found.start):
        return _holiday_in(scanner, match[1], now.year + (1 if future else -1))
    return found


def _holiday_in(scanner: Scanner, name: str, year: int) -> Period | None:
    holiday = table("holidays")[name]
    if "lunar" not in holiday:
        month, day = holiday["month"], holiday["day"]
    elif dates := table("lunar").get(str(year)):
        month, day = map(int, dates[holiday["lunar"]].split("-"))
    else:
        return None
    start = calendar.dated(scanner.now, year, month, day).start + timedelta(days=holiday.get("after", 0))
    return Period(start, start + timedelta(days=holiday.get("days", 1)), "day")
