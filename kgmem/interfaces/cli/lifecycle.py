"""Commands for consolidation, reminders, the archive, what stays at hand, and tasks."""

import json
import sys
from time import sleep
from typing import Annotated

import typer
from typer import Option

from kgmem import Checkpoint, Consolidated, Profile, Reminder
from kgmem.errors import KgmemError, StoreError
from kgmem.interfaces.cli.calls import offer
from kgmem.interfaces.cli.options import AsOf, Json, OneUserOrAll, Url, chosen_users, existing, open_memory
from kgmem.interfaces.cli.output import print_hits, print_json, print_table
from kgmem.memory import Memory
from kgmem.time.instants import written

commands = typer.Typer()


@commands.command()
def consolidate(
    user: OneUserOrAll = None,
    url: Url = None,
    as_of: AsOf = None,
    every: Annotated[
        float | None, Option(min=0.1, max=1e8, metavar="SECONDS", help="Run again after this pause, until interrupted.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Turn messages and facts into patterns, totals, summaries and a profile."""
    # A service that repeats may start before the first write.
    with open_memory(url if every else existing(url)) as memory:
        while True:
            try:
                reports, failed = _consolidate_each(memory, user, as_of, alone=user is not None and every is None)
            except StoreError as error:
                # A store that is down for one round may be back for the next.
                if every is None:
                    raise
                print(f"kgmem: {error}", file=sys.stderr)
                reports, failed = {}, True
            rows = ((name, len(r.written), len(r.withdrawn), r.unchanged) for name, r in reports.items())
            columns = ("user", "written", "withdrawn", "unchanged")
            print_json(reports) if as_json else print_table(columns, rows, empty="Nothing was consolidated.")
            if every is None:
                raise typer.Exit(int(failed))
            sys.stdout.flush()
            sleep(every)


def _consolidate_each(
    memory: Memory, user: str | None, as_of: str | None, alone: bool
) -> tuple[dict[str, Consolidated], bool]:
    """One user's failure is reported, and holds up neither the others nor the next round."""
    reports, failed = {}, False
    for name in chosen_users(memory, user):
        try:
            reports[name] = memory.consolidate(user_id=name, as_of=as_of)
        except KgmemError as error:
            if alone or isinstance(error, ValueError):
                raise
            print(f"kgmem: user {name!r}: {error}", file=sys.stderr)
            failed = True
    return reports, failed


def _print_profile(profile: Profile) -> None:
    rows = ((name, f.predicate, f.object, f.qualifier) for name, facts in profile.sections().items() for f in facts)
    print_table(("section", "predicate", "object", "qualifier"), rows, empty="Nothing is known yet.")


def _print_reminders(reminders: list[Reminder]) -> None:
    rows = ((written(reminder.due, reminder.precision), reminder.text) for reminder in reminders)
    print_table(("due", "what"), rows, empty="Nothing is coming up.")


def _print_pins(ids: list[str]) -> None:
    print_table(("id",), zip(ids), empty="Nothing is pinned.")


def _print_blocks(blocks: dict[str, str]) -> None:
    print_table(("name", "text"), blocks.items(), empty="No blocks.")


def _print_checkpoints(found: list[Checkpoint] | Checkpoint | None) -> None:
    checkpoints = [found] if isinstance(found, Checkpoint) else found or []
    rows = (
        (written(c.at, "exact"), c.task, c.outcome, c.note, json.dumps(c.state, ensure_ascii=False))
        for c in checkpoints
    )
    print_table(("at", "task", "outcome", "note", "state"), rows, empty="No checkpoints.")


offer(commands, Memory.profile, "Show a user's background, health, people, tastes, goals and mood.", _print_profile)
offer(commands, Memory.upcoming, "List the deadlines, birthdays and events that are coming up.", _print_reminders)
offer(commands, Memory.archive, "List the memories that have faded or ended.", print_hits)
offer(commands, Memory.pin, "Put a memory in every context, and keep it from fading.")
offer(commands, Memory.unpin, "Let a pinned memory fade again.")
offer(commands, Memory.pinned, "List the ids of what is pinned, the latest first.", _print_pins)
offer(commands, Memory.pins, "List the pinned facts, messages and nodes themselves.", print_hits)
offer(commands, Memory.set_block, "Write a note that every context has.", creates=True)
offer(commands, Memory.blocks, "List the notes that every context has.", _print_blocks)
offer(commands, Memory.set_policy, "Set how the facts of a predicate or a category fade.", creates=True)
offer(commands, Memory.save_checkpoint, "Save how a task stands.", creates=True)
offer(commands, Memory.checkpoints, "List the checkpoints of one task or of all, oldest first.", _print_checkpoints)
offer(commands, Memory.checkpoint, "Show a task's latest checkpoint.", _print_checkpoints)
