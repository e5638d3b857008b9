"""What a text says, as far as telling a repeat needs."""

from dataclasses import dataclass

from kgmem.lifecycle.language import content, has_cue
from kgmem.text import memoised

_ALREADY_SAID, _ALIKE_IN_LENGTH = 0.9, 0.6


@dataclass(frozen=True, slots=True)
class Gist:
    terms: frozenset[str]
    negated: bool

    def is_like(self, other: "Gist") -> bool:
        """Whether it says the same. A few words of a much longer text may mean something else."""
        return len(self.terms) >= _ALIKE_IN_LENGTH * len(other.terms) and self.is_in(other)

    def is_in(self, other: "Gist") -> bool:
        new = self.terms - other.terms
        if not self.terms or self.negated != other.negated or len(new) > (1 - _ALREADY_SAID) * len(self.terms):
            return False
        return not any(character.isdigit() for term in new for character in term)


@memoised
def gist(text: str) -> Gist:
    return Gist(content(text), has_cue("negation", text))
