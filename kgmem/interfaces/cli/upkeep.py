"""Commands that erase, configure and repair memories."""

import sys
from typing import Annotated

import typer
from typer import Option

from kgmem.errors import InputError
from kgmem.interfaces.cli.calls import offer
from kgmem.interfaces.cli.options import (
    ExtractorChoice,
    Extractors,
    Json,
    OneUserOrAll,
    Url,
    User,
    chosen_users,
    existing,
    open_memory,
    opened,
)
from kgmem.interfaces.cli.output import print_facts, print_json, print_table, say, table
from kgmem.memory import Memory
from kgmem.model import Erased
from kgmem.progress import progress

commands = typer.Typer()


@commands.command()
def erase(
    user: User,
    url: Url = None,
    message: Annotated[str | None, Option(help="A message's id.")] = None,
    fact: Annotated[str | None, Option(help="A fact's id, from `kgmem history --ids`.")] = None,
    matching: Annotated[str | None, Option(help="Every sentence and fact that holds this text.")] = None,
    whole_words: Annotated[bool, Option("--whole-words", help='Match "art", and not "partner".')] = False,
    everything: Annotated[bool, Option("--all", help="All that is held about the user.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
    extractor: ExtractorChoice = Extractors.SPACY,
    as_json: Json = False,
) -> None:
    """Erase a message, a fact, some text or a whole user, for good."""
    if sum(target is not None for target in (message, fact, matching)) + everything != 1:
        raise InputError("Give exactly one of --message, --fact, --matching and --all.")
    if whole_words and matching is None:
        raise InputError("--whole-words applies only to --matching. Give that, or leave it out.")
    with open_memory(existing(url), extractor) as memory:
        # No error, since it may be the retry of an erasure; but a mistyped user or store must not pass for one.
        if user not in memory.users():
            print(f"kgmem: this store holds nothing about {user!r}. Check --user and --url.", file=sys.stderr)
        if everything:
            erased = memory.erase_user(user, dry_run=dry_run)
        else:
            erased = memory.erase(
                user_id=user,
                message_id=message,
                fact_id=fact,
                matching=matching,
                whole_words=whole_words,
                dry_run=dry_run,
            )
    print_json(erased) if as_json else _report(erased, dry_run)


offer(
    commands,
    Memory.remove_document,
    "Erase a document, for good.",
    lambda found: say("Erased." if found else "There is no document of that title. `kgmem documents` lists them."),
)


def _report(erased: Erased, dry_run: bool) -> None:
    say(
        f"{'Would erase' if dry_run else 'Erased'}: {len(erased.messages)} whole messages, sentences of "
        f"{len(erased.redacted)} more, {len(erased.facts)} facts and {len(erased.semantic)} derived notes."
    )
    if dry_run and erased.facts:
        print_facts(erased.facts)
    for note in erased.notes if dry_run else ():
        say(f"It would also reach the {note}")
    for copy in erased.copies:
        say(f"A copy is out of reach of this erasure: {copy}")


@commands.command()
def configure(
    user: User,
    url: Url = None,
    timezone: Annotated[str | None, Option(help="An IANA zone, such as Europe/Lisbon.")] = None,
    week_start: Annotated[str | None, Option(help="The first day of the week.")] = None,
    owner: Annotated[str | None, Option(help="The named speaker whom the profile is about.")] = None,
    never_store: Annotated[str | None, Option(help="Predicates, categories or secrets, with commas between.")] = None,
    fading: Annotated[bool | None, Option(help="Whether old trivia loses rank and goes to the archive.")] = None,
    as_json: Json = False,
) -> None:
    """Show or change a user's settings."""
    kinds = None if never_store is None else never_store.replace(",", " ").split()
    changes_something = any(value is not None for value in (timezone, week_start, owner, kinds, fading))
    with opened(url, create=changes_something) as memory:
        found = memory.configure(
            user_id=user, timezone=timezone, week_start=week_start, owner=owner, never_store=kinds, fading=fading
        )
    row = (found.timezone, found.week_start, found.owner, ", ".join(found.never_store), "on" if found.fading else "off")
    print_json(found) if as_json else print_table(("timezone", "week start", "owner", "never store", "fading"), [row])


@commands.command()
def reextract(
    user: OneUserOrAll = None, url: Url = None, extractor: ExtractorChoice = Extractors.SPACY, as_json: Json = False
) -> None:
    """Extract pending messages, and upgrade those that another extractor read."""
    with open_memory(existing(url), extractor) as memory:
        users = chosen_users(memory, user)
        with progress("Reading", len(users)) as advance:
            results = {user_id: memory.reextract(user_id=user_id, on_progress=advance) for user_id in users}
    rows = ((user_id, len(added.episodes), len(added.facts)) for user_id, added in results.items())
    print_json(results) if as_json else print_table(("user", "messages read", "facts"), rows, empty="No users.")


@commands.command()
def reembed(
    embedder: Annotated[str, Option(help="A sentence-transformers model's name or folder.")],
    user: OneUserOrAll = None,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Change the embedder. Search keeps working meanwhile, and a run that is stopped changes nothing."""
    with opened(url) as memory:
        users, counts = chosen_users(memory, user), {}
        with progress("Embedding", len(users)) as advance:
            for user_id in users:
                counts[user_id] = memory.reembed(embedder, user_id=user_id)
                advance(1)
    print_json(counts) if as_json else print_table(("user", "vectors"), counts.items(), empty="No users.")


@commands.command()
def doctor(
    user: OneUserOrAll = None,
    url: Url = None,
    repair: Annotated[bool, Option("--repair", help="Set damaged records aside; rebuild facts and vectors.")] = False,
    as_json: Json = False,
) -> None:
    """Check the connection, the models, and that stored facts equal the fold of their claims."""
    from kgmem.interfaces.doctor import examine

    findings = examine(existing(url), user, repair=repair)
    rows = (("ok" if finding.ok else "FAILED", finding.check, finding.detail) for finding in findings)
    print_json(findings) if as_json else print_table(("", "check", "detail"), rows)
    if not all(finding.ok for finding in findings):
        sys.exit(1)


offer(
    commands,
    Memory.sizes,
    "Count the store's users, messages, fact versions and pending messages.",
    lambda sizes: table("users", "messages", "facts", "pending")([sizes]),
)
