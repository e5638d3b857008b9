"""Commands that serve a memory."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from kgmem.errors import InputError
from kgmem.interfaces.cli.options import (
    ExtractorChoice,
    Extractors,
    Json,
    Url,
    User,
    existing,
    expanded,
    memory_options,
    open_memory,
)
from kgmem.interfaces.cli.output import print_json, print_table, say
from kgmem.interfaces.extras import require
from kgmem.interfaces.server.tokens import Tokens

commands = typer.Typer()
token = typer.Typer(help="Create, list and revoke the tokens of `kgmem serve`.", no_args_is_help=True)
commands.add_typer(token, name="token")

TokenFile = Annotated[
    Path | None,
    Option("--tokens", envvar="KGMEM_TOKEN_FILE", help="The token file. By default one in your data folder."),
]


@commands.command()
def mcp(
    user: User,
    url: Url = None,
    extractor: ExtractorChoice = Extractors.SPACY,
    read_only: Annotated[bool, Option("--read-only", help="Offer no tool that writes.")] = False,
    shared: Annotated[
        list[str] | None, Option(help="Another memory to read, such as a team's. May be repeated.")
    ] = None,
    asker: Annotated[str | None, Option(help="The name under which the user speaks in those memories.")] = None,
) -> None:
    """Give an MCP client one user's memory, over standard input and output."""
    require("mcp")
    from kgmem.interfaces.mcp import serve_stdio

    with open_memory(existing(url) if read_only else url, extractor) as memory:
        serve_stdio(memory, user, read_only=read_only, shared=shared, asker=asker)


@commands.command()
def serve(
    url: Url = None,
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8765,
    workers: Annotated[int, Option(min=1, help="Processes. Each loads its own models.")] = 1,
    allow_host: Annotated[
        list[str] | None, Option(help="A name that clients use, such as a proxy's. May be repeated.")
    ] = None,
    tokens: TokenFile = None,
    extractor: ExtractorChoice = Extractors.SPACY,
) -> None:
    """Serve the HTTP API and the memory panel."""
    require("server")
    from kgmem.interfaces.server import run

    plan = run.Plan(
        url=url,
        extractor=extractor,
        host=host,
        allowed_hosts=allow_host or [],
        token_file=None if tokens is None else str(expanded(tokens)),
        memory_options=memory_options,
    )
    run.serve(plan, port=port, workers=workers)


@token.command()
def create(
    user: Annotated[str | None, Option("--user", "-u", help="Its own memory, to read and write.")] = None,
    read: Annotated[list[str] | None, Option(help="A memory that it may read. May be repeated.")] = None,
    write: Annotated[list[str] | None, Option(help="One that it may read, write and erase. May be repeated.")] = None,
    metrics: Annotated[bool, Option("--metrics", help="Let it scrape /metrics.")] = False,
    all_users: Annotated[bool, Option("--all-users", help="Let it do everything, in every memory.")] = False,
    tokens: TokenFile = None,
) -> None:
    """Print a new token. From then on the server asks every caller for one."""
    if all_users == bool(user is not None or read or write or metrics):
        raise InputError("Say what the token reaches: --all-users alone, or --user, --read, --write or --metrics.")
    store = Tokens(tokens and expanded(tokens))
    secret, grant = store.create(user, reads=read or (), writes=write or (), metrics=metrics)
    say(secret)
    print(f"Copy it now: {store.path} keeps only its digest. Its id is {grant.id}.", file=sys.stderr)


@token.command("list")
def list_tokens(tokens: TokenFile = None, as_json: Json = False) -> None:
    """List the tokens by id."""
    grants = Tokens(tokens and expanded(tokens)).stored()
    rows = ((g.id, g.user_id, _listed(g.reads), _listed(g.writes), g.may_scrape, g.created_at) for g in grants)
    columns = ("id", "user", "reads", "writes", "metrics", "created")
    print_json(grants) if as_json else print_table(columns, rows, empty="No tokens.")


def _listed(memories: tuple[str, ...] | None) -> str:
    return "(all users)" if memories is None else ", ".join(memories)


@token.command()
def revoke(id: str, tokens: TokenFile = None) -> None:
    """Stop a token from working, also on a server that is running."""
    Tokens(tokens and expanded(tokens)).revoke(id)
    say(f"Revoked {id}.")
