"""The word classes and cues in `extractors/english/`."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from kgmem.resources import lexicon

_FILES = ("function_words", "content_words", "names", "substance")
_ENDINGS = (("ies", "y"), ("ied", "y"), ("ves", "f"), ("es", ""), ("s", ""), ("ed", ""), ("ed", "e"))
_BEFORE_ES = ("s", "x", "z", "ch", "sh", "o")
_LONGEST_ENTRY = 4


@cache
def classes() -> dict[str, frozenset[str]]:
    """Each class with its entries. An entry of several words has spaces between them."""
    listed = {name: text.split() for file in _FILES for name, text in lexicon(f"english/{file}").items()}

    def entries(name: str) -> set[str]:
        nested = (entries(word[1:]) if word[0] == "@" else {word.replace("_", " ")} for word in listed[name])
        return set().union(*nested)

    return {name: frozenset(entries(name)) for name in listed}


def word_class(name: str) -> frozenset[str]:
    return classes()[name]


@cache
def expression(source: str) -> re.Pattern[str]:
    """A regular expression from the data files, in which `@name` is any member of that class."""

    def alternatives(match: re.Match[str]) -> str:
        entries = map(re.escape, sorted(word_class(match[1]), key=lambda entry: (-len(entry), entry)))
        endings = lexicon("english/cues")["suffixes"].get(match[1], "").replace("\n", "")
        return f"(?:{'|'.join(filter(None, (*entries, endings)))})"

    return re.compile(re.sub(r"@([a-z_]+)", alternatives, source.replace("\n", "")), re.IGNORECASE)


def cue(name: str) -> re.Pattern[str]:
    return expression(lexicon("english/cues")[name])


@cache
def base_of_irregular() -> dict[str, str]:
    """Maps "went" to "go" and "children" to "child"."""
    families = (entry.split() for entry in word_class("irregular"))
    return {form: family[0] for family in families for form in family[1:]}


@lru_cache(maxsize=50_000)
def forms(word: str) -> frozenset[str]:
    """The lower-case word and every base form that it could have. Taggers err too often to pick one."""
    found = {word, base_of_irregular().get(word, word)}
    for ending, base in (*_ENDINGS, ("ing", ""), ("ing", "e")):
        root = word.removesuffix(ending)
        # "Hives" is no plural of "HIV", nor "rates" of "rat".
        is_misread = root.endswith("s") if ending == "s" else ending == "es" and not root.endswith(_BEFORE_ES)
        if root != word and len(root + base) > 2 and not is_misread:
            found.add(root + base)
            if ending in ("ed", "ing") and root[-1] == root[-2]:
                found.add(root[:-1])
    return frozenset(found)


def entry_ending(words: Sequence[str], name: str) -> str | None:
    """The longest entry of the class that the words end with, or the last word if its suffix marks it."""
    entries = word_class(name)
    for start in range(max(0, len(words) - _LONGEST_ENTRY), len(words)):
        for last in sorted(forms(words[-1]) if words[-1].endswith(("s", "n")) else [words[-1]], reverse=True):
            if (entry := " ".join([*words[start:-1], last])) in entries:
                return entry
    suffixes = lexicon("english/cues")["suffixes"].get(name)
    return words[-1] if words and suffixes and expression(suffixes).fullmatch(words[-1]) else None
