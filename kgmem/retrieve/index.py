"""The search index of one user: a row for each message, fact version and semantic node."""

from collections import defaultdict
from collections.abc import Iterable
from math import inf

import numpy as np

from kgmem.catalogue import wording_of
from kgmem.embed.probes import probes_for
from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.lang.keys import entity_key
from kgmem.lang.words import keywords
from kgmem.model import USER, Episode, Fact, Recalled, Vector, is_from_person
from kgmem.retrieve.arrays import Array, Column
from kgmem.retrieve.dense import Dense
from kgmem.retrieve.entities import Entities
from kgmem.retrieve.postings import Postings
from kgmem.retrieve.sittings import Sittings
from kgmem.retrieve.traits import Traits
from kgmem.text import digest
from kgmem.time.instants import now, period_end, period_start

EPISODE, FACT, SEMANTIC = range(3)
FACTS_VOICE, SEMANTIC_VOICE = range(2)
_FEWEST_DROPPED_TO_REBUILD = 1_000


class Index:
    """A `View`. A message keeps its row for good; a fact or node that changes is dropped and gets a new one.

    Rows lie in order of arrival, which differs between processes, so nothing may depend on their order.
    """

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self.records: list[Recalled] = []
        self.rows: tuple[dict[str, int], ...] = ({}, {}, {})
        """The row of each id, by kind."""
        self.kind, self.ties = Column(np.int8), Column(np.int64)
        self.said = Column(np.float64)
        self.known_from = Column(np.float64)
        """The time from which a row is visible to a query; infinity once it is dropped."""
        self.voice = Column(np.intp)
        """Each row's speaker number: a value of `voices`, or `FACTS_VOICE` or `SEMANTIC_VOICE`."""
        self.voices: dict[tuple[str, bool], int] = {}
        """Speaker numbers, keyed by the speaker's entity key and whether the speaker is a person."""
        self.embedded = Column(np.bool_)
        self.odds = Column(np.float32, 2)
        """For a person's message, the probes' log odds of "lasting" and of "change". Zeros for any other row."""
        self.facts = FactColumns()
        self.stated: set[int] = set()
        """The rows of the facts from `remember` that were dated in the future when they were indexed."""
        self.sources: dict[int, list[int]] = {}
        """For a fact or node, the rows of its messages."""
        self.citing, self.cited = Column(np.intp), Column(np.intp)
        """`sources` as two parallel columns: the row of a fact or node, and the row of one of its messages."""
        self.labelled: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        """The messages with each ("tag", name) and ("session", id)."""
        self.postings, self.sittings, self.entities, self.traits = (Postings(), Sittings(), Entities(), Traits())
        self.dense: Dense | None = None
        self._vectors: dict[str, Vector | None] = {}
        self._dropped = 0

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        if self._must_rebuild(working_set, changes):
            self._clear()
            changes = Changes(set(working_set.episodes), set(working_set.facts), set(working_set.semantics))
        known = self.rows[EPISODE]
        for key in changes.episodes & known.keys():
            self.records[known[key]] = working_set.episodes[key]
        new: list[Recalled] = [working_set.episodes[key] for key in changes.episodes - known.keys()]
        for kind, keys, table in (
            (FACT, changes.facts, working_set.facts),
            (SEMANTIC, changes.semantics, working_set.semantics),
        ):
            for key in keys & self.rows[kind].keys():
                self._drop(self.rows[kind].pop(key))
            new += [table[key] for key in keys if key in table]
        if new:
            self._append(new, working_set)

    def _must_rebuild(self, working_set: WorkingSet, changes: Changes) -> bool:
        """True if a message or a vector was altered, or if most rows are dropped ones. Both are rare."""
        if self._dropped > max(_FEWEST_DROPPED_TO_REBUILD, len(self.records) // 2):
            return True
        for key in changes.episodes & self.rows[EPISODE].keys():
            old, new = self.records[self.rows[EPISODE][key]], working_set.episodes.get(key)
            if new is None or not isinstance(old, Episode) or _indexed(old) != _indexed(new):
                return True
        standing = (key for key in changes.vectors if key in self._vectors and key not in changes.semantics)
        return any(working_set.vectors.get(key) not in (None, self._vectors[key]) for key in standing)

    def _drop(self, row: int) -> None:
        record = self.records[row]
        self.known_from.data[row] = inf
        self._dropped += 1
        del self.sources[row]
        self.stated.discard(row)
        if self.dense:
            self.dense.drop(row, self.voice.data[row])
        if isinstance(record, Fact):
            self.entities.remove(row, record)

    def _append(self, records: list[Recalled], working_set: WorkingSet) -> None:
        start = len(self.records)
        self.records += records
        kinds = [EPISODE if isinstance(r, Episode) else FACT if isinstance(r, Fact) else SEMANTIC for r in records]
        episodes, facts = {}, {}
        for row, (record, kind) in enumerate(zip(records, kinds, strict=True), start):
            self.rows[kind][record.id] = row
            if isinstance(record, Episode):
                episodes[row] = record
                for label in (("session", record.session_id), *(("tag", tag) for tag in record.tags)):
                    self.labelled[label].append(row)
                continue
            # Messages come first among the records, so their rows are known.
            self.sources[row] = [self.rows[EPISODE][key] for key in record.sources if key in self.rows[EPISODE]]
            if isinstance(record, Fact):
                facts[row] = record
                self.entities.add(row, record)
                if not record.sources and record.affirmed_at[0] > now():
                    self.stated.add(row)
        cited = [(row, source) for row in range(start, len(self.records)) for source in self.sources.get(row, ())]
        self.citing.extend([row for row, _ in cited])
        self.cited.extend([source for _, source in cited])
        self.kind.extend(kinds)
        self.ties.extend([int(digest(kind, r.id, size=7), 16) for kind, r in zip(kinds, records, strict=True)])
        said = [self._said(row) for row in range(start, len(self.records))]
        self.said.extend(said)
        self.known_from.extend([min(at, _held_from(record)) for at, record in zip(said, records, strict=True)])
        self.voice.extend(self._voices(records))
        self.postings.extend([keywords(_searchable(record, working_set)) for record in records])
        self.sittings.extend(len(records), episodes)
        self.facts.extend(facts)
        self.traits.grow(len(records))
        self._embed(records, working_set)

    def _embed(self, records: list[Recalled], working_set: WorkingSet) -> None:
        keys = [record.claims[0] if isinstance(record, Fact) else record.id for record in records]
        vectors = [working_set.vectors.get(key) for key in keys]
        self._vectors.update(zip(keys, vectors, strict=True))
        start = len(self.embedded.data)
        self.embedded.extend([vector is not None for vector in vectors])
        said = {at: v for at, (r, v) in enumerate(zip(records, vectors, strict=True)) if v and is_from_person(r)}
        self.odds.grow(len(records))[list(said)] = probes_for(working_set.embedding.name).log_odds(list(said.values()))
        if self.dense is None and (first := next(filter(None, vectors), None)):
            self.dense = Dense(len(first.data) // 2 // first.rows)
            self.dense.extend([None] * start, self.voice.data[:start])
        if self.dense:
            self.dense.extend(vectors, self.voice.data[start:])

    def _said(self, row: int) -> float:
        record = self.records[row]
        if isinstance(record, Episode):
            return record.said_at.timestamp()
        if isinstance(record, Fact):
            return record.affirmed_at[0].timestamp()
        return record.valid_from.timestamp() if record.valid_from else 0.0

    def _voices(self, records: Iterable[Recalled]) -> list[int]:
        found, seen = [], dict[tuple[str, bool], int]()
        for record in records:
            if not isinstance(record, Episode):
                found.append(FACTS_VOICE if isinstance(record, Fact) else SEMANTIC_VOICE)
                continue
            name = None if record.title else record.name
            speaker = (name or (USER if record.from_person else record.role), record.from_person)
            if speaker not in seen:
                seen[speaker] = self.voices.setdefault((entity_key(speaker[0]), speaker[1]), len(self.voices) + 2)
            found.append(seen[speaker])
        return found


class FactColumns:
    """What filters and first scores need of each fact. `row` gives its row in the index."""

    def __init__(self) -> None:
        self.row, self.predicate, self.subject = Column(np.intp), Column(np.intp), Column(np.intp)
        self.predicates: dict[str, int] = {}
        self.subjects: dict[str, int] = {}
        self.valid = Column(np.float64, 2)
        """From and to. An unknown start and end are both minus infinity."""
        self.dated = Column(np.float64, 2)
        """The period in which it is due, or else in which it began."""
        self.ever_true = Column(np.bool_)

    def extend(self, facts: dict[int, Fact]) -> None:
        self.row.extend(list(facts))
        self.predicate.extend([self.predicates.setdefault(f.predicate, len(self.predicates)) for f in facts.values()])
        self.subject.extend([self.subjects.setdefault(f.subject_key, len(self.subjects)) for f in facts.values()])
        self.valid.extend([_valid(fact) for fact in facts.values()])
        self.dated.extend([_dated(fact) for fact in facts.values()])
        self.ever_true.extend([f.contests is None and f.end_reason != "corrected" for f in facts.values()])

    def coded(self, codes: dict[str, int], column: Column, weights: dict[str, float]) -> Array:
        """For each fact, the weight of its predicate or subject."""
        table = np.zeros(len(codes), dtype=np.float32)
        for name, weight in weights.items():
            if name in codes:
                table[codes[name]] = weight
        return np.asarray(table[column.data])


def _indexed(episode: Episode) -> tuple[object, ...]:
    e = episode
    return e.text, e.said_at, e.session_id, e.position, e.role, e.name, e.tags


def _searchable(record: Recalled, working_set: WorkingSet) -> str:
    if not isinstance(record, Fact):
        return f"{record.title} {record.text}" if isinstance(record, Episode) and record.title else record.text
    return wording_of(record).without_user(working_set.catalogue.sentence(record))


def _held_from(record: Recalled) -> float:
    """A fact's start, which may be before it was first said. Infinity if it has none, and for other records."""
    return record.valid_from.timestamp() if isinstance(record, Fact) and record.valid_from else inf


def _valid(fact: Fact) -> tuple[float, float]:
    if fact.valid_from is None:
        return -inf, -inf
    return fact.valid_from.timestamp(), fact.valid_to.timestamp() if fact.valid_to else inf


def _dated(fact: Fact) -> tuple[float, float]:
    at, precision = (fact.due, fact.due_precision) if fact.due else (fact.valid_from, fact.precision)
    if at is None or at.year > 9000:
        return 0.0, 1.0
    start = period_start(at, "day")
    return start.timestamp(), period_end(start, "day" if precision == "exact" else precision).timestamp()
