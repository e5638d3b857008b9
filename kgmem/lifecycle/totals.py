"""Exact sums: for the range that a question names, and for each week and month."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from kgmem.lang import language_of
from kgmem.lang.keys import entity_key
from kgmem.lang.patterns import has_cue
from kgmem.lang.topics import is_wide, topics_in, widened
from kgmem.lang.words import content, names_unit
from kgmem.lifecycle import selection
from kgmem.lifecycle.amounts import Days, Series
from kgmem.lifecycle.goals import Goal, measured_goals
from kgmem.lifecycle.nodes import UserState
from kgmem.model import Fact, Precision, Semantic
from kgmem.time.mention import TimeMention

_MOST_PARTS = 8
_MOST_LEFT_OUT = 4
_MOST_PERIODS = 14


def total(series: Series, days: Days, state: UserState) -> Semantic:
    say, series = state.say, series.during(days)
    names = {"what": series.name(say), "who": say.person(series.subject), "span": days.worded(say)}
    if not series.amounts:
        text = say("no_total", **names)
    else:
        head = say("total", **names, sum=series.worded(series.total, say), count=len(series.amounts))
        detail = _by_topic(series, state) if series.activity is None else _daily_mean(series, state)
        text = say.listed([head, detail, _left_out(series, days, state)], "semicolon")
    key = (entity_key(series.subject), series.activity, series.label, series.unit, *days)
    return state.node("total", key, text, facts=series.facts, sum=str(series.total), unit=series.unit)


def periodic(series: list[Series], goals: list[Fact], state: UserState) -> Iterator[tuple[Semantic, Series, Days]]:
    """Each week's and month's totals and each goal's progress, with what they sum."""
    week_start = state.settings.first_weekday
    periods: tuple[Precision, ...] = ("week", "month")
    for one in series:
        for period in periods:
            for days, part in one.by_period(period, week_start).items():
                if len(part.amounts) > 1:
                    yield total(part, days, state), part, days
    for goal in measured_goals(goals, series, state):
        weeks: dict[Days, dict[Days, Series]] = {}
        for days, part in goal.periods().items():
            if goal.period == "day":
                weeks.setdefault(Days.around(days.first, "week", week_start), {})[days] = part
            else:
                yield goal.progress(days), part, days if goal.period else Days(days.first, date.max)
        yield from ((goal.record(daily), goal.series, week) for week, daily in weeks.items())


def answers(
    question: str, times: list[TimeMention], series: list[Series], goals: list[Fact], state: UserState
) -> list[Semantic]:
    """The sums that `question` asks for, the most direct first. Its time expressions are removed, and in `times`."""
    series = _of_person_named(series, question, state)
    ranges = [_days_of(mention, series, state) for mention in times if not mention.recurrence][:3]
    names_one = any(content(one.subject) & content(question) for one in series)
    personal = bool(ranges) or names_one or has_cue("first_person", question)
    chosen = _chosen(question, series, state, personal)
    sums, details = [], []
    for one, whole in chosen:
        for days in ranges or _usual_ranges(whole, state):
            sums.append(total(one, days, state))
            details += _breakdown(one.during(days), days, state)
    kept = [g for g in measured_goals(goals, series, state) if _is_asked_about(g, question, chosen)]
    progress = [node for goal in sorted(kept, key=lambda goal: goal.start) for node in _progress(goal, ranges, state)]
    nodes = [*progress, *sums, *details[:2]] if has_cue("goal", question) else [*sums, *details[:2], *progress[-1:]]
    return list({node.id: node for node in nodes}.values())


def _of_person_named(series: list[Series], question: str, state: UserState) -> list[Series]:
    words, owner = content(question), entity_key(state.settings.owner)
    named = [s for s in series if (name := content(s.subject)) and name <= words]
    return named or [s for s in series if entity_key(s.subject) == owner] or series


def _chosen(question: str, series: list[Series], state: UserState, personal: bool) -> list[tuple[Series, Series]]:
    """Each series to sum, with the one that it was narrowed from."""
    if not (personal or has_cue("money", question) or language_of(question).drops_subject):
        return []
    done = selection.activities(series, question)
    if any(names_unit(question, one.unit) for one in done):
        return [(one, one) for one in done]
    of_money = personal and has_cue("money", question)
    chosen = []
    for spending in (one for one in series if one.activity is None):
        parts = selection.narrowed(spending, question, state.say)
        if any(part.amounts for part in parts):
            chosen += [(part, part) for part in parts if part.amounts]
        elif of_money and not parts:
            chosen.append((spending, spending))
    if of_money and not chosen:
        # No purchase has this topic. It may be under another, so show all spending with its breakdown too.
        for spending in (one for one in series if one.activity is None):
            empty = selection.narrowed(spending, question, state.say)
            chosen += [(part, spending) for part in (*empty[:1], spending)]
    return chosen if of_money and chosen else [(one, one) for one in done] + chosen


