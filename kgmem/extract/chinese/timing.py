"""Gives a statement the times that its clause speaks of."""

from dataclasses import replace
from datetime import datetime
from typing import Literal

from kgmem.extract.chinese.frames import Frame
from kgmem.model import Statement

Aspect = Literal["state", "change", "act", "ahead", "request"]

_TIMELESS = ("name", "age", "birthday", "comes_from", "attribute", "mood")


def timed(statement: Statement, aspect: Aspect, frame: Frame, now: datetime) -> Statement | None:
    """The statement with its start, end, due date or recurrence; None if its time has passed."""
    if aspect in ("ahead", "request"):
        return _due(statement, frame, now)
    recurrence = next((time.recurrence for time in frame.times if time.recurrence), None)
    if statement.predicate == "habit" and statement.stance == "holds":
        statement = replace(statement, recurrence=recurrence)
    is_state = aspect == "state" and statement.stance == "holds"
    if is_state and "past" in frame.marks and "always" not in frame.marks and "dated" not in frame.marks:
        return (
            statement
            if statement.predicate in ("comes_from", "birthday")
            else replace(statement, stance="past")
        )
    time = next((time for time in frame.times if not time.recurrence), None)
    if time is None or statement.predicate in _TIMELESS:
        return statement
    begun = replace(statement, start=time.start, precision=time.precision)
    if time.relation in ("since", "for") and aspect != "act":
        return replace(begun, ongoing=statement.stance == "holds" and time.start <= now)
    if time.relation == "until":
        return replace(statement, stance="past", end=time.start) if is_state else statement
    if not is_state:
        # "今天" adds nothing to the message's own time, which keeps the day's statements in order.
        return statement if time.start <= now <= time.end and "brief" in frame.marks else begun
    if time.end > now or "brief" in frame.marks:
        return begun if time.start > now and "brief" not in frame.marks else statement
    return (
        begun
        if frame.marks & {"done", "always"} and "past" not in frame.marks
        else replace(begun, end=time.end)
    )


def _due(statement: Statement, frame: Frame, now: datetime) -> Statement | None:
    times = [time for time in frame.clause.times_ahead if time.relation != "for"] or frame.times
    if not times:
        return statement
    # In "周三的会改到周五" the first time is the one called off.
    time = times[0] if statement.stance == "ended" else times[-1]
    if statement.stance == "ended":
        return (
            replace(statement, due=time.start, due_precision=time.precision) if len(times) > 1 else statement
        )
    if time.end < now and not time.recurrence:
        return statement if time.relation == "during" else None
    if statement.predicate == "style" or (statement.predicate == "goal" and time.recurrence):
        return replace(statement, recurrence=time.recurrence)
    return replace(statement, due=time.start, due_precision=time.precision, recurrence=time.recurrence)
