"""Finds the sentences that repeat a fact's words, which are cut when the fact is erased or forbidden."""

from collections.abc import Callable, Iterable

from kgmem.lang import language_of
from kgmem.lang.keys import terms
from kgmem.lang.segments import Span, sentence_spans, tokens
from kgmem.lang.words import standardise
from kgmem.model import Claim, Episode

Quotes = Callable[[str], bool]
"""A test of whether a text contains the words to be removed."""

_REPLY_TURNS = (1, 2, 3)


class Restatements:
    """Matches the restatements of one value, given the claims that state it and their messages."""

    def __init__(self, value: str, claims: Iterable[Claim], sources: Iterable[Episode]) -> None:
        names = {claim.referent for claim in claims if claim.referent and claim.referent in value}
        self._whole = [mentions(words) for words in (value, *names)]
        self._parts = [*self._whole, *map(mentions, _key_words(value))]
        self._places = {(source.session_id, source.position) for source in sources}

    def quotes(self, text: str) -> bool:
        return any(test(text) for test in self._whole)

    def precedes(self, episode: Episode) -> bool:
        """Whether the value was said earlier in the episode's session."""
        return any(session == episode.session_id and position < episode.position for session, position in self._places)

    def within(self, episode: Episode) -> list[Span]:
        """The spans of the sentences that restate the value.

        In the next few turns a part is enough: "diabetes" for "type 2 diabetes".
        """
        is_reply = any((episode.session_id, episode.position - back) in self._places for back in _REPLY_TURNS)
        tests = self._parts if is_reply else self._whole
        return quoting(episode.text, lambda text: any(test(text) for test in tests))


def quoting(text: str, quotes: Quotes) -> list[Span]:
    """The spans of the sentences that `quotes` matches; all of them if a match runs across sentences."""
    if not quotes(text):
        return []
    sentences = sentence_spans(text)
    found = [(start, end) for start, end in sentences if quotes(text[start:end])]
    rest = " ".join(text[start:end] for start, end in sorted(set(sentences).difference(found)))
    return sentences if not found or quotes(rest) else found


def _key_words(value: str) -> list[str]:
    """The phrase's head, which is usually its last word but for a dose or a size, and any names in it."""
    words = [word for word in value.split() if terms(word) and not (language_of(word).spaced and word[0].isdigit())]
    heads = [word if language_of(word).spaced else word[-2:] for word in words[-1:]]
    return heads + [word for word in words if word.istitle()]


def mentions(value: str) -> Quotes:
    """A test for the value's words in any form or order. "Tea" is not in "steak"."""
    value = standardise(value)
    content, words = set(terms(value)), set(tokens(value))
    if len(value) == 1 and not value.isascii():
        return lambda text: value in standardise(text)
    if content:
        return lambda text: content <= set(terms(standardise(text)))
    return lambda text: bool(words) and words <= set(tokens(text))
