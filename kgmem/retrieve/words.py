"""The words that keyword search compares, and the patterns of `extractors/queries.toml`."""

import re
from collections.abc import Mapping
from functools import cache

from kgmem.resources import lexicon
from kgmem.text import HAN, stem, terms

_CHARACTER = re.compile(f"[{HAN}]")
_PAIR = re.compile(f"[{HAN}]{{2}}")


def keywords(text: str) -> list[str]:
    """`kgmem.text.terms` with irregular forms made one, and each Chinese character on its own too."""
    same = _same_words()
    found = [same.get(term, term) for term in terms(text)]
    if text.isascii():
        return found
    return [term for term in found if not is_character(term)] + _CHARACTER.findall(text)


def is_character(keyword: str) -> bool:
    return len(keyword) == 1 and bool(_CHARACTER.match(keyword))


def asking_weight(keyword: str) -> float:
    """How much of a query's meaning a keyword can be expected to carry, before its rarity is known."""
    if keyword in _asking_words():
        return 0.2
    empty = lexicon("queries")["asking_characters"]
    if is_character(keyword):
        return 0.05 if keyword in empty else 0.4
    if _PAIR.fullmatch(keyword) and (keyword[0] in empty or keyword[1] in empty):
        return 0.3
    return 1.0


def pattern(row: Mapping[str, str], chinese: bool) -> re.Pattern[str]:
    """A row's pattern for folded text. Chinese text may hold English words too."""
    return _compiled(row["english"], row["chinese"] if chinese else None)


@cache
def _compiled(english: str, chinese: str | None) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b" + (f"|{chinese}" if chinese else ""), re.ASCII)


@cache
def _same_words() -> dict[str, str]:
    groups = (group.split() for group in lexicon("queries")["same_words"])
    return {stem(word): stem(group[0]) for group in groups for word in group}


@cache
def _asking_words() -> frozenset[str]:
    return frozenset(keywords(lexicon("queries")["asking_words"]))
