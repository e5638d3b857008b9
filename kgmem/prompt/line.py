"""One line of a context, of which the packer may quote only some parts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import accumulate

from kgmem.model import Episode, Fact, Recalled
from kgmem.prompt.tokens import estimate_tokens
from kgmem.text import escape


class Section(IntEnum):
    """In the order in which they are shown."""

    SAFETY = 0
    CORE = 1
    COMPUTED = 2
    FACTS = 3
    KNOWLEDGE = 4
    MESSAGES = 5


@dataclass(frozen=True, slots=True)
class Part:
    text: str
    share: float = 1.0
    """The probability that this part is the one of its line that the query needs."""
    span: tuple[int, int] = (0, 0)
    """Its offsets in `Line.whole`."""


@dataclass(eq=False, kw_only=True)
class Line:
    section: Section
    label: str
    """The date and status. It comes first, where a user's text cannot imitate it."""
    whose: str | None = None
    """The memory that it is from, if several were read."""
    speaker: str = ""
    """The prefix of a quotation: "user said: "."""
    parts: list[Part]
    """The best first."""
    whole: str | None = None
    """The text that the parts are quoted from. None for a line of one part that is never cut."""
    record: Recalled | None = None
    worth: float = 0.0
    """The odds that the query needs it."""
    companions: list["Line"] = field(default_factory=list)
    """The lines without which it would mislead."""

    @cached_property
    def lead(self) -> str:
        label = "; ".join(filter(None, (self.label, self.whose and f"memory {self.whose}")))
        label = escape(label).replace("[", "(").replace("]", ")")
        return f"- [{label}] {self.speaker}" if label else f"- {self.speaker}"

    def written(self, numbers: Iterable[int]) -> str:
        """The line's text with the parts at these indexes, and "…" wherever some of the whole is left out."""
        parts = sorted((self.parts[number] for number in numbers), key=lambda part: part.span)
        if self.whole is None:
            return self.lead + parts[0].text
        pieces, said, at = [], self.whole, 0
        for part in parts:
            skipped = said[at : part.span[0]]
            pieces += [" … " if skipped.strip() else skipped, part.text]
            at = part.span[1]
        return self.lead + "".join(pieces).lstrip() + (" …" if said[at:].strip() else "")

    def excerpt(self, tokens: int) -> str:
        """The line with as many of its best parts as fit, and at least one."""
        totals = accumulate(estimate_tokens(part.text) for part in self.parts)
        return self.written(number for number, total in enumerate(totals) if number == 0 or total <= tokens)

    def all_companions(self) -> list["Line"]:
        """The line's companions, and theirs, transitively."""
        found = [self]
        for line in found:
            found += [other for other in line.companions if other not in found]
        return found[1:]

    def best_parts(self, share: float) -> set[int]:
        """The indexes of the fewest best parts, three at most, whose shares add up to `share`."""
        before = accumulate((part.share for part in self.parts[:2]), initial=0.0)
        return {number for number, total in zip(range(len(self.parts)), before, strict=False) if total < share}

    def restates(self, other: "Line") -> bool:
        """Whether it is a ranked fact that says no more than `other`, the short message that it came from."""
        fact, message = self.record, other.record
        if self.section != Section.FACTS or not (isinstance(fact, Fact) and isinstance(message, Episode)):
            return False
        is_source = self.whose == other.whose and message.id in fact.sources
        return is_source and len(other.parts) == 1 and not (fact.due or fact.recurrence or fact.valid_to)

    def place(self) -> tuple[int, float, int, int]:
        """The sort key for display: by section, and messages in the order in which they were said."""
        if self.section == Section.MESSAGES and isinstance(self.record, Episode):
            return self.section, self.record.said_at.timestamp(), self.record.position, self.parts[0].span[0]
        return self.section, 0, 0, 0
