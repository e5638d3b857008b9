"""Commands for feedback and training."""

import typer

commands = typer.Typer()
