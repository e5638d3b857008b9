"""What a language may define, with the plain default of each part."""

from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from kgmem.lang.wording import Wording
from kgmem.resources import language_data
from kgmem.time.mention import Tense, TimeMention


class Lengths(NamedTuple):
    """In characters."""

    chunk: int = 560
    """The most text for one vector: about 128 tokens, the shortest window among the default embedders."""
    short_message: int = 80
    """A context quotes a message up to this length whole, and a longer one by passage."""
    shortest_passage: int = 32
    longest_passage: int = 130


class Language:
    """Subclass it in `kgmem/lang/<name>/__init__.py`, and set `LANGUAGE` there to an instance.

    Only `name` and `recognises` are needed. The folder's TOML files are optional too: `words`, `queries`, `cues`,
    `topics` and `wording`. The English ones explain their tables.
    """

    name: str
    """The name of its folder."""
    spaced = True
    """Whether spaces set its words apart."""
    wording_class = Wording
    """Subclass it where `wording.toml` is not enough."""
    drops_subject = False
    """Whether a question about oneself may have no word for "I"."""
    lengths = Lengths()

    def recognises(self, text: str) -> bool:
        """Whether this is the text's main language. It must be true of at most one language for any text."""
        return False

    def standardise(self, text: str) -> str:
        """The text with its variant characters in their usual form. Every character keeps its place."""
        return text

    def find_times(
        self, text: str, now: datetime, week_start: int, tense: Tense, bare_holidays: bool
    ) -> list[TimeMention]:
        """The text's time expressions in order, read as of `now`.

        `tense` decides which "Friday" is meant. With `bare_holidays`, "my Halloween costume" names a date too.
        """
        return []

    def whole_words(self, pattern: str) -> str:
        """The regular expression, made to match only whole words."""
        return rf"\b(?:{pattern})\b" if self.spaced else pattern

    @property
    def wording(self) -> Wording:
        """Writes facts and labels. It is English wherever the language has no words of its own."""
        return _wording(self.wording_class, self.name)

    @property
    def calibration(self) -> list[list[str]]:
        """Sample questions with their answers, from `queries.toml`."""
        return list(self.data("queries").get("calibration") or language_data("english", "queries")["calibration"])

    def data(self, file: str) -> dict[str, Any]:
        """One of its TOML files, or an empty table."""
        return language_data(self.name, file)

    def relatives(self, column: str) -> dict[str, dict[str, list[str]]]:
        """By predicate and then by role, the words in one column of `words.toml`."""
        groups = self.data("words").get("relatives", {})
        return {predicate: _column(rows, column) for predicate, rows in groups.items()}

    def units(self, column: str) -> dict[str, list[str]]:
        """By unit, the words in one column of `words.toml`."""
        return _column(self.data("words").get("units", {}), column)


def _column(rows: dict[str, dict[str, str]], column: str) -> dict[str, list[str]]:
    return {name: row.get(column, "").split() for name, row in rows.items()}


@cache
def _wording(kind: type[Wording], language: str) -> Wording:
    return kind(language)
