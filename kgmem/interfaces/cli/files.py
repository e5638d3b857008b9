"""Commands that take dialogue in from text and files."""

import typer

commands = typer.Typer()
