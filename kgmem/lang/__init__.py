"""Languages and text tools. Each folder here is one language; `base.Language` says what it may define."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from kgmem import forks
from kgmem.lang.base import Language
from kgmem.lang.english import LANGUAGE as DEFAULT
from kgmem.time.mention import Tense, TimeMention

__all__ = ["DEFAULT", "Language", "find_times", "language_of", "languages", "tables"]


@cache
def languages() -> tuple[Language, ...]:
    """The default first, then the others by name."""
    found = (import_module(f"{__name__}.{folder.name}").LANGUAGE for folder in iter_modules(__path__) if folder.ispkg)
    with forks.postponed():
        return (DEFAULT, *(language for language in found if language is not DEFAULT))


def language_of(*texts: str) -> Language:
    """The language of the first text that any language recognises as its own, or else the default."""
    return next((language for text in texts for language in languages() if language.recognises(text)), DEFAULT)


def tables(file: str, name: str) -> Iterator[dict[str, Any]]:
    """One table of a data file, from every language that has it, since people mix languages."""
    return (language.data(file)[name] for language in languages() if name in language.data(file))


def find_times(
    text: str, now: datetime, *, week_start: int = 0, tense: Tense = "past", bare_holidays: bool = False
) -> list[TimeMention]:
    """`Language.find_times` in the text's own language."""
    return language_of(text).find_times(text, now, week_start, tense, bare_holidays)
