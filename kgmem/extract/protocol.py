"""What an extractor is given, and what it must offer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol, runtime_checkable

from kgmem.catalogue import Catalogue
from kgmem.lang.segments import Span
from kgmem.model import Episode, Fact, Statement


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """A person's message, with what is needed to read it."""

    episode: Episode
    earlier: tuple[Episode, ...] = ()
    """The turns before it in its session, oldest first, the assistant's included."""
    now: datetime
    """When it was said, in the speaker's time zone."""
    week_start: int = 0
    """0 for Monday."""


class Change(NamedTuple):
    """A stretch of a message that may end a fact, and that a `Matcher` should read beside those that hold."""

    span: Span
    predicates: dict[str, float]
    """For each, the probability that it ends such a fact."""


class Statements(list[Statement]):
    """What an extractor may return for a turn in place of a list, to set `Episode.lasting` and point to changes."""

    def __init__(self, statements: Iterable[Statement], lasting: float, changes: Sequence[Change] = ()) -> None:
        super().__init__(statements)
        self.lasting, self.changes = lasting, changes


@runtime_checkable
class Extractor(Protocol):
    """An optional `batch_size` attribute limits the turns in one call of `extract`."""

    @property
    def name(self) -> str:
        """Names the extractor and its version. `reextract` reads again what another name has read."""

    def extract(self, turns: Sequence[Turn], catalogue: Catalogue) -> list[list[Statement]]:
        """The statements of each turn. Threads may share an extractor.

        Raises `ExtractionError` if it cannot read these turns, and `ModelError` if it cannot read any.
        """


@runtime_checkable
class Matcher(Extractor, Protocol):
    """An extractor may also tell which of the things that the memory holds are replaced or ended in other words."""

    def replaces(self, new: Statement, earlier: Sequence[Statement]) -> list[float]:
        """For each earlier statement, the probability that the new one takes its place."""

    def ends(self, episode: Episode, change: Change, facts: Sequence[Fact]) -> list[float]:
        """For each fact, the probability that that stretch of the message shows it to be over."""
