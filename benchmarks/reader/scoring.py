"""The measure of extraction: the precision and recall of facts against labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.reader.labels import Example, Label
from kgmem.extract.merging import are_alike, share_words
from kgmem.extract.reader.tagger import Tagged
from kgmem.model import USER, Fact, Statement


class Triple(NamedTuple):
    of_speaker: bool
    predicate: str
    object: str

    @classmethod
    def of(cls, fact: Label | Tagged, whole: str) -> "Triple":
        return cls(fact.subject == "me", fact.predicate, whole[slice(*fact.object)] if fact.object else "")

    @classmethod
    def stated(cls, fact: Fact | Statement) -> "Triple":
        return cls(fact.subject == USER, fact.predicate, fact.object)

    def matches(self, other: "Triple") -> bool:
        """Whether both or neither are about the speaker, the predicates are alike, and half the words are shared."""
        is_alike = self.of_speaker == other.of_speaker and are_alike(self.predicate, other.predicate)
        return is_alike and share_words(self.object, other.object)


@dataclass(slots=True)
class Score:
    """Only facts that stand count. `minor` labels make a fact right, but need not be found."""

    messages: int = 0
    facts: int = 0
    right: int = 0
    wanted: int = 0
    found: int = 0

    def add(self, example: Example, facts: Sequence[Triple]) -> None:
        standing = [label for label in example.labels if "ended" not in label.flags]
        labels = [Triple.of(label, example.whole) for label in standing]
        wanted = [triple for triple, label in zip(labels, standing, strict=True) if "minor" not in label.flags]
        self.messages += 1
        self.facts += len(facts)
        self.right += _matched(facts, labels)
        self.wanted += len(wanted)
        self.found += _matched(wanted, facts)

    @property
    def precision(self) -> float:
        return self.right / max(1, self.facts)

    @property
    def recall(self) -> float:
        return self.found / max(1, self.wanted)


def is_right(fact: Tagged, example: Example) -> bool:
    """As the measure has it, and for an ending only if the label is one too."""
    labels = (label for label in example.labels if ("ended" in label.flags) == fact.has("ended"))
    return any(Triple.of(fact, example.whole).matches(Triple.of(label, example.whole)) for label in labels)


def ends_something(fact: Tagged, example: Example) -> bool:
    """Whether the message ends something that has the fact's words, under whatever predicate."""
    ended = (Triple.of(label, example.whole).object for label in example.labels if "ended" in label.flags)
    return any(share_words(Triple.of(fact, example.whole).object, words) for words in ended)


def _matched(triples: Iterable[Triple], others: Sequence[Triple]) -> int:
    return sum(any(map(triple.matches, others)) for triple in triples)
