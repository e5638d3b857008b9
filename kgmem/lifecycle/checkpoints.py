"""The saved states of tasks, which outlast a session."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from kgmem.engine.working_set import WorkingSet
from kgmem.lifecycle.marks import CHECKPOINTS, Marks
from kgmem.model import Entry
from kgmem.text import digest

Outcome = Literal["in_progress", "succeeded", "failed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Checkpoint:
    """A task as it stood at one time."""

    task: str
    outcome: Outcome
    note: str
    """What was tried, and why it failed or what comes next."""
    state: Any
    """The JSON value that the caller needs to resume."""
    at: datetime


def task_prefix(task: str) -> str:
    return f"{CHECKPOINTS}{digest(task)}-"


def as_entry(checkpoint: Checkpoint, revision: int, now: datetime) -> Entry:
    """The id has the revision, for order, and the time, since revisions start again in a restored memory."""
    value = {
        "task": checkpoint.task,
        "outcome": checkpoint.outcome,
        "text": checkpoint.note,
        "state": checkpoint.state,
        "at": checkpoint.at.isoformat(),
    }
    return Entry(id=f"{task_prefix(checkpoint.task)}{revision:012}-{digest(now)}", value=value, recorded_at=now)


def from_entries(entries: list[Entry], moment: datetime) -> list[Checkpoint]:
    """The checkpoints saved by `moment`, oldest first."""
    saved = [
        Checkpoint(
            task=entry.value["task"],
            outcome=entry.value["outcome"],
            note=entry.value.get("text", ""),
            state=entry.value["state"],
            at=datetime.fromisoformat(entry.value["at"]),
        )
        for entry in sorted(entries, key=lambda entry: (entry.recorded_at, entry.id))
    ]
    return sorted((checkpoint for checkpoint in saved if checkpoint.at <= moment), key=lambda c: c.at)


def saved_in(memory: WorkingSet, moment: datetime) -> list[Checkpoint]:
    return from_entries(list(memory.view(Marks).entries[CHECKPOINTS].values()), moment)
