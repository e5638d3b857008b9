"""Answers that are computed for a query and not searched for: sums, the agenda and task checkpoints."""

from dataclasses import replace
from datetime import timedelta

from kgmem.engine.working_set import WorkingSet
from kgmem.facts.index import FactIndex
from kgmem.lang.patterns import has_cue
from kgmem.lang.words import content
from kgmem.lifecycle import agenda, checkpoints, totals
from kgmem.lifecycle.amounts import Amounts
from kgmem.lifecycle.checkpoints import Checkpoint
from kgmem.lifecycle.nodes import UserState
from kgmem.model import Fact, Semantic
from kgmem.query import Query
from kgmem.retrieve.sources import Source

_LOOK_AHEAD = timedelta(days=31)
_MOST_DUE, _MOST_CHECKPOINTS = 40, 4


def sums(source: Source) -> list[Semantic]:
    """The totals and the progress towards goals that the query asks for."""
    working_set, query, filters, _ = source
    asks_cost = has_cue("question", query.text) and has_cue("money", query.text)
    if not (asks_cost or has_cue("sum", query.text) or has_cue("goal", query.text)):
        return []
    state = UserState(
        episodes=working_set.episodes,
        facts=working_set.facts,
        catalogue=working_set.catalogue,
        settings=replace(working_set.settings, owner=query.owner),
        moment=query.moment,
        say=query.language.wording,
    )
    whole = working_set.view(Amounts).series(working_set, query.moment)
    series = [one.only(a for a in one.amounts if filters.passes(a.fact, working_set)) for one in whole]
    goals = [goal for goal in working_set.view(FactIndex).of(["goal"]) if filters.passes(goal, working_set)]
    return totals.answers(query.timeless, list(query.times), [one for one in series if one.amounts], goals, state)


def asks_for_agenda(query: Query) -> bool:
    """Whether it asks what is planned, or for a way to spend some coming time."""
    return query.looks_ahead and ("agenda" in query.intents or ("advice" in query.intents and bool(query.times)))


def due(source: Source) -> list[Fact]:
    """What falls due in the time that the query names, or else within a month."""
    working_set, query, filters, _ = source
    start, end, times = query.moment, query.moment + _LOOK_AHEAD, query.times
    if times and max(t.end for t in times) > start:
        end = max(t.end for t in times) - timedelta(microseconds=times[-1].precision != "exact")
        if not any(t.relation == "until" for t in times):
            start = max(start, min(t.start for t in times))
    # Rules are expanded one occurrence at a time, so a query must not name a time without bound.
    end = min(end, query.moment + agenda.FURTHEST)
    reminders = agenda.upcoming(working_set, query.moment, end, start) if start <= end else []
    return list({each.fact.id: each.fact for each in reminders if filters.passes(each.fact, working_set)}.values())[
        :_MOST_DUE
    ]


def task_states(working_set: WorkingSet, query: Query) -> list[Checkpoint]:
    """The latest checkpoint of each task that the query names, and its earlier failed ones. Oldest first."""
    latest: set[str] = set()
    chosen = []
    for saved in reversed(checkpoints.saved_in(working_set, query.moment)):
        name = content(saved.task.replace("_", " "))
        if name and 2 * len(name & query.words) >= len(name):
            if saved.task not in latest or saved.outcome == "failed":
                chosen.append(saved)
            latest.add(saved.task)
    return chosen[:_MOST_CHECKPOINTS][::-1]
