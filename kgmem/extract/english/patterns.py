"""The pattern language of `extractors/english/rules/`; the README there describes it."""

import re
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from kgmem.extract.english.vocabulary import word_class
from kgmem.extract.english.words import POSSESSIVES, Words, opens_clause

T = TypeVar("T")
Filler = Callable[[str, Words, int], Iterator[tuple[T, int]]]
"""Given a slot's type, words and a position, gives each way to fill the slot and where that ends."""

_TOKEN = re.compile(r"<[a-z_:]+>|\.\.\.|[()|?]|[^\s()|?]+")
_LONGEST_GAP = 8


@dataclass(frozen=True, slots=True)
class _Literal:
    """One of some words, or of some runs of words."""

    words: frozenset[str]
    runs: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True, slots=True)
class _Slot:
    role: str
    type: str


@dataclass(frozen=True, slots=True)
class _Choice:
    options: tuple[tuple["_Element", ...], ...]


_Element = _Literal | _Slot | _Choice | str


class Pattern(Generic[T]):
    def __init__(self, source: str) -> None:
        self.source = source
        tokens = _TOKEN.findall(source)[::-1]
        self._elements = _sequence(tokens)
        if tokens:
            raise ValueError(f"The pattern {source!r} has a stray {tokens[-1]!r}.")
        self.needs = [words for element in self._elements if (words := _needed(element))]
        """Sets of words, one of each of which a match must hold."""
        self.opening = _needed(self._elements[0]) if _is_literal(self._elements[0]) else None
        """The words that a match can start with, unless it starts with a slot."""
        self.slot_types = re.findall(r"<(?:(?!before:)\w+:)?([\w:]+)>", source)
        self.is_anchored = self._elements[0] == "^"
        self.opens_with_owner = self._elements[0] == _Slot("subject", "owner")
        self.needs_person = any(isinstance(e, _Slot) and e.type in ("owner", "person") for e in self._elements)

    def could_match(self, forms: Set[str]) -> bool:
        return not any(map(forms.isdisjoint, self.needs))

    def match(self, words: Words, start: int, fill: Filler[T]) -> Mapping[str, T] | None:
        """The slots' values by role, if the pattern matches from `start` on."""
        return next(_match(self._elements, words, start, fill, {}), None)

    def search(self, words: Words, starts: range, fill: Filler[T]) -> Mapping[str, T] | None:
        """The same for the first of `starts` that it matches from."""
        for start in starts:
            word = words[start]
            if self.opening and self.opening.isdisjoint(word.forms):
                continue
            if self.is_anchored and not opens_clause(words, start):
                continue
            if self.opens_with_owner and not (word.capitalised or word.lower in POSSESSIVES):
                continue
            if (values := self.match(words, start, fill)) is not None:
                return values
        return None


def _sequence(tokens: list[str]) -> tuple[_Element, ...]:
    elements: list[_Element] = []
    while tokens and tokens[-1] not in ("|", ")"):
        token = tokens.pop()
        if token == "?":
            elements[-1] = _Choice(((elements[-1],), ()))
        elif token == "(":
            options = [_sequence(tokens)]
            while tokens.pop() == "|":
                options.append(_sequence(tokens))
            elements.append(_Choice(tuple(options)))
        elif token.startswith("<"):
            role, _, slot_type = token[1:-1].rpartition(":")
            is_modifier = role == "before"
            elements.append(_Slot("object", token[1:-1]) if is_modifier else _Slot(role or "object", slot_type))
        else:
            elements.append(token if token in ("...", "^", "$") else _literal(token))
    return tuple(elements)


@cache
def _literal(token: str) -> _Literal:
    entries = word_class(token[1:]) if token.startswith("@") else frozenset([token.lower()])
    runs = sorted((tuple(entry.split()) for entry in entries if " " in entry), key=lambda run: (-len(run), run))
    return _Literal(frozenset(entry for entry in entries if " " not in entry), tuple(runs))


def _is_literal(element: _Element) -> bool:
    if isinstance(element, _Choice):
        return all(option and isinstance(option[0], _Literal) for option in element.options)
    return isinstance(element, _Literal)


def _needed(element: _Element) -> frozenset[str]:
    if isinstance(element, _Literal):
        return element.words | {run[0] for run in element.runs}
    if isinstance(element, _Choice):
        each = [next(filter(None, map(_needed, option)), None) for option in element.options]
        return frozenset() if None in each else frozenset().union(*filter(None, each))
    return frozenset()


def _match(
    elements: tuple[_Element, ...], words: Words, position: int, fill: Filler[T], values: dict[str, T]
) -> Iterator[dict[str, T]]:
    if not elements:
        yield values
        return
    element, rest = elements[0], elements[1:]
    if isinstance(element, _Choice):
        for option in element.options:
            yield from _match(option + rest, words, position, fill, values)
    elif isinstance(element, _Slot):
        for value, end in fill(element.type, words, position):
            yield from _match(rest, words, end, fill, values | {element.role: value})
    else:
        for end in _ends(element, words, position):
            yield from _match(rest, words, end, fill, values)


def _ends(element: _Literal | str, words: Words, position: int) -> Iterator[int]:
    ahead = words[position : position + _LONGEST_GAP]
    if isinstance(element, _Literal):
        for run in element.runs if ahead else ():
            if len(run) <= len(ahead) and all(part in word.forms for part, word in zip(run, ahead, strict=False)):
                yield position + len(run)
        if ahead and not ahead[0].forms.isdisjoint(element.words):
            yield position + 1
    elif element == "...":
        yield position
        for skipped, word in enumerate(ahead, 1):
            if word.among("clause_link") or word.among("negation") or word.lower in (";", "?", "!", "me"):
                return
            yield position + skipped
    elif element == "^":
        if opens_clause(words, position):
            yield position
    elif not ahead or ahead[0].is_punctuation or ahead[0].among("after_clause") or _is_subject(ahead):
        yield position


def _is_subject(words: Words) -> bool:
    """Whether they open with the pronoun of a new clause, and not with an object: "I run my own shop"."""
    return words[0].among("pronoun") and any(word.is_finite for word in words[1:4])
