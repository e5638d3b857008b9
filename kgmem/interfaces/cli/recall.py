"""Commands that read a memory."""

from typing import Annotated

import typer
from typer import Option

from kgmem.interfaces.cli.options import AsOf, Json, Url, User
from kgmem.interfaces.cli.output import print_facts, print_hits, print_json, print_table, say
from kgmem.memory import Memory

commands = typer.Typer()

Subject = Annotated[str | None, Option(help='Only this subject, such as "user".')]
PredicateName = Annotated[str | None, Option("--predicate", help='Only this predicate, such as "lives_in".')]
KnownAt = Annotated[str | None, Option(help="Use only what the store had recorded by this time.")]
Ids = Annotated[bool, Option("--ids", help="Show each fact's id, which erase takes.")]


@commands.command()
def search(
    query: str,
    user: User,
    url: Url = None,
    k: Annotated[int, Option("-k", "--k", help="How many hits.")] = 10,
    kind: Annotated[list[str] | None, Option(help="episode, fact or semantic. May be repeated.")] = None,
    tag: Annotated[list[str] | None, Option(help="Only messages with this tag. May be repeated.")] = None,
    session: Annotated[str | None, Option(help="Only this session.")] = None,
    since: Annotated[str | None, Option(help="Only from this date on.")] = None,
    until: Annotated[str | None, Option(help="Only up to this date.")] = None,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Find the messages, facts and knowledge that bear on a query."""
    with Memory(url) as memory:
        hits = memory.search(
            query, user_id=user, k=k, kinds=kind, as_of=as_of, tags=tag, session_id=session, since=since, until=until
        )
    print_json(hits) if as_json else print_hits(hits)


@commands.command()
def context(
    query: str,
    user: User,
    url: Url = None,
    max_tokens: Annotated[int, Option(help="The token budget.")] = 800,
    as_of: AsOf = None,
    as_json: Json = False,
) -> None:
    """Print the memories to put in a prompt."""
    with Memory(url) as memory:
        found = memory.context(query, user_id=user, max_tokens=max_tokens, as_of=as_of)
    print_json(found) if as_json else say(found.text)


@commands.command()
def facts(
    user: User,
    url: Url = None,
    subject: Subject = None,
    predicate: PredicateName = None,
    as_of: AsOf = None,
    known_at: KnownAt = None,
    ids: Ids = False,
    as_json: Json = False,
) -> None:
    """List the facts that hold now, or held at another time."""
    with Memory(url) as memory:
        found = memory.facts(user_id=user, subject=subject, predicate=predicate, as_of=as_of, known_at=known_at)
    print_json(found) if as_json else print_facts(found, ids=ids)


@commands.command()
def history(
    user: User,
    url: Url = None,
    subject: Subject = None,
    predicate: PredicateName = None,
    known_at: KnownAt = None,
    ids: Ids = False,
    as_json: Json = False,
) -> None:
    """List every version of the facts, oldest first."""
    with Memory(url) as memory:
        found = memory.history(user_id=user, subject=subject, predicate=predicate, known_at=known_at)
    print_json(found) if as_json else print_facts(found, ids=ids)


@commands.command()
def conflicts(user: User, url: Url = None, as_json: Json = False) -> None:
    """List the questions that would settle open conflicts."""
    with Memory(url) as memory:
        found = memory.conflicts(user_id=user)
    rows = ((conflict.id, conflict.question) for conflict in found)
    print_json(found) if as_json else print_table(("id", "question"), rows, empty="No open conflicts.")


@commands.command()
def users(url: Url = None, as_json: Json = False) -> None:
    """List the users who have a memory in the store."""
    with Memory(url) as memory:
        found = memory.users()
    print_json(found) if as_json else print_table(("user",), ((user,) for user in found), empty="No users.")
