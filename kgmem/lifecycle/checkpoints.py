"""The saved states of tasks, which outlast a session."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from kgmem.engine.core import Engine
from kgmem.engine.working_set import WorkingSet
from kgmem.entries import CHECKPOINT
from kgmem.lifecycle.marks import Marks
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


def save(engine: Engine, user_id: str, checkpoint: Checkpoint) -> Checkpoint:
    with engine.write(user_id) as transaction:
        transaction.put([_as_entry(checkpoint, transaction.records.head.revision, transaction.now)])
    return checkpoint


def stored(engine: Engine, user_id: str, task: str | None, as_of: object) -> list[Checkpoint]:
    """The checkpoints of one task or of all, oldest first, without loading the working set."""
    with engine.read(user_id) as reader:
        entries = reader.entries(CHECKPOINT.id() if task is None else _task_prefix(task))
        return _from_entries(entries, engine.configuration(reader).settings.moment(as_of))


def saved_in(working_set: WorkingSet, moment: datetime) -> list[Checkpoint]:
    return _from_entries(list(working_set.view(Marks).entries[CHECKPOINT].values()), moment)


def _task_prefix(task: str) -> str:
    return CHECKPOINT.id(f"{digest(task)}-")


def _as_entry(checkpoint: Checkpoint, revision: int, now: datetime) -> Entry:
    """The id has the revision, for order, and the time, since revisions start again in a restored memory."""
    value = {
        "task": checkpoint.task,
        "outcome": checkpoint.outcome,
        "text": checkpoint.note,
        "state": checkpoint.state,
        "at": checkpoint.at.isoformat(),
    }
    return Entry(id=f"{_task_prefix(checkpoint.task)}{revision:012}-{digest(now)}", value=value, recorded_at=now)


def _from_entries(entries: list[Entry], moment: datetime) -> list[Checkpoint]:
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
