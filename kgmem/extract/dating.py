"""Gives a statement its start, end, due date or recurrence, from the time expression that goes with it."""

from dataclasses import replace

from kgmem.catalogue import Predicate
from kgmem.model import Statement
from kgmem.time.mention import TimeMention

UNDATED = ("birthday", "age", "property", "rule")
"""A time in these is part of the object."""
_HAVE_A_DUE_DATE = ("task", "plan", "schedule", "goal")


def has_due_date(statement: Statement, predicate: Predicate) -> bool:
    return predicate.category in _HAVE_A_DUE_DATE and (statement.stance != "ended" or predicate.cardinality == "event")


def with_time(statement: Statement, mention: TimeMention | None, predicate: Predicate, foretold: bool) -> Statement:
    """`foretold` says that it has yet to begin."""
    if predicate.cardinality == "event" and statement.stance == "past":
        statement = replace(statement, stance="holds")
    if mention is None or predicate.name in UNDATED:
        return statement
    if mention.recurrence:
        statement = replace(statement, recurrence=mention.recurrence)
        if predicate.category not in ("schedule", "task"):
            return statement
    if has_due_date(statement, predicate):
        due = mention.end if mention.relation == "for" else mention.start
        return replace(statement, due=due, due_precision=mention.precision)
    return _bounded(statement, mention, predicate, foretold)


def _bounded(statement: Statement, mention: TimeMention, predicate: Predicate, foretold: bool) -> Statement:
    begun = replace(statement, start=mention.start, precision=mention.precision)
    if statement.stance == "ended" or predicate.cardinality == "event":
        # "I ran for an hour" says how long, not when.
        return statement if mention.relation == "for" and statement.stance != "ended" else begun
    if mention.relation == "until":
        return replace(statement, end=mention.start if statement.stance == "past" else mention.end)
    if statement.stance == "past":
        is_span = mention.relation in ("at", "during") and mention.start < mention.end
        return replace(begun, stance="holds", end=mention.end) if is_span else statement
    if mention.relation == "during" or (mention.relation == "for" and foretold):
        return replace(begun, end=mention.end)
    return replace(begun, ongoing=mention.relation in ("since", "for") and not foretold)
