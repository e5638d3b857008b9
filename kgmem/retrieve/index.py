"""The search index of one user: a row for each message, fact version and semantic node."""

from collections.abc import Callable, Sequence
from math import inf

import numpy as np

from kgmem.catalogue import wording_of
from kgmem.embed.probes import probes_for
from kgmem.embed.quantised import Quantised
from kgmem.engine.arrays import Array, Column
from kgmem.engine.columns import Columns, Header, Keywords, tie_break
from kgmem.engine.messages import Messages
from kgmem.engine.working_set import Changes, WorkingSet
from kgmem.lang.keys import entity_key
from kgmem.lang.words import keywords
from kgmem.model import DOCUMENT, USER, Episode, Fact, Recalled, Semantic, Vector
from kgmem.retrieve.dense import Dense
from kgmem.retrieve.entities import Entities
from kgmem.retrieve.fact_columns import FactColumns
from kgmem.retrieve.postings import Postings
from kgmem.retrieve.records import Records
from kgmem.retrieve.sittings import Sittings
from kgmem.retrieve.traits import Traits
from kgmem.time.instants import now

EPISODE, FACT, SEMANTIC = range(3)
FACTS_VOICE, SEMANTIC_VOICE = range(2)
_FEWEST_DROPPED_TO_REBUILD = 1_000


