"""The `kgmem` command."""

import io
import sys

import typer

from kgmem.errors import InputError, KgmemError
from kgmem.interfaces.cli import (
    amending,
    demo,
    files,
    hook,
    lifecycle,
    moving,
    neo4j,
    recall,
    serving,
    training,
    upkeep,
)
from kgmem.interfaces.cli.options import read_memory_options

app = typer.Typer(
    help="Long-term memory for LLM agents.",
    callback=read_memory_options,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A rich traceback may show local variables, and so people's messages.
    pretty_exceptions_enable=False,
)
for module in (demo, files, recall, amending, lifecycle, training, upkeep, moving, serving, hook, neo4j):
    app.add_typer(module.commands)


def main() -> None:
    # A pipe on Windows is otherwise in a code page that cannot hold Chinese.
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        # On Windows, Typer would otherwise expand ~, %TEMP% and * in every argument, a message too.
        app(prog_name="kgmem", windows_expand_args=False)
    except KgmemError as error:
        print(f"kgmem: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
