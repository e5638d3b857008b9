"""Dates a statement from the words that the model pointed at. Models are poor at calendars."""

from dataclasses import replace

from kgmem.catalogue import Predicate
from kgmem.extract.llm.evidence import locate, sentences_around
from kgmem.extract.llm.reply import PERIODS, Proposal
from kgmem.extract.protocol import Turn
from kgmem.lang import find_times
from kgmem.model import Episode, Statement
from kgmem.time.mention import Tense, TimeMention

_HAVE_A_DUE_DATE = ("task", "plan", "schedule", "goal")
# The time in these is the object itself.
_UNDATED = ("birthday", "age")


def dated(statement: Statement, proposal: Proposal, predicate: Predicate, turn: Turn) -> Statement | None:
    """None for something yet to begin that has no firm date, since it would count as true today."""
    has_due = predicate.category in _HAVE_A_DUE_DATE and (
        statement.stance != "ended" or predicate.cardinality == "event"
    )
    foretold = "future" in proposal.flags
    mention = None
    if proposal.when and predicate.name not in _UNDATED:
        mention = _mention(proposal.when, statement, turn, "future" if has_due or foretold else "past")
        if foretold and not has_due and (mention is None or statement.hedged):
            return None
    elif foretold and not has_due and predicate.name not in _UNDATED:
        return None
    if predicate.category == "goal" and (period := next((p for p in PERIODS if p in proposal.flags), None)):
        statement = replace(statement, recurrence=f"FREQ={period.upper()}")
    if predicate.cardinality == "event" and statement.stance == "past":
        statement = replace(statement, stance="holds")
    if mention is None:
        return statement
    if mention.recurrence:
        statement = replace(statement, recurrence=mention.recurrence)
        if predicate.category not in ("schedule", "task"):
            return statement
    if has_due:
        due = mention.end if mention.relation == "for" else mention.start
        return replace(statement, due=due, due_precision=mention.precision)
    return _bounded(statement, mention, predicate, foretold)


def _mention(words: str, statement: Statement, turn: Turn, tense: Tense) -> TimeMention | None:
    """The time expression at those words, looked for from the statement's own sentence outwards."""
    own = turn.episode
    places: list[tuple[Episode, str]] = [
        (own, own.text[slice(*sentences_around(statement.span, own.text))]),
        (own, own.text),
        *((earlier, earlier.text) for earlier in reversed(turn.earlier) if earlier.id in statement.context),
    ]
    for episode, text in places:
        if span := locate(words, text):
            start, end = sentences_around(span, text)
            now = episode.said_at.astimezone(turn.now.tzinfo)
            mentions = find_times(text[start:end], now, week_start=turn.week_start, tense=tense)
            return next((m for m in mentions if start + m.span[0] < span[1] and span[0] < start + m.span[1]), None)
    return None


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
