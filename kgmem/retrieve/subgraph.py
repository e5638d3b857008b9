"""The second stage: the best rows of a scan with their neighbours, and the edges between them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmem.embed.probes import LASTING
from kgmem.embed.protocol import Matrix
from kgmem.engine.arrays import Array, best, greatest
from kgmem.lifecycle.validity import stands
from kgmem.model import USER, Fact, Kind, Semantic
from kgmem.retrieve.centring import Centring
from kgmem.retrieve.domain import Domain
from kgmem.retrieve.feedback import Verdicts
from kgmem.retrieve.index import EPISODE, SEMANTIC
from kgmem.retrieve.scan import KINDS, Scan
from kgmem.retrieve.updates import Updates

RELATIONS = (
    "follows",
    "answers",
    "precedes",
    "continues",
    "leads_to",
    "same_sitting",
    "resembles",
    "states",
    "stated_in",
    "same_entity",
    "supersedes",
    "superseded_by",
    "derived_from",
    "updates",
    "updated_by",
)
"""What the target of an edge is to its source: a turn `answers` the question before it. `continues` and
`leads_to` skip a turn, and so mostly join one speaker's turns. `updates` is a later message on the subject."""

_CODE = {name: code for code, name in enumerate(RELATIONS)}
_MESSAGES, _NEEDS, _FACTS, _HISTORY, _NODES = 56, 32, 24, 6, 8
_LONGLIST, _SHORTLIST, _WIDELY_EXPANDED = 16_384, 4, 12
_EXEMPLARS, _RESEMBLANCE = 8, 0.3
_MOST_PER_ENTITY = 6
_FOLLOWED_UP, _LEAST_CHANCE = 24, 0.04


@dataclass(frozen=True, slots=True)
class Graph:
    """All that a scorer sees. It holds no text."""

    features: Matrix
    edges: Array
    """Three rows: source, target and relation."""
    kinds: Array

    def without_edges(self) -> "Graph":
        return Graph(self.features, self.edges[:, :0], self.kinds)


