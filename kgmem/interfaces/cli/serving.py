"""Commands that serve a memory."""

import typer

commands = typer.Typer()
