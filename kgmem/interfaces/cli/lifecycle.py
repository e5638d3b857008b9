"""Commands for consolidation, the profile and reminders."""

import typer

commands = typer.Typer()
