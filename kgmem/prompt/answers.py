"""What is worked out exactly for a query, and not searched for: sums, the agenda and the state of a task."""

from datetime import timedelta

from kgmem.engine.working_set import WorkingSet
from kgmem.lifecycle import agenda, checkpoints, totals
from kgmem.lifecycle.amounts import Amounts
from kgmem.lifecycle.checkpoints import Checkpoint
from kgmem.lifecycle.index import FactIndex
from kgmem.lifecycle.language import Wording, content, has_cue
from kgmem.lifecycle.nodes import Material
from kgmem.model import Fact, Semantic
from kgmem.query import Query

_LOOK_AHEAD = timedelta(days=31)
_MOST_DUE, _MOST_CHECKPOINTS = 40, 4


def sums(memory: WorkingSet, query: Query) -> list[Semantic]:
    """The totals and the progress towards goals that the query asks for."""
    asks_cost = has_cue("question", query.text) and has_cue("money", query.text)
    if not (asks_cost or has_cue("sum", query.text) or has_cue("goal", query.text)):
        return []
    material = Material(
        episodes=memory.episodes,
        facts=memory.facts,
        catalogue=memory.catalogue,
        settings=memory.settings,
        moment=query.moment,
        say=Wording(query.chinese),
    )
    series, goals = memory.view(Amounts).series(memory, query.moment), memory.view(FactIndex).of(["goal"])
    return totals.answers(query.timeless, list(query.times), series, goals, material)


def asks_for_agenda(query: Query) -> bool:
    """Whether it asks what is planned, or for a way to spend some coming time."""
    return query.looks_ahead and ("agenda" in query.intents or ("advice" in query.intents and bool(query.times)))


def due(memory: WorkingSet, query: Query) -> list[Fact]:
    """What falls due in the time that the query names, or else within a month."""
    start, end, times = query.moment, query.moment + _LOOK_AHEAD, query.times
    if times and max(t.end for t in times) > start:
        end = max(t.end for t in times) - timedelta(microseconds=times[-1].precision != "exact")
        if not any(t.relation == "until" for t in times):
            start = max(start, min(t.start for t in times))
    # Rules are expanded one occurrence at a time, so a query must not name a time without bound.
    end = min(end, query.moment + agenda.FURTHEST)
    reminders = agenda.upcoming(memory, query.moment, end, start) if start <= end else []
    return list({reminder.fact.id: reminder.fact for reminder in reminders}.values())[:_MOST_DUE]


def task_states(memory: WorkingSet, query: Query) -> list[Checkpoint]:
    """The latest state of each task that the query names, and what failed in it before. Oldest first."""
    latest: set[str] = set()
    chosen = []
    for saved in reversed(checkpoints.saved_in(memory, query.moment)):
        name = content(saved.task.replace("_", " "))
        if name and 2 * len(name & query.words) >= len(name):
            if saved.task not in latest or saved.outcome == "failed":
                chosen.append(saved)
            latest.add(saved.task)
    return chosen[:_MOST_CHECKPOINTS][::-1]
