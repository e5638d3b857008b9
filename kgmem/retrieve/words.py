"""The words that keyword search compares, and the patterns of `extractors/queries.toml`."""

import re
from collections.abc import Mapping
from functools import cache

from kgmem.resources import lexicon
from kgmem.text import HAN, fold, memoised, stem, terms
from kgmem.time.chinese.script import simplified

_CHARACTER = re.compile(f"[{HAN}]")
_PAIR = re.compile(f"[{HAN}]{{2}}")
# Hebrew, Arabic, the scripts of India, Thai, Lao, Burmese, Khmer, kana and Hangul.
_UNSPACED = re.compile(
    "[\u05d0-\u05ea\u0620-\u065f\u066e-\u06d3\u0900-\u0963\u0971-\u0eff\u1000-\u109f\u1780-\u17d3"
    "\u3041-\u30fa\u30fc\uac00-\ud7a3]+"
)
# Where the parts of a compound meet: ledgerEntry, HTTPServer, ledger.entry, l'allergie.
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})\.(?=[A-Za-z]{2})|['’](?=\w{3})")


def keywords(text: str) -> list[str]:
    """The terms of the text, with irregular forms made one and the parts of compounds added.

    Where a script does not set words apart, short runs of characters stand for them.
    """
    if _JOINT.search(text):
        text = " ".join([text, *(_JOINT.sub(" ", word) for word in text.split() if _JOINT.search(word))])
    same = _same_words()
    if text.isascii():
        return [same.get(term, term) for term in terms(text)]
    text = simplified(fold(text))
    found = [same.get(term, term) for term in terms(_UNSPACED.sub(" ", text)) if not is_character(term)]
    return found + _CHARACTER.findall(text) + [gram for run in _UNSPACED.findall(text) for gram in _grams(run)]


@memoised
def keyword_set(text: str) -> frozenset[str]:
    return frozenset(keywords(text))


def _grams(run: str) -> list[str]:
    # A Korean word of one syllable is the start of a run: 집 in 집에서.
    first = [run[0]] if len(run) == 1 or "가" <= run[0] <= "힣" else []
    return first + [run[at : at + size] for size in (2, 3) for at in range(len(run) - size + 1)]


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