def _days_of(mention: TimeMention, series: list[Series], state: UserState) -> Days:
    first, last = mention.start.date(), max(mention.start, mention.end - timedelta(microseconds=1)).date()
    if mention.relation == "since":
        return Days(first, max(first, state.moment.date()))
    if mention.relation == "until":
        return Days(min([last, *(one.amounts[0].days.first for one in series)]), last)
    return Days(first, last)


def _usual_ranges(series: Series, state: UserState) -> list[Days]:
    """The ranges for a question with no date: all time, then this month and this week if they have fewer amounts."""
    today, week_start = state.moment.date(), state.settings.first_weekday
    whole = Days(series.amounts[0].days.first, max(amount.days.last for amount in series.amounts))
    by_count = {len(series.amounts): whole}
    for days in (Days.around(today, "month"), Days.around(today, "week", week_start)):
        by_count.setdefault(len(series.during(days).amounts), days)
    return [days for count, days in by_count.items() if count]


def _by_topic(series: Series, state: UserState) -> str:
    say, sums = state.say, dict[str, Decimal]()
    for amount in series.amounts:
        name = say.topic(amount.topic) if amount.topic else amount.fact.object_key
        if amount.topic and is_wide(amount.topic):
            name = amount.fact.object_key
        sums[name] = sums.get(name, Decimal(0)) + amount.value
    largest = sorted(sums.items(), key=lambda pair: (-pair[1], pair[0]))
    if len(largest) > _MOST_PARTS:
        rest = sum((value for _, value in largest[_MOST_PARTS - 1 :]), Decimal(0))
        largest[_MOST_PARTS - 1 :] = [(say("other"), rest)]
    if len(largest) == 1 and series.label:
        return ""
    return say("of_which", parts=say.listed(f"{name} {series.worded(value, say)}" for name, value in largest))


def _left_out(series: Series, days: Days, state: UserState) -> str:
    """Lists the purchases of no known topic, which the sum leaves out although they may belong in it."""
    left = sorted(series.only(series.unsorted).during(days).amounts, key=lambda amount: -amount.value)
    parts = [f"{amount.fact.object} {series.worded(amount.value, state.say)}" for amount in left[:_MOST_LEFT_OUT]]
    more = ["…"] if len(left) > _MOST_LEFT_OUT else []
    return state.say("left_out", parts=state.say.listed(parts + more)) if left else ""


def _daily_mean(series: Series, state: UserState) -> str:
    days = {amount.days for amount in series.amounts}
    if len(days) < 2 or any(first != last for first, last in days):
        return ""
    mean = series.worded(round(series.total / len(days), 2), state.say)
    return state.say("daily_mean", mean=mean, days=len(days))


def _breakdown(series: Series, days: Days, state: UserState) -> list[Semantic]:
    say, length = state.say, (days.last - days.first).days
    period: Precision = "day" if length < 14 else "week" if length < 70 else "month" if length < 400 else "year"
    parts = {
        Days(max(part.first, days.first), min(part.last, days.last)).worded(say): found.total
        for part, found in series.by_period(period, state.settings.first_weekday).items()
    }
    if not 1 < len(parts) <= _MOST_PERIODS:
        return []
    listed = say.listed(f"{span} {series.worded(value, say)}" for span, value in parts.items())
    text = say(
        "by_period", what=series.name(say), period=say(period), parts=listed, top=max(parts, key=parts.__getitem__)
    )
    node = total(series, days, state)
    return [replace(node, id=f"{node.id}-{period}", text=text[0].upper() + text[1:])]


def _is_asked_about(goal: Goal, question: str, chosen: list[tuple[Series, Series]]) -> bool:
    counted = {amount.fact.id for amount in goal.series.amounts}
    if any(one.amounts and counted == {amount.fact.id for amount in one.amounts} for one, _ in chosen):
        return True
    if not has_cue("goal", question):
        return False
    if topics := topics_in(question):
        return not topics.isdisjoint(widened(topics_in(goal.fact.object)))
    words = selection.subject_matter(question)
    of_any = has_cue("first_person", question) and not any(one.activity or one.label for one, _ in chosen)
    return of_any or not words or bool(words & content(goal.fact.object))


def _progress(goal: Goal, ranges: list[Days], state: UserState) -> Iterator[Semantic]:
    periods, today = goal.periods(), state.moment.date()
    if goal.period is None:
        yield from (goal.progress(days) for days in ranges or periods if goal.governs(days))
        return
    usual = Days.around(today, "week" if goal.period == "day" else goal.period, state.settings.first_weekday)
    for days in ranges or [usual]:
        met = {part: found for part, found in periods.items() if part.first <= days.last and days.first <= part.last}
        if len(met) > 1:
            yield goal.record(met)
        if len(met) > 1 and not goal.governs(Days(today, today)):
            continue
        if met or (not ranges and goal.period != "day" and goal.governs(usual)):
            yield goal.progress(max(met, default=usual))
