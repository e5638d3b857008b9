"""Commands for Neo4j."""

import typer

commands = typer.Typer()
