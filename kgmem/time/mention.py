"""A time expression found in text."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from kgmem.model import Precision

Tense = Literal["past", "future"]
Relation = Literal["at", "since", "until", "during", "for"]


@dataclass(frozen=True, slots=True, kw_only=True)
class TimeMention:
    """The period `[start, end)` that some characters of a text speak of."""

    span: tuple[int, int]
    """With its preposition: all of "since 2019"."""
    start: datetime
    end: datetime
    """Equal to `start` for a time of day."""
    precision: Precision
    relation: Relation = "at"
    """`until` covers deadlines ("by Friday"), `during` explicit ranges, and `for` lengths ("for two years"),
    which run back from now, or forward if the tense is future."""
    recurrence: str | None = None
    """An RFC 5545 rule; `start` is then the next occurrence."""


def without_times(text: str, mentions: Iterable[TimeMention]) -> str:
    """The text with the mentions blanked out."""
    for start, end in (mention.span for mention in mentions):
        text = text[:start] + " " * (end - start) + text[end:]
    return text
