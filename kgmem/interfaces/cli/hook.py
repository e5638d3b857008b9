"""`kgmem hook`, which Claude Code runs at each prompt and after each answer."""

import json
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

from kgmem.errors import InputError, KgmemError
from kgmem.interfaces.cli.hook_queue import Job, Queue
from kgmem.interfaces.cli.options import ExtractorChoice, Extractors, Url, open_memory
from kgmem.interfaces.cli.output import say
from kgmem.limits import checked_id
from kgmem.model import DEFAULT_SESSION
from kgmem.text import digest

commands = typer.Typer()

_EVENTS = ("UserPromptSubmit", "Stop", "SessionEnd")
_QUERY_CHARACTERS = 4_000
_RECENT_TURNS = 6


class _NeverBlocking(TyperCommand):
    """Fails with status 1. To Claude Code, a usage error's 2 means "refuse the prompt" or "do not stop"."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            # Typer does not export the class of its usage errors.
            if hasattr(error, "format_message"):
                raise KgmemError(f"{error.format_message()} See `kgmem hook --help`.") from None
            raise

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise KgmemError(str(error)) from None


@commands.command(cls=_NeverBlocking)
def hook(
    user: Annotated[
        str | None, Option("--user", "-u", envvar="KGMEM_USER", help="The person. Their own memory is only read.")
    ] = None,
    project: Annotated[
        str | None,
        Option(envvar="KGMEM_PROJECT", help="The memory that gets the turns. By default one for this folder."),
    ] = None,
    url: Url = None,
    extractor: ExtractorChoice = Extractors.SPACY,
    max_tokens: Annotated[int, Option(min=0, help="The context's token budget.")] = 800,
    timeout: Annotated[float, Option(min=0, help="Seconds after which a prompt goes on without a context.")] = 5,
    flush: Annotated[bool, Option("--flush", help="Read no input, and store the turns that are waiting.")] = False,
) -> None:
    """Be a Claude Code hook: print the context for a prompt, and store the turns afterwards."""
    queue = Queue(url, extractor)
    if flush:
        queue.flush()
        return
    if user is None:
        raise InputError("Name the person with --user, or set KGMEM_USER.")
    event = _event()
    name, person = event["hook_event_name"], checked_id(user, "--user")
    project = _project_of(person, event) if project is None else checked_id(project, "--project")
    # At a prompt too, since an answer that is interrupted has no Stop.
    if name == "Stop" or (name == "UserPromptSubmit" and event.get("transcript_path")):
        log = Path(_text(event, "transcript_path")).expanduser().absolute()
        queue.put(Job(str(log), _text(event, "session_id"), person, project))
    if name == "UserPromptSubmit":
        prompt, session = _text(event, "prompt"), event.get("session_id", DEFAULT_SESSION)
        if context := _within(timeout, lambda: _context(url, prompt, session, person, project, max_tokens)):
            say(context)
    else:
        queue.flush_in_background()
        # Not at a prompt, where Claude Code would drop the context of a hook that fails.
        queue.raise_last_failure()


def _event() -> dict[str, Any]:
    try:
        event = None if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
    except ValueError:
        event = None
    if not isinstance(event, dict):
        raise InputError("Standard input must be the JSON object that Claude Code gives a hook.")
    if _text(event, "hook_event_name") not in _EVENTS:
        raise InputError(f"This is no hook for {event['hook_event_name']!r}. Set it for {', '.join(_EVENTS)}.")
    return event


def _text(event: dict[str, Any], field: str) -> str:
    if not isinstance(value := event.get(field), str):
        raise InputError(f"The hook's JSON has no text in {field!r}. Pass it on as Claude Code gives it.")
    return value


def _project_of(person: str, event: dict[str, Any]) -> str:
    """The person's own memory of this folder. `cwd` follows the agent's `cd`, so it is only the second choice."""
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or _text(event, "cwd"))
    return f"{person}/{folder.name}-{digest(folder, size=3)}"


def _context(url: str | None, prompt: str, session: str, person: str, project: str, max_tokens: int) -> str:
    if len(prompt) > _QUERY_CHARACTERS:
        # The request stands before or after what was pasted.
        prompt = f"{prompt[: _QUERY_CHARACTERS // 2]}\n{prompt[-_QUERY_CHARACTERS // 2 :]}"
    with open_memory(url) as memory:
        turns = memory.messages(user_id=project, session_id=session)[-_RECENT_TURNS:]
        recent = [{"role": turn.role, "content": turn.text} for turn in turns]
        return memory.context(
            prompt, user_id=person, shared=[project], asker=person, recent=recent, max_tokens=max_tokens
        ).text


def _within(seconds: float, work: Callable[[], str]) -> str:
    """Gives up on a store that is locked or silent. An executor would wait for its thread at exit."""
    result = Future[str]()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:  # noqa: BLE001 (`result` raises it)
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return result.result(seconds)
    except TimeoutError:
        raise KgmemError(
            f"The memory gave no context within {seconds:g} s. Run `kgmem doctor`, or raise --timeout."
        ) from None
