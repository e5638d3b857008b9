"""Commands that erase, repair and move memories."""

import typer

commands = typer.Typer()
