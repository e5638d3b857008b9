"""Links: logged decisions that two wordings name one property, or that two instructions govern one thing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from kgmem.lang.keys import entity_key
from kgmem.model import PROPERTY, Statement

INSTRUCTIONS = ("rule", "style")
LINKABLE = (PROPERTY, *INSTRUCTIONS)


class Heading(NamedTuple):
    """What a claim goes under: a property's name, or for lack of one the claim's own value."""

    subject: str
    predicate: str
    name: str
    value: str

    @classmethod
    def of(cls, statement: Statement) -> "Heading":
        name = (statement.qualifier or "") if statement.predicate == PROPERTY else ""
        return cls(statement.subject, statement.predicate, name, "" if name else statement.object)

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(map(entity_key, self))


@dataclass(frozen=True, slots=True)
class Link:
    """Files the claims of `heading` in the slot of `under`. With None there, it keeps them apart."""

    heading: Heading
    under: Heading | None

    @classmethod
    def stored_as(cls, heading: list[str], under: list[str] | None) -> "Link":
        return cls(Heading(*heading), None if under is None else Heading(*under))


class Links:
    def __init__(self, links: Iterable[Link] = ()) -> None:
        """`links` are in the order in which they were made. A heading's latest counts, unless it makes a loop."""
        self._under: dict[tuple[str, ...], Heading] = {}
        for link in links:
            self._under.pop(link.heading.key, None)
            if link.under and self.root(link.under).key != link.heading.key:
                self._under[link.heading.key] = link.under

    def root(self, heading: Heading) -> Heading:
        while self._under and (under := self._under.get(heading.key)):
            heading = under
        return heading
