"""Gives a statement the times that its clause speaks of."""

from dataclasses import replace

from kgmem.extract.chinese.frames import Frame
from kgmem.extract.chinese.rules import Aspect
from kgmem.model import Statement
from kgmem.time.mention import TimeMention

_LIFELONG = ("birthday", "comes_from")
_UNDATED = (*_LIFELONG, "name", "age", "attribute", "mood")


def timed(statement: Statement, aspect: Aspect, frame: Frame) -> Statement | None:
    """The statement with its start, end, due date or recurrence; None if its time has passed."""
    if aspect in ("ahead", "request"):
        return _due(statement, frame)
    if statement.predicate == "habit" and statement.stance == "holds":
        statement = replace(statement, recurrence=next((t.recurrence for t in frame.times if t.recurrence), None))
    # In "2019年住了一年" the date says more than the length.
    time = min((t for t in frame.times if not t.recurrence), key=lambda t: t.relation == "for", default=None)
    if aspect == "state" and statement.stance == "holds":
        return _state(statement, time, frame)
    if time is None or statement.predicate in _UNDATED or time.relation == "until":
        return statement
    # "今天" adds nothing to the message's own time, which keeps the day's statements in order.
    if "brief" in frame.marks and time.start <= frame.now <= time.end:
        return statement
    # "搬来半年了" also says that one has stayed since.
    ongoing = time.relation == "for" and aspect == "change" and statement.stance == "holds"
    return replace(statement, start=time.start, precision=time.precision, ongoing=ongoing)


def _state(statement: Statement, time: TimeMention | None, frame: Frame) -> Statement | None:
    marks = frame.marks
    is_over = "past" in marks and "always" not in marks and statement.predicate not in _LIFELONG
    if is_over and (time is None or time.relation == "for"):
        return replace(statement, stance="past")
    if statement.predicate in _UNDATED:
        # "明年30了" and "昨天很难过" say nothing of today.
        is_not_now = "ahead" in marks or ("passed" in marks and "done" not in marks)
        return None if is_not_now and statement.predicate in ("age", "mood") else statement
    if time is None or "brief" in marks:
        return statement
    if time.relation == "until":
        return replace(statement, stance="past", end=time.start)
    begun = replace(statement, start=time.start, precision=time.precision)
    if time.relation in ("since", "for"):
        return replace(begun, ongoing=time.start <= frame.now)
    if time.start <= frame.now < time.end:
        return statement
    goes_on = "ahead" in marks or (not is_over and "lasting" not in marks and not marks.isdisjoint(("done", "always")))
    return begun if goes_on else replace(begun, end=time.end)


def _due(statement: Statement, frame: Frame) -> Statement | None:
    times = [time for time in frame.clause.times_ahead if time.relation != "for"] or frame.times
    if statement.stance == "ended":
        # In "周三的会改到周五" the first time is the one called off.
        return replace(statement, due=times[0].start, due_precision=times[0].precision) if times[1:] else statement
    if not times:
        return statement
    time = times[-1]
    if time.end < frame.now and not time.recurrence:
        return statement if time.relation == "during" else None
    if statement.predicate == "style" or (statement.predicate == "goal" and time.recurrence):
        return replace(statement, recurrence=time.recurrence)
    # "两年内" is due at its end.
    due = time.end if time.relation == "during" and time.start <= frame.now else time.start
    return replace(statement, due=due, due_precision=time.precision, recurrence=time.recurrence)
