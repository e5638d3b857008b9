"""Derives all the semantic nodes from a user's state. It reads no clock and no store."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from kgmem.lifecycle import totals
from kgmem.lifecycle.amounts import Series
from kgmem.lifecycle.communities import topic_summaries
from kgmem.lifecycle.nodes import UserState
from kgmem.lifecycle.patterns import patterns
from kgmem.lifecycle.profile import MOOD_LASTS, last_said, profile_of
from kgmem.lifecycle.sessions import session_summaries
from kgmem.lifecycle.summariser import Summariser
from kgmem.lifecycle.validity import AmountCounts
from kgmem.model import Fact, Semantic

_FACTS_A_SECTION, _FEWEST_FOR_REFLECTION, _PATTERNS_FOR_REFLECTION = 12, 5, 10


def derive(state: UserState, later: list[Fact], series: list[Series], summariser: Summariser) -> dict[str, Semantic]:
    """The nodes by id. `later` has the facts that were first said after `state.moment`."""
    habits, profile = list(patterns(state)), list(_profile(state))
    nodes = [
        *habits,
        *profile,
        *_sums(state, later, series),
        *session_summaries(state, summariser),
        *topic_summaries(state, summariser),
        _reflection(profile + habits[:_PATTERNS_FOR_REFLECTION], state, summariser),
    ]
    return {node.id: node for node in nodes if node}


def _profile(state: UserState) -> Iterator[Semantic]:
    say, moment = state.say, state.moment
    profile = profile_of(state.facts.values(), state.settings.owner, state.catalogue, moment)
    for section, all_facts in profile.sections().items():
        facts = all_facts[:_FACTS_A_SECTION]
        lines, until = [state.catalogue.sentence(fact) for fact in facts], None
        if section == "mood":
            lines = [f"{line} ({last_said(f, moment).date()})" for line, f in zip(lines, facts, strict=True)]
            until = last_said(facts[-1], moment) + MOOD_LASTS
        text = say("profile", section=say(section), text=say.listed(lines, "semicolon"))
        yield state.node("profile", (section,), text, facts=facts, until=until)


def _sums(state: UserState, later: list[Fact], series: list[Series]) -> Iterator[Semantic]:
    everything, census = [*state.facts.values(), *later], AmountCounts()
    unseen: defaultdict[str | None, list[tuple[datetime, datetime]]] = defaultdict(list)
    for fact in everything:
        census.add(fact)
        start = fact.valid_from if fact.amount is not None else None
        if start and (counted_from := max(start, fact.affirmed_at[0])) > state.moment:
            unseen[fact.unit].append((start, counted_from))
    known = [one.only(a for a in one.amounts if a.fact.id in state.facts) for one in series]
    goals = [fact for fact in state.facts.values() if fact.predicate == "goal"]
    for node, summed, days in totals.periodic(known, goals, state):
        # Consolidated as of an earlier time, a sum holds only until its period's next amount.
        ends = [end for start, end in unseen[summed.unit] if days.first <= start.date() <= days.last]
        yield replace(
            node,
            valid_to=min([*ends, *filter(None, [node.valid_to])], default=None),
            data=node.data | {"census": census.of(summed.unit, days.first.isoformat(), days.last.isoformat())},
        )


def _reflection(basis: list[Semantic], state: UserState, summariser: Summariser) -> Semantic | None:
    facts = {state.facts[key] for node in basis for key in node.facts}
    if len(facts) < _FEWEST_FOR_REFLECTION:
        return None
    messages = [state.episodes[key] for node in basis for key in node.sources]
    until = min((node.valid_to for node in basis if node.valid_to), default=None)
    whole = state.node("reflection", (), "", facts=facts, messages=messages, until=until)
    return summariser.reflection(whole, [node.text for node in basis])
