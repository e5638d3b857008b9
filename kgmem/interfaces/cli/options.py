"""The options that many commands share."""

from typing import Annotated

from typer import Option

Url = Annotated[
    str | None,
    Option(
        "--url", envvar="KGMEM_URL", help="A file, or a neo4j:// URL. By default a file in your data folder."
    ),
]
User = Annotated[str, Option("--user", "-u", envvar="KGMEM_USER", help="Whose memory.")]
OneUserOrAll = Annotated[str | None, Option("--user", "-u", help="Whose memory. By default everyone's.")]
AsOf = Annotated[str | None, Option("--as-of", help="An ISO date or time. By default now.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]
