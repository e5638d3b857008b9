"""Cuts sentences out of a message, and shifts the spans of its other claims to match."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from kgmem.lang.segments import Span, sentence_spans
from kgmem.model import Claim, Episode, fingerprint_of


@dataclass(frozen=True, slots=True)
class Redaction:
    original: str
    cuts: tuple[Span, ...]
    """Exactly the stretches of `original` that go, in order."""
    text: str
    """What is left."""

    @classmethod
    def of(cls, text: str, spans: Iterable[Span]) -> "Redaction":
        """Cuts each sentence that a span touches."""
        cuts = tuple(_cuts(text, spans))
        edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
        return cls(text, cuts, "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)))

    def touches(self, claim: Claim) -> bool:
        return self._left_of(claim) != self.original[slice(*claim.span)].strip()

    def moved(self, claims: list[Claim]) -> list[Claim]:
        """The message's claims with their new spans. One whose sentence is gone gets an empty span."""
        # Spans order a message's claims in the fold, so the empty ones keep their order too.
        places, place = {}, len(self.text) + 1
        for start in sorted({claim.span[0] for claim in claims}, reverse=True):
            place = places[start] = min(self._shifted(start), place - 1)
        return [
            replace(claim, span=(self._shifted(claim.span[0]), self._shifted(claim.span[1])))
            if self._left_of(claim)
            else replace(claim, span=(places[claim.span[0]],) * 2)
            for claim in claims
        ]

    def applied_to(self, episode: Episode) -> Episode:
        return replace(episode, text=self.text) if self.text.strip() else marker(episode)

    def _left_of(self, claim: Claim) -> str:
        return self.text[self._shifted(claim.span[0]) : self._shifted(claim.span[1])].strip()

    def _shifted(self, at: int) -> int:
        return at - sum(min(at, end) - start for start, end in self.cuts if start < at)


def marker(episode: Episode) -> Episode:
    """What stays of an erased message: its id, its place and a digest, and none of its words."""
    return replace(episode, text="", name=None, tags=(), extractors=(), pending=False, erased=True)


def was_cut(episode: Episode) -> bool:
    """Whether an erasure or `never_store` has cut the message."""
    return episode.fingerprint != fingerprint_of(episode.role, episode.name, episode.text)


def _cuts(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Each run of touched sentences with the space on one side of it, so that paragraphs stay apart."""
    sentences = sentence_spans(text)
    starts, ends = [start for start, _ in sentences], [end for _, end in sentences]
    touched = {n for a, b in set(spans) if a < b for n in range(bisect_right(ends, a), bisect_left(starts, b))}
    for run in (list(run) for is_cut, run in groupby(range(len(sentences)), touched.__contains__) if is_cut):
        first, last = run[0], run[-1]
        is_last = last + 1 == len(sentences)
        after = len(text) if is_last else starts[last + 1]
        if first == 0:
            yield 0, after
        elif is_last or text.count("\n", ends[last], after) > text.count("\n", ends[first - 1], starts[first]):
            yield ends[first - 1], ends[last]
        else:
            yield starts[first], after
