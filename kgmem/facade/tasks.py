"""Reminders and task checkpoints."""

import json
from datetime import timedelta
from typing import Any, get_args

from kgmem.errors import InputError
from kgmem.facade.base import Part
from kgmem.lifecycle import agenda, checkpoints
from kgmem.lifecycle.agenda import FURTHEST, Reminder
from kgmem.lifecycle.checkpoints import Checkpoint, Outcome
from kgmem.lifecycle.marks import CHECKPOINTS
from kgmem.limits import MESSAGE_CHARACTERS, checked_id, checked_text
from kgmem.time.instants import When, local


class Tasks(Part):
    def upcoming(
        self, user_id: str, within: timedelta | float = timedelta(days=7), *, as_of: When | None = None
    ) -> list[Reminder]:
        """The deadlines, birthdays and events within that time or number of days, soonest first."""
        if isinstance(within, int | float) and not isinstance(within, bool) and 0 <= within <= FURTHEST.days:
            within = timedelta(days=within)
        if not isinstance(within, timedelta) or not timedelta() <= within <= FURTHEST:
            raise InputError("within must be a timedelta or a number of days, from 0 to ten years.")
        with self._engine.working_set(user_id) as memory:
            moment = memory.settings.moment(as_of)
            return agenda.upcoming(memory, moment, local(moment, memory.settings.zone) + within)

    def save_checkpoint(
        self,
        task: str,
        state: Any = None,
        *,
        user_id: str,
        outcome: Outcome = "in_progress",
        note: str = "",
        at: When | None = None,
    ) -> Checkpoint:
        """Saves how a task stands. Earlier checkpoints stay, for `context` to recall with the task.

        Args:
            state: Any JSON value that is needed to resume.
            outcome: "in_progress", "succeeded" or "failed".
            note: What was tried, and why it failed or what comes next.
        """
        if outcome not in get_args(Outcome):
            raise InputError(f"outcome must be one of: {', '.join(get_args(Outcome))}.")
        try:
            written = json.dumps(state, ensure_ascii=False, allow_nan=False)
        except (TypeError, ValueError, RecursionError):
            raise InputError("state must be a JSON value: dicts, lists, strings, numbers, booleans.") from None
        checkpoint = Checkpoint(
            task=checked_id(task, "task"),
            outcome=outcome,
            note=checked_text(note, "note", may_be_empty=True),
            state=json.loads(checked_text(written, "state", MESSAGE_CHARACTERS)),
            at=self._engine.settings(user_id).instant(at, "at"),
        )
        with self._engine.write(user_id) as ledger:
            ledger.put([checkpoints.as_entry(checkpoint, ledger.records.head.revision, ledger.now)])
        return checkpoint

    def checkpoints(self, task: str | None = None, *, user_id: str, as_of: When | None = None) -> list[Checkpoint]:
        """The checkpoints of one task or of all, oldest first."""
        prefix = CHECKPOINTS if task is None else checkpoints.task_prefix(checked_id(task, "task"))
        with self._engine.read(user_id) as reader:
            return checkpoints.from_entries(reader.entries(prefix), self._engine.profile(reader)[0].moment(as_of))

    def checkpoint(self, task: str, *, user_id: str, as_of: When | None = None) -> Checkpoint | None:
        """The task's latest checkpoint, from which to resume."""
        return next(reversed(self.checkpoints(checked_id(task, "task"), user_id=user_id, as_of=as_of)), None)
