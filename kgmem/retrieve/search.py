"""Search from end to end."""

from collections.abc import Collection
from datetime import datetime

import numpy as np

from kgmem.engine.core import Engine
from kgmem.engine.working_set import WorkingSet
from kgmem.model import Hit, Kind
from kgmem.query import Query
from kgmem.retrieve import rerank
from kgmem.retrieve.arrays import Array
from kgmem.retrieve.features import graph_of
from kgmem.retrieve.hits import Explainer
from kgmem.retrieve.rules import rule_scores
from kgmem.retrieve.scan import KINDS, Filters, Scan
from kgmem.retrieve.subgraph import Subgraph
from kgmem.retrieve.weights import in_use


def search(
    engine: Engine,
    memory: WorkingSet,
    query: str,
    *,
    k: int = 10,
    kinds: Collection[Kind] | None = None,
    moment: datetime,
    scorer: str = "gnn",
    reranker: str | None = None,
    filters: Filters | None = None,
) -> list[Hit]:
    """The best `k` hits in an open working set. The arguments have been checked."""
    subgraph = subgraph_for(engine, memory, query, k=k, kinds=kinds, moment=moment, filters=filters)
    if subgraph is None:
        return []
    graph = graph_of(subgraph)
    rules = rule_scores(graph)
    scores = rules + in_use(memory.shared).corrections(graph, rules) if scorer == "gnn" else rules
    nodes = returnable(subgraph, kinds)
    nodes = nodes[np.argsort(-scores[nodes], kind="stable")[: max(k, rerank.DEPTH) if reranker else k]]
    explainer = Explainer(subgraph, graph, rules, scores)
    hits = [explainer.hit(node) for node in nodes.tolist()]
    return rerank.rerank(reranker, subgraph.scan.query.text, hits)[:k] if reranker else hits


def subgraph_for(
    engine: Engine,
    memory: WorkingSet,
    query: str,
    *,
    k: int = 10,
    kinds: Collection[Kind] | None = None,
    moment: datetime,
    filters: Filters | None = None,
) -> Subgraph | None:
    """None if nothing had been stored by `moment`."""
    if not (memory.episodes or memory.facts):
        return None
    scan = Scan(
        memory,
        engine.embedders.of(memory.embedding),
        Query.read(query, moment, memory.settings),
        moment,
        filters or Filters(),
    )
    return Subgraph(scan, kinds or KINDS, k) if scan.eligible.any() else None


def returnable(subgraph: Subgraph, kinds: Collection[Kind] | None) -> Array:
    """The nodes that may become hits. The others are only their context."""
    wanted = np.array([kind in (kinds or KINDS) for kind in KINDS])
    return np.flatnonzero(subgraph.scan.eligible[subgraph.rows] & wanted[subgraph.kinds])
