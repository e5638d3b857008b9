"""Judges whether a phrase that a rule only repeats would still say something once out of its conversation.

Talk has too many empty phrases to list, so a logistic model weighs each word and a few signs. Its weights are in
`extractors/english/substance_weights.toml`, which `python -m benchmarks.training.substance` rebuilds.
"""

import math
from dataclasses import dataclass
from functools import cache

from kgmem.extract.english.phrases import Phrase, noun_phrase
from kgmem.extract.english.vocabulary import cue, entry_ending
from kgmem.extract.english.words import Word, Words, base_form, lower_at, written
from kgmem.resources import lexicon

VERB_SHARE = 0.5
"""A verb counts for less than its object."""
CLEAR, LIKELY, EVEN, POSSIBLE = 2.0, 1.0, 0.0, -1.0
"""The log odds that a phrase needs, where its construction gives less or more reason to keep it."""


@dataclass(frozen=True, slots=True)
class Evidence:
    verb: str | None
    words: list[str]
    """The other content words, names aside."""
    signs: dict[str, float]

    @property
    def word_share(self) -> float:
        return 1 / math.sqrt(len(self.words) or 1)


def substance(phrase: Words, *, is_action: bool = True) -> float:
    """The log odds that the phrase is worth keeping. An action starts with its verb."""
    found = evidence(phrase, is_action=is_action)
    signs: dict[str, float] = lexicon("english/substance_weights")["signs"]
    odds = sum(signs.get(name, 0.0) * value for name, value in found.signs.items())
    odds += VERB_SHARE * _weights("verbs").get(found.verb or "", 0.0)
    return odds + found.word_share * sum(_weights("words").get(word, signs["rare"]) for word in found.words)


def evidence(phrase: Words, *, is_action: bool) -> Evidence:
    verb, rest = (phrase[0], phrase[1:]) if is_action else (None, phrase)
    common = [word for word in rest if not _is_name(word) and word.text[0].isalpha()]
    target = _object(rest)
    has_broad_object = target is not None and is_broad(target.core)
    signs = {
        "action" if is_action else "thing": True,
        "name": any(map(_is_name, rest)),
        "number": any(word.tag == "CD" for word in rest),
        "known_thing": _names_known_thing(rest) and not has_broad_object,
        "broad_object": has_broad_object,
        "no_object": not any(word.tag.startswith(("NN", "VBG")) for word in rest),
        "plain_verb": verb is not None and verb.kind_of("undertaking" if rest else "whole_undertaking"),
        "unspecified": cue("unspecified").search(written(phrase)) is not None,
        **{f"with_{word.lower}": True for word in common if word.among("function")},
    }
    return Evidence(
        base_form(verb) if verb else None,
        [word.lower for word in common if not word.among("function")],
        {name: 1.0 for name, is_shown in signs.items() if is_shown} | {"length": math.log(len(phrase))},
    )


def is_broad(noun: Words) -> bool:
    """Whether a noun with its modifiers could be almost anything: "a great film", "new skills"."""
    *modifiers, head = noun
    if any(word.capitalised for word in noun) or any(map(_narrows, modifiers)):
        return False
    return head.kind_of("broad") or entry_ending([head.lower], "broad") is not None


@cache
def _weights(table: str) -> dict[str, float]:
    rows = lexicon("english/substance_weights")[table]
    return {word: float(weight) for weight, words in rows.items() for word in words.split()}


def _is_name(word: Word) -> bool:
    return word.capitalised or word.among("gazetteer") or word.among("first_name")


def _narrows(modifier: Word) -> bool:
    return not (modifier.among("judging") or modifier.among("passing_modifier") or modifier.among("function"))


def _object(words: Words) -> Phrase | None:
    """The first noun phrase, unless what follows narrows it down: "a book on bees"."""
    for start in range(len(words)):
        if found := noun_phrase(words, start):
            phrase, end = found
            link = lower_at(words, end)
            is_narrowed = link == "called" or (link in ("about", "on") and phrase.head.kind_of("medium"))
            return None if is_narrowed else phrase
    return None


def _names_known_thing(words: Words) -> bool:
    said = [word.lower for word in words]
    return any(entry_ending(said[:end], name) for end in range(1, len(said) + 1) for name in ("tangible", "job"))
