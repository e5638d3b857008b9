"""The arguments of `Memory`'s calls as plain values. The commands and the routes are both made from these."""

from collections.abc import Callable, Collection, Iterable
from datetime import timedelta
from decimal import Decimal
from inspect import Parameter, signature
from typing import Any

from kgmem.time.instants import When

_PLAIN: dict[object, object] = {
    When | None: str | None,
    Collection[str]: list[str],
    Iterable[str]: list[str],
    Iterable[str] | None: list[str] | None,
    timedelta | float: float,
    Decimal | float | str | None: str | int | float | None,
}

# By the argument's name, or by "call.argument" where a call means something else by it.
_MEANINGS = {
    "amount": "A number, such as a price or a distance.",
    "around": "A message's id. Gives its session, with that message in the middle.",
    "as_of": "An ISO date or time. By default now.",
    "asker": 'The name under which the person asking speaks, so that "my" is theirs.',
    "at": "When it was said, or happened: an ISO date or time. By default now.",
    "cardinality": "single (a later value ends the earlier one), many or event.",
    "category": "What policies and never_store go by.",
    "coexists": "It stands beside the other values of a single-valued predicate.",
    "confidence": "Below 0.6 it is a hedge, which does not overturn a firm fact.",
    "conflict_id": "An open conflict's id.",
    "dry_run": "Only say what would go.",
    "due": "When a plan or a to-do is to happen.",
    "extract": "False stores the messages at once, and leaves their facts to reextract.",
    "fact_id": "A fact's id.",
    "fades": "Whether the facts fade while they hold.",
    "fading": "Whether old trivia loses rank and goes to the archive.",
    "id": "A fact's, a message's or a semantic node's.",
    "ids": "Only these messages, such as a fact's sources.",
    "importance": "From 0 (cold in three weeks) to 1 (in 25 years).",
    "into": "What it is merged into.",
    "k": "How many hits.",
    "keep": "The side that is true: standing or contested.",
    "kinds": "Only these: episode, fact or semantic.",
    "known_at": "Use only what the store had recorded by this time.",
    "limit": "How many to give.",
    "matching": "Every sentence and fact that holds this text.",
    "max_tokens": "The token budget.",
    "mention": "A name, as it was said.",
    "message_id": "A message's id.",
    "messages": "A string, a message, or a list of them.",
    "must_end": "Store nothing unless a fact ends.",
    "never_store": "Predicates or categories that are not kept, or secrets.",
    "newest_first": "The latest messages come first.",
    "note": "What was tried, and why it failed or what comes next.",
    "object": 'The value, such as "Porto".',
    "offset": "How many to skip.",
    "opposite": "A predicate that it contradicts for the same object.",
    "outcome": "in_progress, succeeded or failed.",
    "owner": "The named speaker whom the profile is about.",
    "predicate": 'A predicate, such as "lives_in".',
    "qualifier": "What narrows the predicate, such as a property's name.",
    "query": "What to look for.",
    "recent": "The turns that the prompt already has, which are not repeated.",
    "recurrence": "An RFC 5545 rule, such as FREQ=WEEKLY;BYDAY=WE.",
    "repair": "Rebuild facts from their claims, and lost vectors.",
    "roles": "The roles to keep.",
    "safety": "Its facts end only on a firm statement that names them, and never fade.",
    "session_id": "Only this session.",
    "shared": "More memories to read, such as a team's.",
    "since": "Only what was said from this time on.",
    "state": "Any JSON value that is needed to resume.",
    "subject": 'A subject, such as "user".',
    "tags": "Only messages with one of these tags.",
    "task": "The task's name.",
    "timezone": "An IANA zone, such as Europe/Lisbon.",
    "title": "The document's title.",
    "unit": "The amount's currency or unit.",
    "until": "Only what was said up to this time.",
    "useful": "Ids of the hits that helped.",
    "useless": "Ids of those that did not.",
    "week_start": "The first day of the week.",
    "whole_words": 'With matching: take "art", and leave "partner".',
    "within": "How many days to look ahead.",
    "add.session_id": "The conversation, for messages that name none.",
    "add.tags": "Labels that search can filter by.",
    "add_document.tags": "Labels that search can filter by.",
    "add_document.text": "Plain text or Markdown.",
    "archive.query": "Rank by this query. By default the newest come first.",
    "correct.at": "When it began, or happened.",
    "correct.until": "When it stops holding. Empty text removes this, as it does a qualifier, amount, unit or rule.",
    "end_fact.at": "When it stops holding: an ISO date or time. By default now.",
    "register_predicate.name": "The predicate's name.",
    "remember.until": "When it stops holding.",
    "set_block.name": "human, persona or any other.",
    "set_block.text": "Empty text removes the block.",
    "set_policy.predicate": "A predicate or a category.",
}


def arguments(call: Callable[..., Any]) -> dict[str, Parameter]:
    """The parameters that text can fill: a time is a string, a span a number of days, and any collection a list."""
    return {
        name: parameter.replace(
            annotation=_PLAIN.get(parameter.annotation, parameter.annotation), default=_plain(parameter.default)
        )
        for name, parameter in signature(call).parameters.items()
        if name not in ("self", "on_progress")
    }


def meaning(call: Callable[..., Any], argument: str) -> str | None:
    return _MEANINGS.get(f"{call.__name__}.{argument}", _MEANINGS.get(argument))


def _plain(default: object) -> object:
    if isinstance(default, timedelta):
        return default.days
    return list(default) if isinstance(default, tuple) else default