class Subgraph:
    """Nodes are in an order that every process agrees on: by kind, then by a digest of their ids."""

    def __init__(self, scan: Scan, kinds: Collection[Kind], k: int) -> None:
        self.scan, index = scan, scan.index
        size, self._ties = len(scan.visible), index.ties.data
        sitting = index.sittings.opening.data
        self.verdicts = scan.working_set.view(Verdicts).on(scan.query)
        self._domain = Domain(scan)
        messages = self._seed_messages(max(_MESSAGES, k) if "episode" in kinds else _MESSAGES)
        facts = self._seed_facts(max(_FACTS, 2 * k) if "fact" in kinds and k > _FACTS // 2 else _FACTS)
        nodes = self._seed_nodes(max(_NODES, k)) if "semantic" in kinds else []
        before, after = index.sittings.previous.data, index.sittings.next.data
        top = messages[:_WIDELY_EXPANDED]
        near = [before[messages], after[messages], before[before[top]], after[after[top]]]
        others = [row for fact in facts.tolist() for row in self._ends_of_sources(fact)]
        others += [table[key] for key in self.verdicts for table in index.rows[:SEMANTIC] if key in table]
        self.centring = Centring(scan)
        self.need = scan.probes.towards_needs(self.centring.query)
        """The query's vector, projected to match the messages that are relevant to it only indirectly."""
        self.updates = Updates(scan, self.centring, messages)
        chances = self.updates.chances(messages[:_FOLLOWED_UP])
        old, new = np.nonzero(chances > _LEAST_CHANCE)
        near += [self.updates.rows[new], self._seed_needs()]
        rows = np.unique(np.concatenate([messages, facts, *near, np.array(others + nodes, dtype=np.intp)]))
        rows = rows[scan.visible[rows]]
        self.rows: Array = rows[np.lexsort((self._ties[rows], index.kind.data[rows]))]
        self.kinds: Array = index.kind.data[self.rows]
        self.records = [index.records[row] for row in self.rows.tolist()]
        self.node = np.full(size, -1, dtype=np.int32)
        """For each row of the index its node, or -1."""
        self.node[self.rows] = np.arange(len(self.rows))
        wanted = np.array([kind in kinds for kind in KINDS])
        self.returnable = np.flatnonzero(scan.eligible[self.rows] & wanted[self.kinds])
        """The nodes that may become hits. The others are only their context."""
        self.match = scan.match[self.rows]
        self.domain = self._domain.of(self.rows)
        self.traits = index.traits.of(self.rows, index.records)
        self.facts = [(i, record) for i, record in enumerate(self.records) if isinstance(record, Fact)]
        self.openings, self.sitting = np.unique(sitting[self.rows], return_inverse=True)
        self.vectors, self.distinctness = self.centring.centred(self.rows)
        self.updated = (self.node[messages[old]], self.node[self.updates.rows[new]], chances[old, new])
        """Nodes, the later nodes that may update them, and how likely that is."""

    def _longlist(self) -> Array:
        """The eligible messages, or of very many about those that match best."""
        scan = self.scan
        wanted, sample = scan.eligible & scan.messages, scan.horizon.sample
        if (total := np.count_nonzero(wanted)) > _LONGLIST and len(sample := sample[wanted[sample]]):
            score = scan.match + 2.5 * scan.timely if scan.periods else scan.match
            wanted &= score >= np.quantile(score[sample], 1 - _LONGLIST / total, method="lower")
        return np.flatnonzero(wanted)

    def _seed_messages(self, count: int) -> Array:
        scan, index, rows = self.scan, self.scan.index, self._longlist()
        voice = (0.4 * scan.voice_meant - 0.4 * scan.voice_is_machine)[index.voice.data[rows]]
        sitting = index.sittings.opening.data[rows]
        sitting_best = greatest(sitting, scan.match[rows], len(scan.visible))[sitting]
        score = np.zeros(len(scan.visible), dtype=np.float32)
        score[rows] = scan.match[rows] + 2.5 * scan.timely[rows] + voice + 0.3 * sitting_best
        # Most messages to an assistant are tasks, so boost the few that say something lasting.
        to_assistant = index.voice.data[rows] == index.voices.get((USER, True), -1)
        score[rows] += 0.4 * to_assistant * np.clip(index.odds.data[rows, LASTING], -3, 2)
        rows = best(rows, score[rows], self._ties, _SHORTLIST * count)
        return best(rows, score[rows] + 0.25 * scan.match[index.sittings.previous.data[rows]], self._ties, count)

    def _seed_needs(self) -> Array:
        """The rows of people's lasting statements that may be relevant to the query, although they match it poorly."""
        scan, rows = self.scan, self.updates.rows
        score = self.updates.vectors @ self.need + 0.02 * np.clip(scan.index.odds.data[rows, LASTING], -4, 2)
        return best(rows, score, self._ties, _NEEDS)

    def _seed_facts(self, count: int) -> Array:
        scan, index = self.scan, self.scan.index
        rows, cited = index.facts.row.data, index.cited.data
        support = greatest(index.citing.data, scan.match[cited] * scan.visible[cited], len(scan.visible))
        asked = scan.asked[rows] * (1 + 4 * scan.about[rows] + 5 * self._domain.of(rows))
        score = scan.match[rows] + 0.4 * support[rows] + asked + scan.about[rows] + 2.5 * scan.timely[rows]
        wanted = scan.eligible[rows]
        # Versions that are not returned still tell which messages matter, and which are out of date.
        history = scan.visible[rows] & ~scan.returnable[rows] & index.facts.ever_true.data
        seeds = [best(rows[mask], score[mask], self._ties, n) for mask, n in ((wanted, count), (history, _HISTORY))]
        return np.concatenate([*seeds, np.array(scan.walk.bridges[:_FACTS], dtype=np.intp)])

    def _seed_nodes(self, count: int) -> list[int]:
        scan, found = self.scan, []
        rows = np.flatnonzero(scan.eligible & (scan.index.kind.data == SEMANTIC))
        for row in best(rows, scan.match[rows] + 2.5 * scan.timely[rows], self._ties, 16 * count).tolist():
            node = scan.index.records[row]
            if isinstance(node, Semantic) and stands(node, scan.working_set, scan.moment):
                found.append(row)
                if len(found) == count:
                    break
        return found

    def _ends_of_sources(self, row: int) -> list[int]:
        said = self.scan.index.sources[row]
        if len(said) > 2:
            said = [source for source in said if self.scan.visible[source]]
        return said[:1] + said[-1:]

    @cached_property
    def exemplars(self) -> tuple[Array, Array]:
        """The best messages, and how much each node resembles each of them."""
        scan, count = self.scan, np.count_nonzero(self.kinds == EPISODE)
        score = (self.match + 2 * scan.timely[self.rows])[:count]
        nodes = np.argsort(-score, kind="stable")[:_EXEMPLARS]
        return nodes, self.vectors @ self.vectors[nodes].T

    @cached_property
    def sitting_lead(self) -> Array:
        """For each node, the node of its sitting that matches best."""
        order = np.lexsort((-self.match, self.sitting))
        return np.asarray(order[np.searchsorted(self.sitting[order], self.sitting)])

    def edges(self, asks: Array) -> Array:
        """`asks` tells which nodes hold a question."""
        sittings, nodes = self.scan.index.sittings, np.arange(len(self.rows))
        before, after = sittings.previous.data[self.rows], sittings.next.data[self.rows]
        earlier, later = sittings.previous.data[before], sittings.next.data[after]
        previous = self.node[before]
        sources = np.stack([
            np.where(asks[previous], -1, previous),
            np.where(asks[previous], previous, -1),
            self.node[after],
            np.where(earlier == before, -1, self.node[earlier]),
            np.where(later == after, -1, self.node[later]),
            self.sitting_lead,
        ])  # fmt: skip
        relation, target = np.nonzero((sources >= 0) & (sources != nodes))
        exemplars, resemblance = self.exemplars
        apart = self.sitting[:, None] != self.sitting[exemplars]
        alike, exemplar = np.nonzero((resemblance > _RESEMBLANCE) & apart & (self.kinds == EPISODE)[:, None])
        old, new, _ = self.updated
        parts = [
            np.stack([old, new, np.full(len(old), _CODE["updates"])]),
            np.stack([new, old, np.full(len(old), _CODE["updated_by"])]),
            np.stack([sources[relation, target], target, relation]),
            np.stack([exemplars[exemplar], alike, np.full(len(alike), _CODE["resembles"])]),
            np.array(self._knowledge_edges(), dtype=np.intp).reshape(-1, 3).T,
        ]
        return np.hstack(parts)

    def _knowledge_edges(self) -> list[int]:
        """The edges of facts and semantic nodes, as a flat list of source, target, relation triples."""
        sources, rows = self.scan.index.sources, self.rows.tolist()
        node, fact_node = {row: i for i, row in enumerate(rows)}, {fact.id: i for i, fact in self.facts}
        edges: list[int] = []
        naming = defaultdict(list)
        for i in np.flatnonzero(self.kinds == SEMANTIC).tolist():
            cited = [node[row] for row in sources[rows[i]] if row in node]
            if isinstance(record := self.records[i], Semantic):
                cited += [fact_node[key] for key in record.facts if key in fact_node]
            edges += [part for source in cited for part in (source, i, _CODE["derived_from"])]
        for i, fact in self.facts:
            for row in sources[rows[i]]:
                if row in node:
                    edges += (i, node[row], _CODE["states"], node[row], i, _CODE["stated_in"])
            for key in fact.supersedes:
                if (old := fact_node.get(key)) is not None:
                    edges += (old, i, _CODE["supersedes"], i, old, _CODE["superseded_by"])
            naming[fact.object_key].append(i)
        for i, fact in self.facts:
            for j in naming[fact.object_key][:_MOST_PER_ENTITY] + naming[fact.subject_key][:_MOST_PER_ENTITY]:
                if j != i:
                    edges += (j, i, _CODE["same_entity"], i, j, _CODE["same_entity"])
        return edges
