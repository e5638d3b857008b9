"""Reads cues and topics in English and Chinese text by word lists, and words what is written in return."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from kgmem.catalogue import chinese_name
from kgmem.resources import lexicon
from kgmem.text import HAN, fold, sentence_spans, singular, stem, terms, tokens
from kgmem.time.chinese.script import simplified
from kgmem.time.mention import TimeMention

_LONGEST_PHRASE = 4
_HAN = re.compile(f"[{HAN}]")


def normal(text: str) -> str:
    """The form in which cues are matched."""
    return fold(text) if text.isascii() else simplified(fold(text))


@cache
def pattern(table: str, name: str) -> re.Pattern[str]:
    return re.compile(lexicon("lifecycle")[table][name])


def has_cue(name: str, text: str) -> bool:
    return pattern("cues", name).search(normal(text)) is not None


def content(text: str) -> frozenset[str]:
    """The terms that say what a text is about."""
    english, chinese = _light_words()
    return frozenset(terms(text if text.isascii() else chinese.sub(" ", normal(text)))) - english


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def clipped(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1].rstrip()}…"


def without_times(text: str, mentions: Iterable[TimeMention]) -> str:
    for start, end in (mention.span for mention in mentions):
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def topics_in(text: str) -> frozenset[str]:
    """The topics that the text's own words name, without the wider ones."""
    phrases, chinese = _topic_words()
    text = normal(text)
    found = set() if text.isascii() else {phrases[word,] for word in chinese.findall(text)}
    words, at = tuple(map(singular, tokens(text))), 0
    while at < len(words):
        size = next((n for n in range(_LONGEST_PHRASE, 0, -1) if words[at : at + n] in phrases), 0)
        if size:
            found.add(phrases[words[at : at + size]])
        at += size or 1
    return frozenset(found - {"none"})


def topic(name: str) -> dict[str, Any]:
    """A row of `extractors/lifecycle_topics.toml`."""
    row: dict[str, Any] = lexicon("lifecycle_topics")[name]
    return row


def widened(topics: Iterable[str]) -> frozenset[str]:
    """The topics with those that include them."""
    return frozenset(wide for name in topics for wide in (name, topic(name).get("parent", name)))


class Wording:
    """The phrases of `extractors/lifecycle_wording.toml` in one language."""

    def __init__(self, chinese: bool) -> None:
        self.chinese = chinese

    def __call__(self, phrase: str, /, **values: object) -> str:
        return str(lexicon("lifecycle_wording")[phrase][self.chinese]).format(**values)

    def listed(self, parts: Iterable[str], separator: str = "comma") -> str:
        return self(separator).join(part for part in parts if part)

    def person(self, name: str) -> str:
        return chinese_name(name) if self.chinese else name

    def weekday(self, number: int) -> str:
        return self("weekdays").split()[number]

    def topic(self, name: str) -> str:
        return str(topic(name)["chinese"]) if self.chinese else name

    def span(self, first: str, last: str) -> str:
        return first if first == last else self("range", first=first, last=last)


@cache
def _light_words() -> tuple[frozenset[str], re.Pattern[str]]:
    light = lexicon("lifecycle")["light"]
    return frozenset(map(stem, light["english"].split())), _longest_first(light["chinese"].split())


@cache
def _topic_words() -> tuple[dict[tuple[str, ...], str], re.Pattern[str]]:
    phrases = {
        tuple(map(singular, phrase.split())): name
        for name, row in lexicon("lifecycle_topics").items()
        for phrase in row["words"].split(",")
    }
    return phrases, _longest_first(words[0] for words in phrases if _HAN.match(words[0]))


def _longest_first(words: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(words, key=len, reverse=True))))
