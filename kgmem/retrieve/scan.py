"""The first stage: a few array operations over the whole index, which pick the seeds of the subgraph."""

from math import inf

import numpy as np

from kgmem.embed.probes import probes_for
from kgmem.embed.protocol import Embedder
from kgmem.engine.arrays import Array, greatest
from kgmem.engine.filters import NO_FILTERS, Filters
from kgmem.engine.working_set import WorkingSet
from kgmem.lang.keys import entity_key
from kgmem.lang.words import keywords
from kgmem.model import DOCUMENT, USER, Fact, Kind
from kgmem.query import DAY, Period, Query
from kgmem.retrieve.calibration import calibration
from kgmem.retrieve.entities import names_in
from kgmem.retrieve.horizon import Horizons
from kgmem.retrieve.index import EPISODE, SEMANTIC_VOICE, Index

KINDS: tuple[Kind, ...] = ("episode", "fact", "semantic")
PRIOR = 8
"""A pseudo-count of unrelated texts, which smooths the statistics of a small memory."""
_REACHED_NAME_WEIGHT = 0.8


class Scan:
    """A query against every row. Unless it says otherwise, an array has a value for each row of the index."""

    def __init__(self, working_set: WorkingSet, embedder: Embedder, query: Query, filters: Filters) -> None:
        self.working_set, self.query, self.filters = working_set, query, filters
        self.moment = moment = query.moment
        self.index = index = working_set.view(Index)
        self.horizon = horizon = working_set.view(Horizons).at(moment, index)
        self.visible, self.messages, self.voice_counts = horizon.visible, horizon.messages, horizon.voice_counts
        self.last_said = min(moment.timestamp(), horizon.last_said)
        self._find_facts()
        self._find_speakers()
        self._match_words()
        self._match_vector(embedder)
        self._match_dates()
        self.match = np.clip(self.similarity, -2, 6)
        """How well the row's own text matches."""
        self.match *= 0.6
        self.match[self.matches.rows] += 2 * self.keywords(self.matches.rows)
        self.eligible = self.returnable & self._passing(filters)

    def keywords(self, rows: Array) -> Array:
        """The rows' BM25, relative to the best match."""
        return np.asarray(self.matches.bm25[rows] / self._best_bm25)

    def _find_facts(self) -> None:
        facts, now, intents = self.index.facts, self.moment.timestamp(), self.query.intents
        rows, (start, end) = facts.row.data, facts.valid.data.T
        wanted = (start <= now) & (now < end)
        if "past" in intents:
            wanted |= end <= now
        if "future" in intents:
            wanted |= now < start
        self.returnable = self.visible.copy()
        self.returnable[rows] &= wanted & facts.ever_true.data
        self.owner = entity_key(self.query.owner)
        self.walk = self.index.entities.walk(self.query, self.owner, self.returnable.__getitem__)
        if self.walk.named and "own" not in intents and self.owner not in self.walk.named:
            self.walk.subjects[self.owner] = 0.0
        self.asked, self.about = np.zeros((2, len(self.visible)), dtype=np.float32)
        self.asked[rows] = facts.by_predicate(self.query.predicates) * self._plainness()
        self.about[rows] = facts.by_subject(self.walk.subjects)

    def _plainness(self) -> float:
        """The weight of predicate matches: 1 if the query asks only for a predicate ("what do I like?"), else less."""
        facts = (fact for route in self.walk.routes.values() for fact in route)
        walked = keywords(" ".join([*self.walk.subjects, *(fact.qualifier or "" for fact in facts)]))
        rest = sum(self.query.keywords.get(word, 0.0) for word in sorted(self.query.particulars.difference(walked)))
        return 0.3 + 0.7 / (1 + rest**2 * 2)

    def _find_speakers(self) -> None:
        """Sets `voice_meant`: 1 for the speakers that the query is about, -1 for the others, all 0 if it names none."""
        present = {speaker: voice for speaker, voice in self.index.voices.items() if self.voice_counts[voice]}
        names, intents = set(names_in(self.query)), self.query.intents
        named = {
            voice: key
            for (key, _), voice in present.items()
            if key not in (USER, DOCUMENT, "assistant", "system", "tool")
            and not names.isdisjoint((key, key.split(" ")[0]))
        }
        self.speaker_names = sorted(named.values())
        meant = list(named)
        if "reply" in intents and not named:
            meant = [voice for (_, is_person), voice in present.items() if not is_person]
        elif "own" in intents and (self.owner, True) in present:
            meant.append(present[self.owner, True])
        self.voice_meant = np.zeros(len(self.voice_counts), dtype=np.float32)
        if meant:
            self.voice_meant[SEMANTIC_VOICE + 1 :] = -1
            self.voice_meant[meant] = 1
        self.voice_is_machine = np.zeros(len(self.voice_counts), dtype=np.float32)
        self.voice_is_machine[[voice for (_, is_person), voice in present.items() if not is_person]] = 1

    def _match_words(self) -> None:
        weights = dict(self.query.keywords)
        # A speaker's name selects that speaker's turns. As a keyword it would mostly match the other's greetings.
        spoken = {word for name in self.speaker_names for word in keywords(name)}
        if weights.keys() - spoken:
            weights = {word: weight for word, weight in weights.items() if word not in spoken}
        for key, route in self.walk.routes.items():
            if self.walk.subjects[key] == 1 and self.working_set.catalogue[route[-1].predicate].named:
                weights |= {w: _REACHED_NAME_WEIGHT for w in keywords(key) if w not in weights and w != USER}
        self.matches = self.horizon.words.match(weights)
        rows = self.matches.rows[self.horizon.counted[self.matches.rows]]
        # The floor keeps a poor best match from scoring 1.
        self._best_bm25 = max(0.25, float(self.matches.bm25[rows].max(initial=0)))

    def _match_vector(self, embedder: Embedder) -> None:
        index, voice = self.index, self.index.voice.data
        self.vector = np.asarray(embedder.embed([self.query.text], query=True), dtype=np.float32)[0]
        self.probes = probes_for(embedder.name)
        self.scale = scale = calibration(embedder, len(self.vector), self.query.language)
        if index.dense:
            cosine, self.chunks = index.dense.similarities(self.vector)
        else:
            cosine, self.chunks = np.zeros(len(voice), dtype=np.float32), np.zeros(0, dtype=np.intp)
        cosine[~index.embedded.data] = scale.unrelated
        voices, cosines = voice[self.horizon.sample], cosine[self.horizon.sample].astype(np.float64)
        mean = (cosines.sum() + PRIOR * scale.unrelated) / (len(cosines) + PRIOR)
        # Each speaker has a baseline of their own, since a name in the query lifts all of that speaker's turns alike.
        sums, counts = (np.bincount(voices, each, minlength=len(self.voice_counts)) for each in (cosines, None))
        levels = ((sums + PRIOR * mean) / (counts + PRIOR)).astype(np.float32)
        cosine -= levels.take(voice)
        squares = np.square(cosine[self.horizon.sample], dtype=np.float64).sum()
        cosine /= np.float32(np.sqrt((squares + PRIOR * scale.spread**2) / (len(cosines) + PRIOR)))
        self.similarity = cosine
        """The cosine with the query, in standard deviations above the speaker's usual one."""

    def _match_dates(self) -> None:
        """Sets `periods`, each weighted higher the fewer messages it contains, and `timely`, each row's date match."""
        self.periods: list[Period] = []
        self.timely = np.zeros(len(self.visible), dtype=np.float32)
        if not self.query.times:
            return
        said, facts = self.index.said.data, self.index.facts
        times = self.horizon.times
        first = min(
            times[:1].min(initial=inf), facts.dated.data[:, 0].min(where=self.visible[facts.row.data], initial=inf)
        )
        for period in self.query.periods(self.last_said):
            if period.weight < 1 and period.end < first:
                continue
            share = (np.ptp(np.searchsorted(times, [period.start, period.end])) + 1) / (len(times) + 2 * PRIOR)
            weight = period.weight * min(1.0, 0.15 - np.log(share) / 4)
            self.periods.append(Period(period.start, period.end, float(weight)))
            near = np.flatnonzero((period.start - 3 * DAY <= said) & (said < period.end + 14 * DAY))
            inside = (period.start <= said[near]) & (said[near] < period.end)
            self.timely[near] = np.maximum(self.timely[near], weight * np.where(inside, 1.0, 0.5))
        rows = facts.row.data
        self.timely[rows] = np.maximum(self.timely[rows] / 2, self.overlap(facts.dated.data))

    def overlap(self, spans: Array) -> Array:
        """For each span (a start and an end), its weighted overlap, from 0 to 1, with the query's periods."""
        found, start, end = np.zeros(spans.shape[:-1]), spans[..., 0], spans[..., 1]
        for period in self.periods:
            shared = np.maximum(0, np.minimum(end, period.end) - np.maximum(start, period.start))
            found = np.maximum(found, period.weight * np.sqrt(shared / np.maximum(end - start, 1)))
        return found

    def _passing(self, filters: Filters) -> Array:
        if filters == NO_FILTERS:
            return self.visible
        index, said = self.index, self.index.said.data
        since = filters.since.timestamp() if filters.since else -inf
        passing = (since <= said) & (said <= (filters.until.timestamp() if filters.until else inf))
        if filters.tags:
            passing &= index.messages_where(lambda header: any(tag in filters.tags for tag in header.tags))
        if filters.session_id is not None:
            passing &= index.messages_where(lambda header: header.session_id == filters.session_id)
        passing &= self.visible
        passing &= index.kind.data == EPISODE
        passing |= greatest(index.citing.data, passing[index.cited.data], len(said)) > 0
        for row in np.flatnonzero(passing & (index.kind.data != EPISODE)).tolist():
            if not isinstance(record := index.records[row], Fact) or record.partial_sources:
                passing[row] = filters.passes(record, self.working_set)
        return np.asarray(passing)
