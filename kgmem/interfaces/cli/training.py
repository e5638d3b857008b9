"""Commands for feedback and training."""

from typing import Annotated

import typer
from typer import Option

from kgmem.errors import InputError
from kgmem.interfaces.cli.options import Json, OneUserOrAll, Url, User, opened
from kgmem.interfaces.cli.output import print_json, say

commands = typer.Typer()


@commands.command()
def feedback(
    query: str,
    user: User,
    url: Url = None,
    useful: Annotated[list[str] | None, Option(help="The id of a hit that helped. May be repeated.")] = None,
    useless: Annotated[list[str] | None, Option(help="The id of one that did not. May be repeated.")] = None,
    at: Annotated[str | None, Option(help="When the query was asked. By default now.")] = None,
    as_json: Json = False,
) -> None:
    """Record which hits helped with a query. `search --json` shows their ids."""
    good, bad = sorted(set(useful or ())), sorted(set(useless or ()))
    with opened(url) as memory:
        memory.feedback(query, user_id=user, useful=good, useless=bad, at=at)
    if as_json:
        print_json({"useful": good, "useless": bad})
    else:
        say(f"Recorded {len(good)} useful and {len(bad)} useless.")


@commands.command()
def train(
    user: OneUserOrAll = None,
    url: Url = None,
    roll_back: Annotated[bool, Option("--roll-back", help="Undo the last training instead.")] = False,
    as_json: Json = False,
) -> None:
    """Adapt the search scorer to the feedback in the store."""
    if roll_back and user is not None:
        raise InputError("All users share the weights, so --roll-back takes no --user. Leave it out.")
    with opened(url) as memory:
        if roll_back:
            version = memory.roll_back_training()
            print_json({"version": version}) if as_json else say(_in_use(version))
            return
        report = memory.train(user_id=user)
    if as_json:
        print_json(report)
        return
    say(report.reason)
    if report.held_aside:
        say(
            f"Learned from {report.learned_from} queries. nDCG on {report.held_aside} others: "
            f"{report.before:.3f} before, {report.after:.3f} after."
        )
    say(_in_use(report.version))


def _in_use(version: int) -> str:
    return f"Search uses trained weights, version {version}." if version else "Search uses the shipped weights."
