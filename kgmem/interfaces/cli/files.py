"""Commands that take dialogue and documents in from text and files."""

import os
import sys
from collections import Counter
from typing import Annotated, Any

import typer
from typer import Argument, Option

from kgmem.errors import ExtractionError, InputError, KgmemError, ModelError
from kgmem.exchange.readers.dialogue import SUFFIXES, Format, read_dialogue
from kgmem.exchange.readers.source import read_text
from kgmem.interfaces.cli.options import ExtractorChoice, Extractors, Json, Url, User, expanded, open_memory
from kgmem.interfaces.cli.output import print_facts, print_json, say
from kgmem.memory import Memory
from kgmem.model import Added, fingerprint_of
from kgmem.progress import progress
from kgmem.time.instants import read_instant, read_zone

commands = typer.Typer()

Several = list[str] | None
_BATCH = 256
_FACTS_SHOWN = 20
_SPEAKERS_SHOWN = 8


@commands.command()
def add(
    user: User,
    text: Annotated[str | None, Argument(help="A message, or the path of a file.")] = None,
    file: Annotated[str | None, Option("--file", "-f", help="A file of dialogue, or - for standard input.")] = None,
    document: Annotated[
        str | None, Option(metavar="TITLE", help="Store the text as a document, in place of any with this title.")
    ] = None,
    url: Url = None,
    session: Annotated[str | None, Option(help="The conversation, for messages that name none.")] = None,
    at: Annotated[str | None, Option(help="An ISO time, for dialogue without times. By default now.")] = None,
    tag: Annotated[Several, Option(help="A label that search can filter by. May be repeated.")] = None,
    extractor: ExtractorChoice = Extractors.SPACY,
    extract: Annotated[bool, Option(help="Find facts now, or leave them to `kgmem reextract`.")] = True,
    file_format: Annotated[Format | None, Option("--format", help="By default the file decides.")] = None,
    encoding: Annotated[str | None, Option(help="The file's encoding, such as big5.")] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False)
    ] = None,
    timezone: Annotated[str | None, Option(help="The zone of times without one. By default the user's.")] = None,
    field: Annotated[Several, Option(help="A column or key, as in content=Said. May be repeated.")] = None,
    me: Annotated[Several, Option(help="A speaker who is the user.")] = None,
    assistant: Annotated[Several, Option(help="A speaker who is an assistant.")] = None,
    speaker: Annotated[Several, Option(help="A speaker who is another person. May be repeated.")] = None,
    new_ids: Annotated[bool, Option("--new-ids", help="Ignore the file's own message ids.")] = False,
    as_json: Json = False,
) -> None:
    """Add a message, a document, or a file of dialogue: JSON, CSV, a transcript, or a chat program's export."""
    path = _path(text, file)
    source = sys.stdin.buffer if path == "-" else expanded(path or "")
    if document is not None and any((session, file_format, field, me, assistant, speaker, new_ids)):
        raise InputError("A document has no speakers, columns or session. Leave out those options, or --document.")
    with open_memory(url, extractor) as memory:
        zone = timezone or memory.configure(user_id=user).timezone
        moment = None if at is None else read_instant(at, read_zone(zone), name="--at")
        if document is not None:
            body = (text or "") if path is None else read_text(source, encoding)
            stored = memory.add_document(document, body, user_id=user, at=moment, tags=tag)
            print_json(stored) if as_json else say(f"Document stored. Passages: {len(stored.passages):,}.")
            return
        if path is None:
            added = memory.add(text or "", user_id=user, tags=tag, session_id=session, at=moment, extract=extract)
        else:
            messages = read_dialogue(
                source,
                format=file_format,
                encoding=encoding,
                fields=_fields(field or []),
                me=me or (),
                assistants=assistant or (),
                speakers=speaker or (),
                day_first=day_first,
                timezone=zone,
                session_id=session,
                at=at,
                new_ids=new_ids,
            )
            _check_ids(memory, user, messages)
            _describe(messages)
            added = _add_in_batches(memory, user, messages, tag, extract)
    print_json(added) if as_json else _report(added)


def _path(text: str | None, file: str | None) -> str | None:
    if (text is None) == (file is None):
        raise InputError("Give either a message or a file (--file PATH, or - for standard input).")
    if text is None:
        return file
    if not text.strip():
        raise InputError("The message is empty. Give some text.")
    # Unlike Path's, these tests are simply false for a message that is too long to be a path.
    if text == "-" or (os.path.exists(text) and (os.sep in text or not os.path.isdir(text))):  # noqa: PTH110, PTH112
        return text
    # A mistyped path is reported as missing, and not remembered as something said.
    return text if len(text.split()) == 1 and text.lower().endswith(SUFFIXES) and "://" not in text else None


