"""Commands for consolidation, the profile, reminders and the archive."""

import sys
from time import sleep
from typing import Annotated

import typer
from typer import Option

from kgmem import Consolidated
from kgmem.errors import KgmemError, StoreError
from kgmem.interfaces.cli.options import AsOf, Json, OneUserOrAll, Url, User, chosen_users, open_memory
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
    with open_memory(url) as memory:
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


@commands.command()
def profile(user: User, url: Url = None, as_of: AsOf = None, as_json: Json = False) -> None:
    """Show a user's background, health, people, preferences, goals, style and recent mood."""
    with Memory(url) as memory:
        found = memory.profile(user_id=user, as_of=as_of)
    rows = ((name, f.predicate, f.object, f.qualifier) for name, facts in found.sections().items() for f in facts)
    columns = ("section", "predicate", "object", "qualifier")
    print_json(found) if as_json else print_table(columns, rows, empty="Nothing is known yet.")


@commands.command()
def upcoming(
    user: User,
    url: Url = None,
    days: Annotated[float, Option(help="How far to look ahead.")] = 7,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """List the deadlines, birthdays and events that are coming up."""
    with Memory(url) as memory:
        found = memory.upcoming(user, days, as_of=as_of)
    rows = ((written(reminder.due, reminder.precision), reminder.text) for reminder in found)
    print_json(found) if as_json else print_table(("due", "what"), rows, empty="Nothing is coming up.")


@commands.command()
def archive(
    user: User,
    url: Url = None,
    query: Annotated[str | None, Option(help="Rank by this query. By default the newest come first.")] = None,
    limit: Annotated[int, Option(help="How many to show.")] = 100,
    offset: Annotated[int, Option(help="How many to skip.")] = 0,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """List the memories that have faded or ended."""
    with Memory(url) as memory:
        found = memory.archive(user_id=user, query=query, as_of=as_of, limit=limit, offset=offset)
    print_json(found) if as_json else print_hits(found)
