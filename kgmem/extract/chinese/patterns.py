"""Compiles the patterns of `extractors/chinese/`, in which `{name}` stands for a class of words."""

import re
from functools import cache
from itertools import chain

from kgmem.lang.chinese import LANGUAGE as CHINESE
from kgmem.lang.chinese.script import NUMERAL
from kgmem.resources import lexicon

_FILES = ("grammar", "clauses", "vocabulary", "people", "rules", "answers", "endings")
_REFERENCE = re.compile(r"\{([a-z_]+)\}")


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(_expanded(source))


@cache
def any_of(words: str) -> str:
    """A pattern for a list of alternatives, which tries 男朋友 before 男."""
    return f"(?:{'|'.join(sorted(_alternatives(words), key=_literal_length, reverse=True))})"


def _alternatives(words: str) -> list[str]:
    # A space inside brackets belongs to its pattern.
    return re.findall(r"(?:\[[^\]]*\]|\S)+", words)


def _literal_length(alternative: str) -> int:
    return len(re.split(r"\W", alternative, maxsplit=1)[0])


def _expanded(source: str) -> str:
    return _REFERENCE.sub(lambda reference: _word_class(reference[1]), source)


@cache
def _word_class(name: str) -> str:
    return _expanded(any_of(_classes()[name]))


@cache
def _classes() -> dict[str, str]:
    classes = {"numeral": NUMERAL}
    for file in _FILES:
        classes |= lexicon(f"chinese/{file}")["classes"]
    roles = {name: " ".join(chain(*rows.values())) for name, rows in CHINESE.relatives("words").items()}
    animals = roles.pop("has_pet")
    return classes | {"animal": animals, "kin": " ".join(roles.values()), "role": "{kin} {animal}"}
