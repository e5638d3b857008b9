"""Small operations on English and Chinese text that every layer must do alike."""

import hashlib
import re
import threading
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

import Stemmer

from kgmem.resources import lexicon

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_HAN_CHARACTER = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile(r"[A-Za-z]+")
_LETTER, _LAST_LATIN = re.compile(r"[^\W\d_]"), "\u036f"
# Two fifths of English words are stop words. Other languages share the shortest ("a", "in"), which count half.
_ENGLISH_STOP_WORDS, _FEWEST_WORDS, _JUDGED_CHARACTERS = 0.12, 5, 1_000
# "+" and "#" stay on a word, so that C, C++ and C# are three things.
_TOKEN = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+(?:['.][^\W_{HAN}]+)*[+#]*")
_SENTENCE = re.compile(r"\S.*?(?:[.!?]+[\"')\]]*(?=\s)|[。！？]+[”」）]*|$)", re.MULTILINE)
_ABBREVIATION = re.compile(r"\b(?:mr|mrs|ms|dr|prof|st|vs|e\.g|i\.e|(?-i:[A-HJ-Z]))\.$", re.IGNORECASE)
# Punctuation that changes a value: $5 and €5, -5 and 5, blood groups O- and O.
_SIGN = re.compile(r"[$€£¥₹%]|(?<!\S)-(?=\d)|(?<=\w)-$")
_stemmers = threading.local()
_cache_clearers: list[Callable[[], None]] = []

T = TypeVar("T")


def memoised(function: Callable[[str], T]) -> Callable[[str], T]:
    """Caches a function of users' text, in a cache that an erasure empties."""
    cached = lru_cache(maxsize=50_000)(function)
    _cache_clearers.append(cached.cache_clear)
    return cached


def clear_caches() -> None:
    for clear in _cache_clearers:
        clear()


def digest(*parts: object, size: int = 10) -> str:
    """A stable hexadecimal key for the parts' text."""
    joined = "".join(f"{len(text)}:{text}" for text in map(str, parts))
    return hashlib.blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=size).hexdigest()


def storable(text: str) -> str:
    """The text with what no store can hold (NUL, lone surrogates) replaced by U+FFFD."""
    if text.isascii() and "\0" not in text:
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")


def is_chinese(text: str) -> bool:
    """Whether Chinese is the text's main language. A character weighs as much as an English word."""
    characters = len(_HAN_CHARACTER.findall(text))
    return characters > 0 and characters >= len(_LATIN_WORD.findall(text))


def is_english(text: str) -> bool | None:
    """Whether the text is English, by its script and its share of stop words. None if it is too short to tell."""
    letters = _LETTER.findall(text[:_JUDGED_CHARACTERS])
    if 2 * sum(letter > _LAST_LATIN for letter in letters) > len(letters):
        return False
    words = [word for word in fold(text[:_JUDGED_CHARACTERS]).split() if word.strip(".,!?").replace("'", "").isalpha()]
    if len(words) < _FEWEST_WORDS:
        return None
    return sum(1 if len(word) > 2 else 0.5 for word in words if word in _stop_words()) >= _ENGLISH_STOP_WORDS * len(
        words
    )


def fold(text: str) -> str:
    """The text without differences of case, width or apostrophe."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def tokens(text: str) -> list[str]:
    """Folded words. A run of Chinese characters is one token."""
    return _TOKEN.findall(fold(text))


@memoised
def entity_key(mention: str) -> str:
    """Equal for two spellings of one name. Only case, punctuation, an article or a legal suffix may differ."""
    words = tokens(mention)
    known = lexicon("words")
    if len(words) > 1 and words[0] in known["determiners"]:
        words = words[1:]
    if len(words) > 1 and words[-1] in known["legal_suffixes"]:
        words = words[:-1]
    return " ".join(words + _SIGN.findall(fold(mention))) or fold(mention).strip()


@memoised
def singular(word: str) -> str:
    """A key that an English noun shares with its plural. It is not always a word."""
    if len(word) < 4 or not word.isalpha() or word in lexicon("words")["not_plurals"]:
        return word
    return re.sub(r"(?:ies|ie|y)$", "i", re.sub(r"(?:(?<=[sxzho])es?|(?<![sui])s)$", "", re.sub("ies$", "y", word)))


@memoised
def stem(word: str) -> str:
    # A Snowball stemmer must not be shared between threads.
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", maxCacheSize=0)
    return str(_stemmers.english.stemWord(word))


def terms(text: str) -> list[str]:
    """The text's content: stems of English words but stop words, and overlapping pairs of Chinese characters."""
    stop_words = _stop_words()
    found: list[str] = []
    for token in tokens(text):
        if _HAN_CHARACTER.match(token):
            found += [token[i : i + 2] for i in range(max(1, len(token) - 1))]
        elif token not in stop_words:
            found.append(stem(token))
    return found


@lru_cache(maxsize=1)
def _stop_words() -> frozenset[str]:
    return frozenset(lexicon("words")["stop_words"].split())


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends, by punctuation and line breaks."""
    spans: list[tuple[int, int]] = []
    continues = False
    for match in _SENTENCE.finditer(text):
        start = spans.pop()[0] if continues else match.start()
        spans.append((start, match.end()))
        continues = bool(_ABBREVIATION.search(match.group()[-8:]))
    return spans
