"""The options that many commands share, and the memory that they name."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from kgmem.errors import InputError
from kgmem.extract.protocol import Extractor
from kgmem.extract.rules import SpacyExtractor
from kgmem.llm import ChatModel
from kgmem.memory import Memory

Url = Annotated[
    str | None,
    Option("--url", envvar="KGMEM_URL", help="A file, or a neo4j:// URL. By default a file in your data folder."),
]
User = Annotated[str, Option("--user", "-u", envvar="KGMEM_USER", help="Whose memory.")]
OneUserOrAll = Annotated[str | None, Option("--user", "-u", help="Whose memory. By default everyone's.")]
AsOf = Annotated[str | None, Option("--as-of", help="An ISO date or time. By default now.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]


class Extractors(StrEnum):
    SPACY = "spacy"
    LLM = "llm"
    BOTH = "both"


ExtractorChoice = Annotated[
    Extractors,
    Option("--extractor", envvar="KGMEM_EXTRACTOR", help="llm and both need KGMEM_LLM_URL and KGMEM_LLM_MODEL."),
]


memory_options: dict[str, Any] = {}
"""The arguments of `Memory` that were given before the command's name."""


def read_memory_options(
    host_tag: Annotated[
        list[str] | None,
        Option(envvar="KGMEM_HOST_TAGS", help="A tag whose text is the host's, and not said. May be repeated."),
    ] = None,
    mask_secrets: Annotated[
        bool, Option(envvar="KGMEM_MASK_SECRETS", help="Keep keys and passwords out of facts and contexts.")
    ] = True,
    scorer: Annotated[str, Option(help="gnn, or rules for the transparent baseline.")] = "gnn",
    reranker: Annotated[str | None, Option(help="A cross-encoder, for a slower last pass over hits.")] = None,
) -> None:
    memory_options.update(host_tags=host_tag or [], mask_secrets=mask_secrets, scorer=scorer, reranker=reranker)


def expanded(path: str | Path) -> Path:
    """Expands ~, as Windows shells do not. Unlike Path's method, it leaves a name such as "~draft.csv" alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def existing(url: str | None) -> str | None:
    """The URL, unless it names a missing file. Opening that would make a mistyped path pass for an empty store."""
    # Unlike Path's, this test is simply false where a folder may not be read.
    if url and url != ":memory:" and "://" not in url and not os.path.exists(expanded(url)):  # noqa: PTH110
        raise InputError(f"There is no store at {url}. Check the path; `kgmem add` would make a new store there.")
    return url


def opened(url: str | None, *, create: bool = False) -> Memory:
    """The memory, for a command that needs neither an LLM nor a choice of extractor."""
    return Memory(url if create else existing(url), **memory_options)


def open_memory(url: str | None, extractor: Extractors = Extractors.SPACY, **options: Any) -> Memory:
    """The memory with the LLM that the environment names, if any."""
    llm = ChatModel.from_environment()
    extractors: list[Extractor] = [] if extractor == Extractors.LLM else [SpacyExtractor()]
    if extractor != Extractors.SPACY:
        if llm is None:
            raise InputError(f"--extractor {extractor} needs an endpoint. Set KGMEM_LLM_URL and KGMEM_LLM_MODEL.")
        from kgmem.extract.llm import LlmExtractor

        extractors.append(LlmExtractor(llm))
    return Memory(url, extractor=extractors, llm=llm, **memory_options | options)


def chosen_users(memory: Memory, user: str | None) -> list[str]:
    return memory.users() if user is None else [user]
