"""Cuts sentences out of a message, and shifts the spans of its other claims to match."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from kgmem.lang.segments import Span, overlap, sentence_spans
from kgmem.model import Episode, Statement, fingerprint_of

S = TypeVar("S", bound=Statement)

ORPHANED: Span = (0, 0)
"""The span of a claim whose sentence was cut for the sake of another claim."""


@dataclass(frozen=True, slots=True)
class Redaction:
    text: str
    """What is left."""
    cuts: tuple[Span, ...]

    @classmethod
    def of(cls, text: str, spans: Iterable[Span]) -> "Redaction":
        """Cuts each sentence that a span touches, with the space after it."""
        spans = list(spans)
        starts = [0, *(start for start, _ in sentence_spans(text)[1:])]
        sentences = list(zip(starts, [*starts[1:], len(text)], strict=True))
        cuts = tuple(s for s in sentences if any(overlap(_trimmed(text, span), s) for span in spans))
        kept = "".join(text[start:end] for start, end in sentences if (start, end) not in cuts)
        return cls(kept.rstrip() if cuts else text, cuts)

    def touches(self, statement: Statement) -> bool:
        start = statement.span[0]
        return any(overlap((start, min(start + 1, statement.span[1])), cut) for cut in self.cuts)

    def moved(self, statement: S) -> S:
        if statement.span == ORPHANED or self.touches(statement):
            return replace(statement, span=ORPHANED)
        start, end = (min(len(self.text), at - self._cut_before(at)) for at in statement.span)
        return replace(statement, span=(start, end))

    def applied_to(self, episode: Episode) -> Episode:
        return replace(episode, text=self.text) if self.text.strip() else marker(episode)

    def _cut_before(self, at: int) -> int:
        return sum(min(at, end) - start for start, end in self.cuts if start < at)


def marker(episode: Episode) -> Episode:
    """What stays of an erased message: its id, its place and a digest, and none of its words."""
    return replace(episode, text="", name=None, tags=(), extractors=(), pending=False, erased=True)


def was_cut(episode: Episode) -> bool:
    """Whether an erasure or `never_store` has cut the message."""
    return episode.fingerprint != fingerprint_of(episode.role, episode.name, episode.text)


def _trimmed(text: str, span: Span) -> Span:
    said = text[span[0] : span[1]]
    return span[0] + len(said) - len(said.lstrip()), span[1]
