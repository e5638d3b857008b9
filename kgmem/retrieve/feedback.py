"""Stores feedback on hits, and applies it to similar queries."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from kgmem.engine.core import Engine
from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.entries import FEEDBACK
from kgmem.errors import InputError
from kgmem.lang.segments import fold_case
from kgmem.lang.words import asking_weight, keywords
from kgmem.model import Entry, Episode, Fact, Semantic
from kgmem.query import Query
from kgmem.text import digest

_LEAST_LIKENESS = 0.5
_MOST_RECORDS = 32


@dataclass(frozen=True, slots=True)
class Feedback:
    query: str
    useful: tuple[str, ...]
    useless: tuple[str, ...]
    at: datetime

    @classmethod
    def stored_in(cls, entry: Entry) -> "Feedback":
        value = entry.value
        return cls(value["query"], tuple(value["useful"]), tuple(value["useless"]), datetime.fromisoformat(value["at"]))

    def entry(self, recorded_at: datetime) -> Entry:
        useful, useless = sorted(self.useful), sorted(self.useless)
        return Entry(
            id=FEEDBACK.id(digest(self.query, useful, useless, self.at.timestamp())),
            value={"query": self.query, "useful": useful, "useless": useless, "at": self.at.isoformat()},
            recorded_at=recorded_at,
            cites=(*useful, *useless),
        )


def save_feedback(engine: Engine, user_id: str, feedback: Feedback) -> None:
    with engine.write(user_id) as transaction:
        ids, records = {*feedback.useful, *feedback.useless}, transaction.records
        unknown = ids - {episode.id for episode in records.get(Episode, ids) if not episode.erased}
        unknown -= {fact.id for fact in records.get(Fact, unknown)}
        unknown -= {node.id for node in records.get(Semantic, unknown)}
        if unknown:
            raise InputError(f"This user has no memory with the id {min(unknown)!r}. Give the ids of hits.")
        transaction.put([feedback.entry(transaction.now)])


class Verdicts:
    """A `View` that finds the feedback on queries like a new one."""

    def __init__(self) -> None:
        self._feedback: dict[str, tuple[Feedback, frozenset[str]]] = {}
        self._by_word: defaultdict[str, set[str]] = defaultdict(set)

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        for key in (key for key in changes.entries if FEEDBACK.owns(key)):
            for word in self._feedback.pop(key)[1] if key in self._feedback else ():
                self._by_word[word].discard(key)
            if key in working_set.entries:
                feedback = Feedback.stored_in(working_set.entries[key])
                self._feedback[key] = (feedback, _content(feedback.query))
                for word in self._feedback[key][1]:
                    self._by_word[word].add(key)

    def on(self, query: Query) -> dict[str, float]:
        """A score for each record id, from -1 (useless for this exact query) to 1. Later feedback counts more."""
        if not self._feedback:
            return {}
        words, found = _content(query.text), dict[str, float]()
        keys = {key for word in words for key in self._by_word.get(word, ())}
        for key in sorted(keys, key=lambda key: (self._feedback[key][0].at, key)):
            feedback, theirs = self._feedback[key]
            likeness = len(words & theirs) / len(words | theirs)
            for ids, sign in ((feedback.useful, 1), (feedback.useless, -1)) * (likeness >= _LEAST_LIKENESS):
                for record in ids:
                    found[record] = max(-1.0, min(1.0, found.get(record, 0.0) / 2 + sign * likeness**2))
        return dict(sorted(found.items(), key=lambda item: (-abs(item[1]), item[0]))[:_MOST_RECORDS])


def _content(query: str) -> frozenset[str]:
    return frozenset([word for word in keywords(query) if asking_weight(word) > 0.3] or [fold_case(query).strip()])
