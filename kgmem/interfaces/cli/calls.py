"""Makes a command of a `Memory` call. Its arguments and options come from the call itself."""

import json
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Annotated, Any, get_args

import typer
from typer import Argument, Option

from kgmem.errors import InputError
from kgmem.interfaces.arguments import arguments, meaning
from kgmem.interfaces.cli.options import Json, OneUserOrAll, Url, User, opened
from kgmem.interfaces.cli.output import print_json, say

_FLAGS = {
    "ids": ("--id",),
    "k": ("-k", "--k"),
    "kinds": ("--kind",),
    "session_id": ("--session",),
    "tags": ("--tag",),
    "within": ("--days",),
}


def offer(
    commands: typer.Typer,
    call: Callable[..., Any],
    help: str,
    show: Callable[..., None] = lambda _: say("Done."),
    *,
    creates: bool = False,
    **display: object,
) -> None:
    """Adds the command, which prints the call's result with `show`, or as JSON.

    Args:
        creates: It makes the store if there is none.
        display: The annotations of flags that go to `show`.
    """

    def command(**given: Any) -> None:
        url, as_json = given.pop("url"), given.pop("as_json")
        flags = {name: given.pop(name) for name in display}
        with opened(url, create=creates) as memory:
            found = getattr(memory, call.__name__)(**{k: value for k, value in given.items() if value is not None})
        print_json(found) if as_json else show(found, **flags)

    parameters = [_for_typer(call, argument) for argument in arguments(call).values()]
    parameters += [_parameter(name, flag, False) for name, flag in display.items()]
    parameters += [_parameter("url", Url, None), _parameter("as_json", Json, False)]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    commands.command(call.__name__.replace("_", "-"), help=help)(command)


def _for_typer(call: Callable[..., Any], argument: Parameter) -> Parameter:
    name, default, help = argument.name, argument.default, meaning(call, argument.name)
    if name == "user_id":
        return _parameter(name, OneUserOrAll if default is None else User, default)
    # `correct` may go without its object, which still follows the id.
    if (default is argument.empty or name == "object") and argument.kind != argument.KEYWORD_ONLY:
        return _parameter(name, Annotated[str, Argument(help=help)], default)
    kind, flags = argument.annotation, _FLAGS.get(name, (f"--{name.replace('_', '-')}",))
    if default == [] or list[str] in get_args(kind):
        kind, default, help = list[str] | None, None, f"{help} May be repeated."
    elif kind == bool | None:
        flags = (f"{flags[0]}/--no-{flags[0][2:]}",)
    elif kind not in (bool, int, int | None, float, float | None):
        # `Memory` reads amounts and choices from text, and says what is wrong with one.
        kind = str | None
    option = Option(*flags, help=help, callback=_state if name == "state" else None)
    return _parameter(name, Annotated[kind, option], default)


def _state(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("""--state takes JSON, such as '{"step": 2}'. For plain text, use --note.""") from None


def _parameter(name: str, annotation: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
