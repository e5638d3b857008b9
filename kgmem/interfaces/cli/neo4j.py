"""Commands for Neo4j. Each imports what it needs, since the driver is slow to import."""

import json
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from kgmem.errors import InputError
from kgmem.interfaces.cli.options import AsOf, Json, Url, User, opened
from kgmem.interfaces.cli.output import print_json, print_table, say
from kgmem.jsonable import jsonable
from kgmem.time.instants import written

if TYPE_CHECKING:
    from kgmem.store.neo4j.local import LocalNeo4j

commands = typer.Typer()
server_commands = typer.Typer(help="Run a Neo4j server on this machine.", no_args_is_help=True)
commands.add_typer(server_commands, name="neo4j")


@server_commands.command()
def start(
    bolt_port: Annotated[int | None, Option(help="For kgmem. By default 7687; 0 takes any free one.")] = None,
    http_port: Annotated[int | None, Option(help="For Browser. By default 7474; 0 takes any free one.")] = None,
    as_json: Json = False,
) -> None:
    """Start the local Neo4j. It needs Java 17 or later, and Maven the first time."""
    _server().start(bolt_port, http_port)
    status(as_json)


@server_commands.command()
def stop() -> None:
    """Stop the local Neo4j. Its data stays."""
    say("Stopped." if _server().stop() else "The local Neo4j was not running.")


@server_commands.command()
def status(as_json: Json = False) -> None:
    """Say whether the local Neo4j is running, and where. Exits with 3 if it is not."""
    server = _server()
    running = server.status()
    if as_json:
        shown = ("version", "pid", "url", "browser_url") if running else ()
        files = {"home": str(server.home), "password_file": str(server.password_file)}
        print_json({"running": bool(running), **{name: getattr(running, name) for name in shown}, **files})
    elif running:
        say(f"Neo4j {running.version} is running (pid {running.pid}), with its data in {server.home}.")
        say(f"Use it:  export KGMEM_URL={running.url}")
        say(f"Browser: {running.browser_url or 'could not be fetched'}")
        say(f"Log in as neo4j with the password in {server.password_file}. kgmem finds it there itself.")
    else:
        say("The local Neo4j is not running. `kgmem neo4j start` starts it.")
    if not running:
        raise typer.Exit(3)


@commands.command()
def cypher(
    query: Annotated[str | None, Argument(help="A query's name, or Cypher. Leave it out for the names.")] = None,
    user: Annotated[str | None, Option("--user", "-u", envvar="KGMEM_USER", help="Sets $user_id.")] = None,
    url: Url = None,
    param: Annotated[
        list[str] | None, Option("--param", "-p", help="NAME=VALUE, as JSON or plain text. May be repeated.")
    ] = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Run a named inspection query, or your own Cypher, read-only."""
    if query is None:
        from kgmem.store.neo4j.inspection import named_queries

        rows = [
            {"name": name, "shows": named.title, "parameters": named.parameters}
            for name, named in named_queries().items()
        ]
    else:
        parameters = dict(map(_parameter, param or ())) | ({"as_of": as_of} if as_of else {})
        with opened(url) as memory:
            rows = memory.cypher(query, **{"user_id": user} | parameters)
    if as_json:
        print_json(rows)
    else:
        print_table(list(rows[0]) if rows else [], ([_cell(value) for value in row.values()] for row in rows))


@commands.command()
def browse(
    user: User,
    url: Url = None,
    remove: Annotated[bool, Option("--remove", help="Remove the copy that an earlier browse made.")] = False,
    launch: Annotated[bool, Option("--open/--no-open", help="Open the link in a web browser.")] = True,
    browser_url: Annotated[str | None, Option(help="Where Browser is, for a server of your own.")] = None,
) -> None:
    """Open Neo4j Browser on a user's graph. An embedded store's is first copied to the local Neo4j."""
    import webbrowser

    # A copy can outlive its store, and must still be removable.
    with opened(url, create=remove) as memory:
        if remove:
            say("The copy is removed." if memory.remove_browsed(user_id=user) else "There was no copy.")
            return
        browsed = memory.browse(user_id=user, browser_url=browser_url)
    say(f"Neo4j Browser: {browsed.link}\n{browsed.advice}")
    if launch:
        webbrowser.open(browsed.link)


def _server() -> "LocalNeo4j":
    from kgmem.store.neo4j.local import LocalNeo4j

    return LocalNeo4j()


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise InputError("Write each --param as NAME=VALUE, such as predicate=lives_in.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _cell(value: Any) -> str | None:
    match value:
        case None | str():
            return value
        case datetime():
            return written(value, "exact")
        case list():
            return ", ".join(_cell(item) or "null" for item in value)
        case {"labels": list(labels), "properties": dict(properties)}:
            return f"({':'.join(labels)} {properties.get('name', properties.get('id', ''))})"
        case {"nodes": [first, *nodes], "relationships": list(edges)}:
            steps = (f" -{edge['type']}- {_cell(node)}" for edge, node in zip(edges, nodes, strict=False))
            return f"{_cell(first)}{''.join(steps)}"
    return json.dumps(jsonable(value), ensure_ascii=False)
