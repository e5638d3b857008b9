"""Commands that move whole memories."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from kgmem.errors import InputError
from kgmem.exchange.archive import private_file
from kgmem.interfaces.cli.options import Json, OneUserOrAll, Url, expanded, opened
from kgmem.interfaces.cli.output import print_json, say

commands = typer.Typer()


@commands.command()
def export(
    path: Annotated[Path, Argument(help="A .jsonl file, which loses nothing, or a .graphml file of one user's facts.")],
    user: OneUserOrAll = None,
    url: Url = None,
    as_of: Annotated[str | None, Option(help="For GraphML, the time of each fact's status. By default now.")] = None,
    as_json: Json = False,
) -> None:
    """Write memories to a file."""
    path = expanded(path)
    with opened(url) as memory:
        if path.suffix.lower() != ".graphml":
            if as_of is not None:
                raise InputError("An export holds the whole history, so --as-of is for a .graphml file. Leave it out.")
            users = memory.export(path, user_id=user)
        elif user is None:
            raise InputError("GraphML holds one user's graph. Name the user with --user.")
        else:
            import networkx

            users = [user]
            if user not in memory.users():
                raise InputError(f"The store holds nothing about the user {user!r}. `kgmem users` lists the ids.")
            with private_file(path) as file:
                networkx.write_graphml(memory.to_networkx(user_id=user, as_of=as_of), file)
    _report("Exported", users, as_json)


@commands.command("import")
def restore(
    path: Annotated[Path, Argument(help="A file from `kgmem export`. For dialogue, use `kgmem add`.")],
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Load an export."""
    with opened(url, create=True) as memory:
        _report("Imported", memory.restore(expanded(path)), as_json)


@commands.command()
def copy(
    source: Annotated[str, Argument(help="A file or a neo4j:// URL.")],
    target: Annotated[str, Argument(help="Likewise.")],
    user: OneUserOrAll = None,
    as_json: Json = False,
) -> None:
    """Copy memories from one store to another, history and all."""
    with opened(source) as origin, opened(target, create=True) as destination:
        _report("Copied", origin.copy_to(destination, user_id=user), as_json)


def _report(done: str, users: list[str], as_json: bool) -> None:
    print_json({"users": users}) if as_json else say(f"{done} {len(users)} user{'' if len(users) == 1 else 's'}.")
