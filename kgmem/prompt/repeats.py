"""Detects texts that repeat another line, or a turn that the prompt already has."""

from dataclasses import dataclass

from kgmem.ingest.messages import Message
from kgmem.lang.patterns import has_cue
from kgmem.lang.segments import sentences
from kgmem.lang.words import content, normalise
from kgmem.model import Episode
from kgmem.text import memoised

_ALREADY_SAID, _ALIKE_IN_LENGTH = 0.9, 0.6
_READ_CHARACTERS = 600
# Older turns count only where they are word for word what is stored.
_RECENT_TURNS, _FOLLOW_UP_TURNS = 20, 6


@dataclass(frozen=True, slots=True)
class Gist:
    """A text's content terms and whether it is negated, for detecting repeats."""

    terms: frozenset[str]
    negated: bool

    def is_like(self, other: "Gist") -> bool:
        """Whether `other` is a near-duplicate. A few words of a much longer text may mean something else."""
        return len(self.terms) >= _ALIKE_IN_LENGTH * len(other.terms) and self.is_in(other)

    def is_in(self, other: "Gist") -> bool:
        new = self.terms - other.terms
        if not self.terms or self.negated != other.negated or len(new) > (1 - _ALREADY_SAID) * len(self.terms):
            return False
        return not any(character.isdigit() for term in new for character in term)


@memoised
def gist(text: str) -> Gist:
    return Gist(content(text), has_cue("negation", text))


class Recent:
    """The turns that the prompt already has."""

    def __init__(self, messages: list[Message]) -> None:
        texts = [message.text for message in messages]
        asked = [message.text for message in messages[-_FOLLOW_UP_TURNS:] if message.role == "user"]
        self._texts = {normalise(text).strip() for text in texts}
        # A question states nothing, so it is left out: "Do I live in Leeds?"
        told = (
            " ".join(sentence for sentence in sentences(text) if not has_cue("question", sentence))
            for text in texts[-_RECENT_TURNS:]
        )
        self._gists = [gist(text) for text in told]
        self.subject = next((text for text in reversed(asked) if content(text[:_READ_CHARACTERS])), "")
        """The text of the user's last recent turn that has content terms, or ""."""

    def has(self, episode: Episode | None) -> bool:
        return episode is not None and bool(self._texts) and normalise(episode.text).strip() in self._texts

    def says(self, text: str) -> bool:
        said = gist(text if self._gists else "")
        return len(said.terms) > 1 and any(said.is_in(other) for other in self._gists)