class Index:
    """A `View`. A message keeps its row for good; a fact or node that changes is dropped and gets a new one.

    Rows lie in order of arrival, which differs between processes, so nothing may depend on their order.
    """

    def __init__(self) -> None:
        self._clear(Messages())

    def _clear(self, messages: Messages) -> None:
        self.records = Records(messages)
        self.rows: tuple[dict[str, int], ...] = (dict(messages.numbers), {}, {})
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
        self._headers: dict[Header, int] = {}
        self._header = Column(np.int32)
        """For a message, a value of `_headers`. For any other row, -1."""
        self._sessions: dict[str, int] = {}
        self.postings, self.sittings, self.entities, self.traits = (Postings(), Sittings(), Entities(), Traits())
        self.dense: Dense | None = None
        self._vectors: dict[str, Vector | None] = {}
        self._dropped = 0

    def update(self, working_set: WorkingSet, changes: Changes) -> None:
        messages, start = working_set.episodes, len(self.kind.data)
        if not start or self._must_rebuild(working_set, changes):
            self._clear(messages)
            start, changes = 0, Changes(set(messages.loose), set(working_set.facts), set(working_set.semantics))
            for page in messages.pages:
                self._append_messages(page.columns)
        known = self.rows[EPISODE]
        for key in changes.episodes & known.keys():
            self.records[known[key]] = messages[key]
        if episodes := [messages[key] for key in changes.episodes.difference(known) if key in messages]:
            self._hold(EPISODE, episodes, [episode.id for episode in episodes], working_set)
            self._append_messages(Columns.of(episodes, working_set.vectors, probes_for(working_set.embedding.name)))
        self.sittings.link(start, self.said.data)
        for kind, keys, table in (
            (FACT, changes.facts, working_set.facts),
            (SEMANTIC, changes.semantics, working_set.semantics),
        ):
            for key in keys & self.rows[kind].keys():
                self._drop(self.rows[kind].pop(key))
            if new := [table[key] for key in keys if key in table]:
                self._append_derived(kind, new, working_set)

    def messages_where(self, test: Callable[[Header], bool]) -> Array:
        """For each row, whether it is a message whose header passes."""
        return np.array([*map(test, self._headers), False])[self._header.data]

    def _must_rebuild(self, working_set: WorkingSet, changes: Changes) -> bool:
        """True if a message or a vector was altered, or if most rows are dropped ones. Both are rare."""
        if self._dropped > max(_FEWEST_DROPPED_TO_REBUILD, len(self.kind.data) // 2):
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

    def _hold(
        self, kind: int, records: Sequence[Recalled], vector_ids: list[str], working_set: WorkingSet
    ) -> list[Vector | None]:
        """Gives records from outside the pages their rows, and returns their vectors."""
        self.rows[kind].update((record.id, row) for row, record in enumerate(records, len(self.kind.data)))
        self.records.extend(records)
        vectors = [working_set.vectors.get(key) for key in vector_ids]
        self._vectors.update(zip(vector_ids, vectors, strict=True))
        return vectors

    def _append_messages(self, columns: Columns) -> None:
        numbers = [
            (
                self._headers.setdefault(header, len(self._headers)),
                self._sessions.setdefault(header.session_id, len(self._sessions)),
                self.voices.setdefault(_speaker(header), len(self.voices) + 2),
            )
            for header in columns.headers
        ]
        headers, sessions, voices = np.array(numbers)[columns.header].T
        self._header.extend(headers)
        self.sittings.extend(len(sessions), sessions, columns.position)
        self.odds.extend(columns.odds)
        self.known_from.extend(columns.said)
        self._append(EPISODE, columns.ties, columns.said, voices, columns.keywords, columns.vectors)

    def _append_derived(self, kind: int, records: Sequence[Fact | Semantic], working_set: WorkingSet) -> None:
        """Facts or nodes, after their messages."""
        count, messages, facts = len(records), self.rows[EPISODE], {}
        vectors = self._hold(
            kind, records, [r.claims[0] if isinstance(r, Fact) else r.id for r in records], working_set
        )
        rows, present = range(len(self.kind.data), len(self.kind.data) + count), now()
        for row, record in zip(rows, records, strict=True):
            self.sources[row] = [messages[key] for key in record.sources if key in messages]
            if isinstance(record, Fact):
                facts[row] = record
                self.entities.add(row, record)
                if not record.sources and record.affirmed_at[0] > present:
                    self.stated.add(row)
        self.facts.extend(facts)
        self.citing.extend([row for row in rows for _ in self.sources[row]])
        self.cited.extend([source for row in rows for source in self.sources[row]])
        self._header.grow(count)[:] = -1
        self.sittings.extend(count)
        self.odds.grow(count)
        said = np.array([_said(record) for record in records])
        self.known_from.extend(np.minimum(said, [_held_from(record) for record in records]))
        ties = np.array([tie_break(kind, record.id) for record in records])
        voices = np.full(count, FACTS_VOICE if kind == FACT else SEMANTIC_VOICE)
        words = Keywords.of([keywords(_searchable(record, working_set)) for record in records])
        self._append(kind, ties, said, voices, words, Quantised.of(vectors))

    def _append(self, kind: int, ties: Array, said: Array, voices: Array, words: Keywords, vectors: Quantised) -> None:
        if self.dense is None and vectors.codes.size:
            self.dense = Dense(vectors.codes.shape[1], len(self.kind.data))
        if self.dense:
            self.dense.extend(vectors, voices)
        self.embedded.extend(vectors.steps[: len(ties)] > 0)
        self.kind.grow(len(ties))[:] = kind
        self.ties.extend(ties)
        self.said.extend(said)
        self.voice.extend(voices)
        self.postings.extend(words)
        self.traits.grow(len(ties))


def _indexed(episode: Episode) -> tuple[object, ...]:
    e = episode
    return e.text, e.said_at, e.session_id, e.position, e.role, e.name, e.tags


def _speaker(header: Header) -> tuple[str, bool]:
    """A key of `Index.voices`."""
    name, is_person = None if header.role == DOCUMENT else header.name, header.role == "user"
    return entity_key(name or (USER if is_person else header.role)), is_person


def _searchable(record: Fact | Semantic, working_set: WorkingSet) -> str:
    if isinstance(record, Semantic):
        return record.text
    wording = wording_of(record)
    return wording.without_user(wording.sentence(record, working_set.catalogue[record.predicate].category))


def _said(record: Fact | Semantic) -> float:
    at = record.affirmed_at[0] if isinstance(record, Fact) else record.valid_from
    return at.timestamp() if at else 0.0


def _held_from(record: Recalled) -> float:
    """A fact's start, which may be before it was first said. Infinity if it has none, and for other records."""
    return record.valid_from.timestamp() if isinstance(record, Fact) and record.valid_from else inf
