"""The messages of a working set."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain, count

from kgmem.engine.pages import Page
from kgmem.model import Episode


class Messages(Mapping[str, Episode]):
    """By id. Those in pages are decoded each time that they are asked for, and never change."""

    def __init__(self, pages: Sequence[Page] = ()) -> None:
        self.pages = pages
        self.numbers = dict(zip(chain.from_iterable(page.ids for page in pages), count()))
        """For each message in a page, its place among them all."""
        self.loose: dict[str, Episode] = {}
        """Those in no page."""
        self._starts = [0, *accumulate(len(page.ids) for page in pages)]

    def place(self, number: int) -> tuple[Page, int]:
        """The page and row of one of `numbers`."""
        at = bisect_right(self._starts, number) - 1
        return self.pages[at], number - self._starts[at]

    def __getitem__(self, key: str) -> Episode:
        return self.loose.get(key) or Page.episode(*self.place(self.numbers[key]))

    def __contains__(self, key: object) -> bool:
        return key in self.loose or key in self.numbers

    def __iter__(self) -> Iterator[str]:
        return chain(self.numbers, self.loose)

    def __len__(self) -> int:
        return len(self.numbers) + len(self.loose)
