"""Finds English time expressions: dates, times of day, lengths, ranges and recurrences."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import cache

from kgmem.lang.english.times import dates, repeats, words
from kgmem.lang.english.times.dates import Viewpoint
from kgmem.time import calendar
from kgmem.time.mention import Relation, Tense, TimeMention

_CLOCK = (
    r"(?:(?P<hour>[012]?\d)(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])(?:\.m\.|\.?m)"
    r"|(?:(?<=\bat.)|(?<=\bby.)|(?<=until.)|(?<=day.)|(?<=from.)|(?<=\bto.))"
    r"(?:(?P<hour24>[012]?\d):(?P<minute24>[0-5]\d)"
    rf"|(?P<named>noon|midday|midnight))|(?<=\bat.)(?P<bare>1?\d|{words.NUMBER_WORD})"
    r"(?: o['’]?clock|(?=\s*(?:[,!?]|\.(?!\d)|$"
    r"|(?:on|in the|every|tomorrow|today|tonight|next|this|sharp|with)\b))))"
    r"(?: (?:in the|at) (?P<part>morning|afternoon|evening|night))?"
)
_LEAD = (
    r"\b(?:(?P<since>(?:ever )?since|as of|starting(?: from| on| in)?)"
    r"|(?P<until>until|till|til|by|before|due(?: on| by)?)"
    r"|(?:back )?in|on|at|around|during|over|throughout|(?:for )?(?:the whole|all|most) of)\s"
    r"(?:(?:about|around|like|early|late|mid|the (?:start|beginning|middle|end) of)[-\s])?$"
)


@cache
def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.ASCII)


_pattern = cache(words.pattern)


@cache
def _hint(source: str) -> re.Pattern[str]:
    return re.compile(source)


def find_times(
    text: str, now: datetime, *, week_start: int = 0, tense: Tense = "past", bare_holidays: bool = False
) -> list[TimeMention]:
    """The text's time expressions in order, read as of `now`. `tense` decides which "Friday" is meant."""
    view = Viewpoint(now, week_start, tense, bare_holidays)
    lowered = text.lower()
    mentions = _longest([*_dates(text, lowered, view), *_repeats(text, lowered, view)])
    if _hint(r"\d|noon|mid|at ").search(lowered):
        mentions = _with_clocks(text, mentions, view)
    return [_with_preposition(text, mention) for mention in _ranges(text, mentions, view)]


def _dates(text: str, lowered: str, view: Viewpoint) -> Iterator[TimeMention]:
    for rule in dates.RULES:
        if not _hint(rule.hint).search(lowered):
            continue
        for match in _pattern(rule.pattern).finditer(text):
            try:
                period = rule.read(match, view)
            except calendar.OUT_OF_RANGE:
                continue  # "31 February" and "999 decades ago" are no dates.
            if period and 1000 < period.start.year < 9000:
                yield period.mention(match.span(), rule.relation)


def _repeats(text: str, lowered: str, view: Viewpoint) -> Iterator[TimeMention]:
    if _hint(repeats.HINT).search(lowered):
        for match in _pattern(repeats.PATTERN).finditer(text):
            rule = repeats.rule(match)
            yield calendar.next_occurrence(rule, view.now).mention(match.span(), recurrence=rule)


def _longest(mentions: list[TimeMention]) -> list[TimeMention]:
    """Of mentions that overlap, the one that starts first, then the longer."""
    kept: list[TimeMention] = []
    for mention in sorted(mentions, key=lambda m: (m.span[0], -m.span[1])):
        if not kept or mention.span[0] >= kept[-1].span[1]:
            kept.append(mention)
    return kept


