"""A piece of a message in two spellings: the speaker's, and the one that patterns see."""

import re
from dataclasses import dataclass

from kgmem.extract.chinese.patterns import pattern


@dataclass(frozen=True, slots=True)
class Phrase:
    """The two strings have the same length, so a match in `plain` is a stretch of `said`."""

    said: str = ""
    plain: str = ""

    def __len__(self) -> int:
        return len(self.plain)

    def __getitem__(self, stretch: slice) -> "Phrase":
        return Phrase(self.said[stretch], self.plain[stretch])

    def __add__(self, other: "Phrase") -> "Phrase":
        return Phrase(self.said + other.said, self.plain + other.plain)

    def group(self, match: re.Match[str], name: str | int = 0) -> "Phrase":
        start, end = match.span(name)
        return self[start:end]

    def has(self, source: str) -> re.Match[str] | None:
        return pattern(source).search(self.plain)

    def fits(self, source: str) -> re.Match[str] | None:
        return pattern(source).fullmatch(self.plain)

    def split(self, source: str) -> list["Phrase"]:
        edges = [0, *(edge for match in pattern(source).finditer(self.plain) for edge in match.span()), len(self)]
        return [self[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]

    def without(self, source: str) -> "Phrase":
        return sum(self.split(source), Phrase()) if self.has(source) else self
