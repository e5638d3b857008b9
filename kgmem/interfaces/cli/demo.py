"""The demo command."""

from typing import Annotated

import typer
from typer import Option

from kgmem.interfaces.cli.options import opened

commands = typer.Typer()


@commands.command()
def demo(
    url: Annotated[str, Option(help='A store in which to keep the result, as the user "demo".')] = ":memory:",
) -> None:
    """See a move, a changed taste and an as-of question come out of made-up dialogue."""
    from kgmem.interfaces.demo import run

    with opened(url, create=True) as memory:
        run(memory)