def _with_clocks(text: str, mentions: list[TimeMention], view: Viewpoint) -> list[TimeMention]:
    """Joins each time of day to the day beside it. One that stands alone is today's, or the next."""
    days = {edge: m for m in mentions if m.precision == "day" and m.relation == "at" for edge in m.span}
    found = {mention.span: mention for mention in mentions}
    for match in _pattern(_CLOCK).finditer(text):
        start, end = match.span()
        before = _compiled(r"(?:,?\s(?:at|by|around|from|@))?,?\s$").search(text, max(0, start - 9), start)
        after = _compiled(r",?\s(?:on\s)?").match(text, end)
        day = (days.get(before.start()) if before else None) or (days.get(after.end()) if after else None)
        clock = _clock(match, text[slice(*day.span)] if day else "")
        if clock is None or (day is None and match["bare"] and view.tense == "past"):
            continue
        if day is not None and day.span in found:
            del found[day.span]
            start, end = min(start, day.span[0]), max(end, day.span[1])
        rule = day and day.recurrence and f"{day.recurrence};BYHOUR={clock.hour};BYMINUTE={clock.minute}"
        if rule or (day is None and view.tense == "future"):
            daily = calendar.recurrence_rule("DAILY", time=(clock.hour, clock.minute))
            moment = calendar.next_occurrence(rule or daily, view.now)
        else:
            # A daylight-saving change may give the day's evening another offset than its start.
            wall = day.start.replace(tzinfo=view.now.tzinfo) if day else view.now
            moment = calendar.at_time(wall, clock.hour, clock.minute)
        found[start, end] = moment.mention((start, end), recurrence=rule or None)
    return _longest(list(found.values()))


def _clock(match: re.Match[str], day: str) -> time | None:
    if match["named"]:
        return time(23, 59) if match["named"].lower() == "midnight" else time(12)
    hour = int(words.number(match["hour"] or match["hour24"] or match["bare"]))
    part = f"{match['part']} {day}".lower()
    if match["half"]:
        hour = hour if hour > 12 else hour % 12 + (12 if match["half"].lower() == "p" else 0)
    elif hour < 12 and "morning" not in part and not match.group().startswith("0"):
        # Few appointments are at three in the morning.
        hour += 12 if hour < 7 or re.search("night|evening|afternoon", part) else 0
    return time(hour, int(match["minute"] or match["minute24"] or 0)) if hour < 24 else None


def _ranges(text: str, mentions: list[TimeMention], view: Viewpoint) -> list[TimeMention]:
    """Makes one mention of "from March to May"."""
    joined: list[TimeMention] = []
    for last in mentions:
        first = joined[-1] if joined else None
        link = first and text[first.span[1] : last.span[0]].strip().lower()
        if first is None or link not in ("to", "until", "till", "through", "and", "-", "–") or first.recurrence:
            joined.append(last)
            continue
        lead = _compiled(r"\b(?:from|between)\s$").search(text, max(0, first.span[0] - 9), first.span[0])
        are_years = link == "to" and first.precision == last.precision == "year"
        if lead is None and link in ("and", "to", "until", "till") and not are_years:
            joined.append(last)
            continue
        span = (lead.start() if lead else first.span[0], last.span[1])
        joined[-1] = replace(_in_order(text, first, last, view), span=span, relation="during")
    return joined


def _in_order(text: str, first: TimeMention, last: TimeMention, view: Viewpoint) -> TimeMention:
    """The period from `first` to `last`. An end that omits its year or day takes it from the other."""
    if first.precision == last.precision == "exact":
        end = datetime.combine(first.start, last.start.timetz())
        # "From 10pm to 2am" ends on the next day.
        return replace(first, end=end if end >= first.start else end + timedelta(days=1))
    if first.start > last.start:
        forward = view.tense == "future" or bool(re.search(r"\d{4}", text[slice(*first.span)]))
        anchor, other = (first, last) if forward else (last, first)
        said = f"in {text[slice(*other.span)]}"
        from_anchor = Viewpoint(anchor.start, view.week_start, "future" if forward else "past")
        again = next(_dates(said, said.lower(), from_anchor), other)
        first, last = (anchor, again) if forward else (again, anchor)
    return replace(first, end=max(first.end, last.end))


def _with_preposition(text: str, mention: TimeMention) -> TimeMention:
    start, end = mention.span
    lead = _compiled(_LEAD).search(text, max(0, start - 40), start)
    if lead is None or mention.relation != "at":
        return mention
    relation: Relation = "since" if lead["since"] else "until" if lead["until"] else "at"
    return replace(mention, span=(lead.start(), end), relation=relation)