def _fields(pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise InputError("--field takes a field and its heading, as in --field content=Said.")
    return dict(pair.split("=", 1) for pair in pairs)


def _check_ids(memory: Memory, user: str, messages: list[dict[str, Any]]) -> None:
    """Raises if an id is stored with other text. `add` would find that out only with half the file stored."""
    # A message with one of the host's tags is stored without it, so only `add` can compare it.
    tags = memory.configure(user_id=user).host_tags
    by_id = {message["id"]: message for message in messages if not any(tag in message["content"] for tag in tags)}
    for stored in memory.messages(user_id=user, ids=by_id):
        sent = by_id[stored.id]
        texts = (sent["content"], sent.get("verbatim", sent["content"]))
        if all(stored.fingerprint != fingerprint_of(sent["role"], sent.get("name"), text) for text in texts):
            raise InputError(
                f"The id {stored.id!r} is already stored with another text or speaker. "
                "Add --new-ids to ignore the file's ids."
            )


def _add_in_batches(memory: Memory, user: str, messages: list[dict[str, Any]], tags: Several, extract: bool) -> Added:
    """Each batch is a transaction, so a run that is stopped keeps its work for the next."""
    results: list[Added] = []
    failures: list[ExtractionError] = []
    with progress("Adding", len(messages)) as advance:
        for batch in (messages[start : start + _BATCH] for start in range(0, len(messages), _BATCH)):
            try:
                results.append(memory.add(batch, user_id=user, tags=tags, extract=extract))
            except ExtractionError as error:
                failures.append(error)
                # The rest is stored without waiting on an endpoint that is down.
                extract = not isinstance(error.__cause__, ModelError)
            advance(len(batch))
    pending = tuple(key for error in failures for key in error.pending)
    pending += tuple(key for result in results for key in result.pending)
    if failures:
        cause = failures[0].__cause__
        # Other exceptions may quote a message.
        reason = cause if isinstance(cause, KgmemError) else f"{type(cause).__name__}."
        raise ExtractionError(
            f"Extraction failed: {reason} The whole file is stored and searchable, and "
            f"{len(pending):,} messages are pending. Finish with `kgmem reextract`."
        )
    stated = {fact.id for result in results for fact in result.facts}
    ended = {fact.id for result in results for fact in result.superseded}
    # A later batch may have ended, or corrected away, what an earlier one stated.
    facts = memory.history(user_id=user) if stated or ended else []
    return Added(
        episodes=tuple(key for result in results for key in result.episodes),
        skipped=sum(result.skipped for result in results),
        facts=tuple(fact for fact in facts if fact.id in stated),
        superseded=tuple(fact for fact in facts if fact.id in ended),
        pending=pending,
    )


def _describe(messages: list[dict[str, Any]]) -> None:
    """Shows how the file was understood."""
    counts = Counter(message.get("name", message["role"]) for message in messages)
    speakers = ", ".join(f"{name!r} {count:,}" for name, count in counts.most_common(_SPEAKERS_SHOWN))
    more = f" and {len(counts) - _SPEAKERS_SHOWN} more" if len(counts) > _SPEAKERS_SHOWN else ""
    days = sorted(message["timestamp"][:10] for message in messages if "timestamp" in message)
    dated = f"Dated {days[0]} to {days[-1]}. " if days else ""
    undated = f"{len(messages) - len(days):,} have no time and are dated now; --at gives another."
    print(f"Messages by {speakers}{more}. {dated}{undated * (len(days) < len(messages))}".strip(), file=sys.stderr)


def _report(added: Added) -> None:
    changed = list({fact.id: fact for fact in (*added.superseded, *added.facts)}.values())
    counts = [f"Messages added: {len(added.episodes):,}."]
    if added.skipped:
        counts.append(f"Skipped as stored or erased before: {added.skipped:,}.")
    counts.append(f"Facts stated: {len(added.facts):,}. Facts ended: {len(added.superseded):,}.")
    if added.pending:
        counts.append(f"Awaiting `kgmem reextract`: {len(added.pending):,}.")
    say(" ".join(counts))
    if 0 < len(changed) <= _FACTS_SHOWN:
        print_facts(changed)
