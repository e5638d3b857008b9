"""The everyday topics that a text names, by which purchases are summed and habits are found."""

import re
from collections.abc import Iterable
from functools import cache

from kgmem.lang import languages
from kgmem.lang.keys import singular
from kgmem.lang.segments import tokens
from kgmem.lang.words import content, longest_first, normalise
from kgmem.resources import lexicon

_LONGEST_PHRASE = 4


def topics_in(text: str) -> frozenset[str]:
    """The topics that the text's own words name, without the wider ones."""
    phrases, unspaced = _topic_words()
    text = normalise(text)
    found = set() if text.isascii() else {phrases[word,] for word in unspaced.findall(text)}
    words, at = tuple(map(singular, tokens(text))), 0
    while at < len(words):
        size = next((n for n in range(_LONGEST_PHRASE, 0, -1) if words[at : at + n] in phrases), 0)
        if size:
            found.add(phrases[words[at : at + size]])
        at += size or 1
    return frozenset(found - {"none"})


def is_wide(topic: str) -> bool:
    return topic in lexicon("topics")


def widened(topics: Iterable[str]) -> frozenset[str]:
    """The topics with those that include them."""
    topics = frozenset(topics)
    return topics | {wide for wide, narrow in lexicon("topics").items() if not topics.isdisjoint(narrow)}


def name_terms(topics: Iterable[str]) -> frozenset[str]:
    """The terms of the topics' names in all languages."""
    return content(" ".join(language.wording.topic(topic) for topic in topics for language in languages()))


@cache
def _topic_words() -> tuple[dict[tuple[str, ...], str], re.Pattern[str]]:
    """The topic of each phrase, and a pattern for the phrases of languages without spaces."""
    phrases, unspaced = {}, list[str]()
    for language in languages():
        for topic, row in language.data("topics").items():
            for phrase in row["words"].split(","):
                words = tuple(map(singular, phrase.split()))
                phrases[words] = topic
                unspaced += () if language.spaced else words
    return phrases, longest_first(unspaced)
