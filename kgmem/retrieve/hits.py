"""Scores a subgraph, and turns its nodes into hits with their signals and paths."""

import numpy as np

from kgmem.catalogue import Catalogue, wording_of
from kgmem.engine.arrays import Array
from kgmem.model import Episode, Fact, Hit, Recalled
from kgmem.retrieve import rerank
from kgmem.retrieve.features import COLUMN, FEATURES, graph_of, relevance
from kgmem.retrieve.index import EPISODE, FACT, SEMANTIC
from kgmem.retrieve.network import Network
from kgmem.retrieve.rule_scorer import WEIGHTS, edge_gains, rule_scores
from kgmem.retrieve.scan import KINDS
from kgmem.retrieve.subgraph import RELATIONS, Subgraph
from kgmem.time.instants import written

_SHOWN = [(name, COLUMN[name]) for name in FEATURES if name in WEIGHTS]
_STEPS = {
    "follows": "followed by",
    "answers": "answered by",
    "precedes": "preceded by",
    "continues": "continued in",
    "leads_to": "led up to by",
    "states": "said in",
    "stated_in": "states",
    "derived_from": "summed up in",
}


class Scored:
    """A subgraph with a score for each node."""

    def __init__(self, subgraph: Subgraph, network: Network | None) -> None:
        self.subgraph = subgraph
        self.graph = graph = graph_of(subgraph)
        self._rules = rule_scores(graph)
        self._corrections = network.corrections(graph, self._rules) if network else np.zeros_like(self._rules)
        self._reranked: dict[int, float] = {}
        self.scores = self._rules + self._corrections
        self._scan = subgraph.scan
        self.relevance = relevance(graph)
        (sources, targets, _), gains = graph.edges, edge_gains(graph)
        edges = np.flatnonzero((gains > 0) & (subgraph.match[sources] > subgraph.match[targets] + 0.5))
        edges = edges[np.argsort(gains[edges], kind="stable")]
        self._brought_by = dict(zip(targets[edges].tolist(), edges.tolist(), strict=True))
        """For a node with neighbours that match clearly better, the edge that added most to its score."""

    def best(self) -> Array:
        """The nodes that may become hits, best first."""
        nodes = self.subgraph.returnable
        return np.asarray(nodes[np.argsort(-self.scores[nodes], kind="stable")])

    def hits(self, count: int) -> list[Hit]:
        return [self.hit(node) for node in self.best()[:count].tolist()]

    def rerank(self, model: str, count: int) -> None:
        """Adds a cross-encoder's standardised score to the scores of the best nodes."""
        nodes = self.best()[:count].tolist()
        gains = rerank.gains(model, self._scan.query.text, [self.hit(node) for node in nodes])
        self._reranked = dict(zip(nodes, map(float, gains), strict=True))
        self.scores[nodes] += gains

    def node_of(self, record: Recalled) -> int | None:
        kind = EPISODE if isinstance(record, Episode) else FACT if isinstance(record, Fact) else SEMANTIC
        row = self._scan.index.rows[kind].get(record.id)
        return None if row is None or self.subgraph.node[row] < 0 else self.subgraph.node.item(row)

    def hit(self, node: int) -> Hit:
        record, values = self.subgraph.records[node], self.graph.features[node].tolist()
        rules, network = self._rules.item(node), self._corrections.item(node)
        shown = {name: values[column] for name, column in _SHOWN if values[column]}
        signals = {"relevance": self.relevance.item(node), "rules": rules, "network": network, **shown}
        if node in self._reranked:
            signals["reranker"] = self._reranked[node]
        if isinstance(record, Fact):
            fact = record.read_at(self._scan.moment)
            text = _dated_sentence(fact, self._scan.working_set.catalogue)
        else:
            fact, text = None, record.text
        return Hit(
            id=record.id,
            kind=KINDS[self.graph.kinds.item(node)],
            text=text,
            score=round(self.scores.item(node), 4),
            sources=(record.id,) if isinstance(record, Episode) else self._said_by_then(record.sources),
            at=record.said_at if isinstance(record, Episode) else record.valid_from,
            speaker=record.speaker if isinstance(record, Episode) else None,
            title=record.title if isinstance(record, Episode) else None,
            fact=fact,
            signals={name: round(value * 1000) / 1000 for name, value in signals.items()},
            path=self._path(node),
        )

    def _said_by_then(self, sources: tuple[str, ...]) -> tuple[str, ...]:
        """The sources that had been said by the query's moment, or all of them if none had."""
        episodes, moment = self._scan.working_set.episodes, self._scan.moment
        return tuple(key for key in sources if key in episodes and episodes[key].said_at <= moment) or sources

    def _path(self, node: int) -> tuple[str, ...]:
        record, scan = self.subgraph.records[node], self._scan
        route = scan.walk.routes.get(record.subject_key) if isinstance(record, Fact) else None
        if isinstance(record, Fact) and route and all(scan.filters.passes(hop, scan.working_set) for hop in route):
            hops = (f"{fact.qualifier or fact.predicate}: {fact.object}" for fact in route)
            return ("query", f"entity {route[0].subject}", *hops, f"{record.predicate}: {self._name(node)}")
        if node in self._brought_by and not self.graph.features[node, COLUMN["asked"]]:
            source, _, relation = self.graph.edges[:, self._brought_by[node]].tolist()
            return ("query", self._matching(source), f"{_STEPS[RELATIONS[relation]]} {self._name(node)}")
        return ("query", self._matching(node))

    def _matching(self, node: int) -> str:
        values = self.graph.features[node].tolist()
        reasons = {
            "meaning": values[COLUMN["similarity"]] > 0.5,
            "words": values[COLUMN["keywords"]] > 0,
            "date": values[COLUMN["said_then"]] > 0 or values[COLUMN["speaks_of_then"]] > 0,
            "predicate": values[COLUMN["asked"]] > 0,
            "feedback": values[COLUMN["feedback"]] > 0,
        }
        found = ", ".join(reason for reason, holds in reasons.items() if holds)
        return f"matches {self._name(node)} by {found}" if found else f"is nearest to {self._name(node)}"

    def _name(self, node: int) -> str:
        return f"{KINDS[self.graph.kinds.item(node)]} {self.subgraph.records[node].id}"


def _dated_sentence(fact: Fact, catalogue: Catalogue) -> str:
    """The fact's sentence, marked if it is future or ended, for callers who read only the text."""
    sentence, say = catalogue.sentence(fact), wording_of(fact)
    if fact.status == "future" and fact.valid_from:
        day = written(fact.valid_from, "day" if fact.precision == "exact" else fact.precision)
        return say("hit_future", fact=sentence, date=day)
    if fact.status == "ended" and fact.valid_from and fact.valid_to:
        return say("hit_ended", fact=sentence, date=written(fact.valid_to))
    return say("hit_past", fact=sentence) if fact.status == "ended" else sentence
