"""Normalises text and finds its content terms, keywords and roles, with the word lists of all languages."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from kgmem.lang import Language, languages, tables
from kgmem.lang.keys import singular, stem, stop_words, terms
from kgmem.lang.segments import HAN, HAN_CHARACTER, fold_case, is_han_character, tokens
from kgmem.text import memoised

_HAN_PAIR = re.compile(f"[{HAN}]{{2}}")
# Hebrew, Arabic, the scripts of India, Thai, Lao, Burmese, Khmer, kana and Hangul.
_UNSPACED_LETTERS = (
    "\u05d0-\u05ea\u0620-\u065f\u066e-\u06d3\u0900-\u0963\u0971-\u0eff\u1000-\u109f\u1780-\u17d3"
    "\u3041-\u30fa\u30fc\uac00-\ud7a3"
)
_UNSPACED = re.compile(f"[{_UNSPACED_LETTERS}]+")
_SPACED_LETTER = rf"[^\W_{HAN}{_UNSPACED_LETTERS}]"
_INSIDE_WORD = re.compile(f"(?<={_SPACED_LETTER}){_SPACED_LETTER}")
# Where the parts of a compound meet: ledgerEntry, HTTPServer, ledger.entry, l'allergie.
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})\.(?=[A-Za-z]{2})|['’](?=\w{3})")
_LETTER, _LAST_LATIN = re.compile(r"[^\W\d_]"), "\u036f"
# Two fifths of English words are stop words. Other languages share the shortest ("a", "in"), which count half.
_ENGLISH_STOP_WORDS, _FEWEST_WORDS, _JUDGED_CHARACTERS = 0.12, 5, 1_000


def standardise(text: str) -> str:
    """The text with every language's variant characters in their usual form."""
    for language in () if text.isascii() else languages():
        text = language.standardise(text)
    return text


def normalise(text: str) -> str:
    """The form in which patterns and word lists are matched."""
    return standardise(fold_case(text))


def has_whole(words: str, text: str) -> bool:
    """Whether the words are in the text, and not only inside longer ones.

    In a script that does not set words apart, such as Chinese, a word may start or end at any character.
    """
    at = text.find(words)
    while at >= 0 and (_INSIDE_WORD.match(text, at) or _INSIDE_WORD.match(text, at + len(words))):
        at = text.find(words, at + 1)
    return at >= 0


def content(text: str) -> frozenset[str]:
    """The text's terms without stop words and light words, which leaves those that say what it is about."""
    spaced, unspaced = _light_words()
    return frozenset(terms(text if text.isascii() else unspaced.sub(" ", normalise(text)))) - spaced


def keywords(text: str) -> list[str]:
    """The text's terms for keyword search, with irregular forms merged and the parts of compounds added.

    Where a script does not set words apart, short runs of characters stand for them.
    """
    if _JOINT.search(text):
        text = " ".join([text, *(_JOINT.sub(" ", word) for word in text.split() if _JOINT.search(word))])
    same = _same_words()
    if text.isascii():
        return [same.get(term, term) for term in terms(text)]
    text = normalise(text)
    found = [same.get(term, term) for term in terms(_UNSPACED.sub(" ", text)) if not is_han_character(term)]
    return found + HAN_CHARACTER.findall(text) + [gram for run in _UNSPACED.findall(text) for gram in _grams(run)]


@memoised
def keyword_set(text: str) -> frozenset[str]:
    return frozenset(keywords(text))


def asking_weight(keyword: str) -> float:
    """A query keyword's weight before IDF: low for question words and for single Han characters."""
    asking = _asking_words()
    if is_han_character(keyword):
        return 0.05 if keyword in asking else 0.4
    if _HAN_PAIR.fullmatch(keyword) and not asking.isdisjoint(keyword):
        return 0.3
    return 0.2 if keyword in asking else 1.0


@cache
def unspaced_roles() -> dict[str, re.Pattern[str]]:
    """For each role, its words in the languages without spaces. `keywords` turns all others into the role's name."""
    found: dict[str, list[str]] = {}
    for role, words in (row for language in languages() if not language.spaced for row in _asked_roles(language)):
        found.setdefault(role, []).extend(words)
    return {role: longest_first(words) for role, words in found.items()}


def role_named(name: str) -> str | None:
    """The stored English role for its name in any language, as a context writes it. None if it is no role."""
    for language in languages():
        for role, written in (row for rows in language.relatives("name").values() for row in rows.items()):
            if name in (role, *written, *"/".join(written).split("/")) and name:
                return role
    return None


def names_unit(text: str, unit: str | None) -> bool:
    """Whether a question asks for an amount in this unit: "how far" does for "km"."""
    if unit is None:
        return False
    text, names = normalise(text), [name for language in languages() for name in language.units("asked").get(unit, ())]
    words = set(map(singular, tokens(text)))
    return any(singular(name) in words if name.isascii() else name in text for name in (unit.lower(), *names))


def is_english(text: str) -> bool | None:
    """Whether the text is English, by its script and its share of stop words. None if it is too short to tell."""
    text = text[:_JUDGED_CHARACTERS]
    letters = _LETTER.findall(text)
    if 2 * sum(letter > _LAST_LATIN for letter in letters) > len(letters):
        return False
    words = [word for word in fold_case(text).split() if word.strip(".,!?").replace("'", "").isalpha()]
    if len(words) < _FEWEST_WORDS:
        return None
    stops = sum(1 if len(word) > 2 else 0.5 for word in words if word in stop_words())
    return stops >= _ENGLISH_STOP_WORDS * len(words)


def longest_first(words: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(words, key=len, reverse=True))))


def _grams(run: str) -> list[str]:
    # A Korean word of one syllable is the start of a run: 집 in 집에서.
    first = [run[0]] if len(run) == 1 or "가" <= run[0] <= "힣" else []
    return first + [run[at : at + size] for size in (2, 3) for at in range(len(run) - size + 1)]


def _asked_roles(language: Language) -> list[tuple[str, list[str]]]:
    return [(role, words) for rows in language.relatives("asked").values() for role, words in rows.items() if words]


@cache
def _same_words() -> dict[str, str]:
    spaced = [language for language in languages() if language.spaced]
    groups = [group.split() for language in spaced for group in language.data("words").get("same", ())]
    groups += [[role, *words] for language in spaced for role, words in _asked_roles(language)]
    return {stem(word): stem(group[0]) for group in groups for word in group}


@cache
def _light_words() -> tuple[frozenset[str], re.Pattern[str]]:
    """The light words: stems for the languages with spaces, and a pattern for the others."""
    spaced, unspaced = list[str](), list[str]()
    for language in languages():
        (spaced if language.spaced else unspaced).extend(
            language.data("words").get("empty", {}).get("light", "").split()
        )
    return frozenset(map(stem, spaced)), longest_first(unspaced)


@cache
def _asking_words() -> frozenset[str]:
    return frozenset(keywords(" ".join(table.get("asking", "") for table in tables("words", "empty"))))


def is_clipping(short: str, full: str) -> bool:
    """Whether one word is another cut short: "prod" for "production"."""
    return len(short) >= 3 and short.isalpha() and short != full and full.startswith(short)


def in_common(words: Collection[str], others: Collection[str]) -> int:
    """How many of the words are among the others, whole or clipped."""
    return sum(any(a == b or is_clipping(a, b) or is_clipping(b, a) for b in others) for a in set(words))
