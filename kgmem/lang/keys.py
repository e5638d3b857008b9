"""The keys and terms by which claims are given slots and matched.

Stored facts depend on them, so they use the default language's lists alone, and a change needs a migration.
"""

import re
import threading
from functools import cache

import Stemmer

from kgmem.lang import DEFAULT
from kgmem.lang.segments import HAN_CHARACTER, fold_case, tokens
from kgmem.text import memoised

# Punctuation that changes a value: $5 and €5, -5 and 5, blood groups O- and O.
_SIGN = re.compile(r"[$€£¥₹%]|(?<!\S)-(?=\d)|(?<=\w)-$")
_stemmers = threading.local()


@memoised
def entity_key(mention: str) -> str:
    """Equal for two spellings of one name. Only case, punctuation, an article or a legal suffix may differ."""
    words, known = tokens(mention), DEFAULT.data("words")["keys"]
    if len(words) > 1 and words[0] in known["determiners"]:
        words = words[1:]
    if len(words) > 1 and words[-1] in known["legal_suffixes"]:
        words = words[:-1]
    return " ".join(words + _SIGN.findall(fold_case(mention))) or fold_case(mention).strip()


@memoised
def singular(word: str) -> str:
    """A key that an English noun shares with its plural. It is not always a word."""
    if len(word) < 4 or not word.isalpha() or word in DEFAULT.data("words")["keys"]["not_plurals"]:
        return word
    return re.sub(r"(?:ies|ie|y)$", "i", re.sub(r"(?:(?<=[sxzho])es?|(?<![sui])s)$", "", re.sub("ies$", "y", word)))


@memoised
def stem(word: str) -> str:
    # A Snowball stemmer must not be shared between threads.
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", maxCacheSize=0)
    return str(_stemmers.english.stemWord(word))


def terms(text: str) -> list[str]:
    """The stems of the text's words but stop words, and overlapping pairs of its Han characters."""
    skipped, found = stop_words(), list[str]()
    for token in tokens(text):
        if HAN_CHARACTER.match(token):
            found += [token[i : i + 2] for i in range(max(1, len(token) - 1))]
        elif token not in skipped:
            found.append(stem(token))
    return found


@cache
def stop_words() -> frozenset[str]:
    return frozenset(DEFAULT.data("words")["empty"]["stop"].split())
