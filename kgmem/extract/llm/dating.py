"""Dates a statement from the words that the model pointed at. Models are poor at calendars."""

from dataclasses import replace

from kgmem.catalogue import Predicate
from kgmem.extract.dating import UNDATED, has_due_date, with_time
from kgmem.extract.llm.evidence import locate, sentences_around
from kgmem.extract.llm.reply import PERIODS, Proposal
from kgmem.extract.protocol import Turn
from kgmem.lang import find_times
from kgmem.model import Episode, Statement
from kgmem.time.mention import Tense, TimeMention


def dated(statement: Statement, proposal: Proposal, predicate: Predicate, turn: Turn) -> Statement | None:
    """None for something yet to begin that has no firm date, since it would count as true today."""
    has_due, foretold = has_due_date(statement, predicate), "future" in proposal.flags
    mention = (
        _mention(proposal.when, statement, turn, "future" if has_due or foretold else "past") if proposal.when else None
    )
    if foretold and not has_due and predicate.name not in UNDATED and (mention is None or statement.hedged):
        return None
    if predicate.category == "goal" and (period := next((p for p in PERIODS if p in proposal.flags), None)):
        statement = replace(statement, recurrence=f"FREQ={period.upper()}")
    return with_time(statement, mention, predicate, foretold)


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
