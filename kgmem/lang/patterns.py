"""The regular expressions of `cues.toml` and `queries.toml`. Each joins those of all languages under one name."""

import re
from functools import cache

from kgmem.lang import DEFAULT, languages, tables
from kgmem.lang.words import normalise


@cache
def cue(name: str, table: str = "cues") -> re.Pattern[str]:
    """A pattern of `cues.toml`, for normalised text."""
    return re.compile("|".join(rows[name] for rows in tables("cues", table) if name in rows), re.VERBOSE)


def has_cue(name: str, text: str) -> bool:
    return cue(name).search(normalise(text)) is not None


def cues_in(table: str, text: str) -> list[str]:
    """The names of the table's patterns that the text matches."""
    text = normalise(text)
    return [name for name in DEFAULT.data("cues")[table] if cue(name, table).search(text)]


@cache
def query_patterns(table: str) -> dict[str, re.Pattern[str]]:
    """A table of `queries.toml`, for normalised text."""
    found: dict[str, list[str]] = {}
    for language in languages():
        for name, source in language.data("queries").get(table, {}).items():
            found.setdefault(name, []).append(language.whole_words(source))
    return {name: re.compile("|".join(sources)) for name, sources in found.items()}
