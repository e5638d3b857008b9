"""Finds the time expressions of a Chinese text, in simplified or traditional characters."""

from dataclasses import replace
from datetime import datetime

from kgmem.lang.chinese.script import number, simplified
from kgmem.lang.chinese.times.dates import read_date
from kgmem.lang.chinese.times.recurrences import read_recurrence
from kgmem.lang.chinese.times.scanner import Scanner, compiled, table
from kgmem.time import calendar
from kgmem.time.calendar import Period
from kgmem.time.mention import Relation, Tense, TimeMention

# Where an expression may begin; never inside a number.
_OPENING = (
    r"(?<![0-9.第])[0-9]|(?<![0-9一二两三四五六七八九十百千万第每])[一二两三四五六七八九十半几好俩仨]"
    r"|[从自打截直每隔天今明昨前后去大小上下这本周星礼年月最近过未接凌清早中午傍晚夜深寒暑元情妇劳儿教国万双平圣除春端重]"
)
_LENGTH = (
    r"(?:({numeral}|[俩仨])[多来几]?|[大小]?(半)|好?几)个?(半)?[多整]?个? ?({units})(?![级纪代薪])(半)?多?(?:左右)?"
)
_A_FEW = 3
_LONGEST_YEARS = 150


def find_times(text: str, now: datetime, *, week_start: int = 0, tense: Tense = "past") -> list[TimeMention]:
    """The text's time expressions in order, read as of `now`. `tense` decides which "周五" is meant."""
    scanner = Scanner(simplified(text), 0, now, week_start, tense)
    mentions: list[TimeMention] = []
    while opening := compiled(_OPENING).search(scanner.text, scanner.position):
        for read in (_recurring, _counted, _dated):
            scanner.position = opening.start()
            try:
                mention = read(scanner)
            except calendar.OUT_OF_RANGE:
                # "2月30日" is no date, and neither is its "30日".
                scanner.position = max(scanner.position, opening.end())
                break
            if mention:
                mentions.append(mention)
                break
        else:
            scanner.position = opening.end()
    return mentions


def _recurring(scanner: Scanner) -> TimeMention | None:
    start = scanner.position
    rule = read_recurrence(scanner)
    if rule is None:
        return None
    return calendar.next_occurrence(rule, scanner.now).mention((start, scanner.position), recurrence=rule)


def _counted(scanner: Scanner) -> TimeMention | None:
    """A number of units before or after now ("三年前"), or up to now ("最近两周", "住了三年")."""
    start, now = scanner.position, scanner.now
    lead = scanner.take("(?:最近|过去|未来|接下来)的?这?|(?<![以之目提])[近这前]|(过)|(自?从)")
    match = scanner.take(_LENGTH)
    if not match or (match[4] == "月" and set(match[0]).isdisjoint("个俩仨") and not match[2]):
        return None
    unit = table("units")[match[4]]
    count = float(number(match[1])) if match[1] else 0.5 if match[2] else _A_FEW
    count += 0.5 if match[3] or match[5] else 0
    if unit == "year" and count > _LONGEST_YEARS:
        return None
    direction = scanner.take("[以之]?([前后])(?![往台端面悔])")
    if direction or (lead and lead[1] and scanner.text[start - 1 : start] in "再等我 ，,。"):
        sign = -1 if direction and direction[1] == "前" else 1
        found = calendar.period_from_now(now, sign * count, unit, scanner.week_start)
        relation: Relation = "since" if scanner.take("起|开始") or (lead and lead[2]) else "at"
        return found.mention((start, scanner.position), relation)
    if lead and not lead[1] and not lead[2]:
        ahead = lead[0].startswith(("未来", "接下来"))
        scanner.take("以?来|[以之]?内|里")
        # "前两天" and "这两天" mean the last few days, whatever their number.
        found = calendar.stretch(
            now, max(count, _A_FEW) if unit == "day" else count, unit, "future" if ahead else "past"
        )
        return found.mention((start, scanner.position), "during")
    if lead:
        return None
    if scanner.take("[以之]?内"):
        return calendar.stretch(now, count, unit, scanner.tense).mention((start, scanner.position), "during")
    follows_verb = compiled("(?<=[了快有满])|(?<=已经|将近|整整|足足)|(?<=差不多)").match(scanner.text, start)
    if scanner.take("以?来|(?=[了啦])") or follows_verb:
        return calendar.stretch(now, count, unit, scanner.tense).mention((start, scanner.position), "for")
    return None


def _dated(scanner: Scanner) -> TimeMention | None:
    """A date or a range of dates, with the words around it that give its relation."""
    start = scanner.position
    lead = scanner.take("(自?从|自打?|打(?=[0-9去前今上]))|截[止至]到?|直到|最[晚迟]")
    found = read_date(scanner)
    if found is None:
        return None
    relation: Relation = "at" if not lead else "since" if lead[1] else "until"
    if last := _end_of_range(scanner, found):
        found, relation = Period(found.start, last.end, found.precision), "during"
    elif scanner.take("起(?![床飞来])|开始|以来|至今|到现在|[以之]后"):
        relation = "since"
    elif scanner.take("[以之]?前(?![往台端面后])|为止|[以之]内"):
        relation = "until"
    scanner.take("期间|的时候|那会儿?|左右|前后|一?整年|全年")
    return found.mention((start, scanner.position), relation)


def _end_of_range(scanner: Scanner, first: Period) -> Period | None:
    ahead = replace(scanner)
    if not ahead.take(" ?(?:一直)?[到至~～—–-] ?"):
        return None
    # In "3月1日到5日" the end is counted from the start; in "昨天到明天", from now.
    if not compiled("{years}|{days}天|{steps}个?(?:{week}|月)").match(ahead.text, ahead.position):
        ahead.now, ahead.tense = first.start, "future"
    last = read_date(ahead)
    if last and last.precision == "exact" and last.end < first.start:
        last = calendar.at_time(last.start, last.start.hour + 12, last.start.minute)
    if last is None or last.end <= first.start:
        return None
    scanner.position = ahead.position
    return last
