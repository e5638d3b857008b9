"""The options that many commands share."""

from enum import StrEnum
from typing import Annotated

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


def open_memory(url: str | None, extractor: Extractors = Extractors.SPACY) -> Memory:
    """The memory with the LLM that the environment names, if any."""
    llm = ChatModel.from_environment()
    extractors: list[Extractor] = [] if extractor == Extractors.LLM else [SpacyExtractor()]
    if extractor != Extractors.SPACY:
        if llm is None:
            raise InputError(f"--extractor {extractor} needs an endpoint. Set KGMEM_LLM_URL and KGMEM_LLM_MODEL.")
        from kgmem.extract.llm import LlmExtractor

        extractors.append(LlmExtractor(llm))
    return Memory(url, extractor=extractors, llm=llm)


def chosen_users(memory: Memory, user: str | None) -> list[str]:
    return memory.users() if user is None else [user]
