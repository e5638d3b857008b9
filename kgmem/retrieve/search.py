"""Search from end to end: scan, subgraph, score."""

from collections.abc import Collection
from dataclasses import dataclass

from kgmem.engine.core import Engine
from kgmem.engine.working_set import WorkingSet
from kgmem.model import Hit, Kind
from kgmem.query import Query
from kgmem.retrieve import rerank
from kgmem.retrieve.hits import Scored
from kgmem.retrieve.scan import KINDS, NO_FILTERS, Filters, Scan
from kgmem.retrieve.subgraph import Subgraph
from kgmem.retrieve.weights import in_use


@dataclass(frozen=True, slots=True)
class Searcher:
    """Works on an open working set, with arguments that have been checked."""

    engine: Engine
    scorer: str
    reranker: str | None

    def search(
        self,
        memory: WorkingSet,
        query: Query,
        *,
        k: int,
        kinds: Collection[Kind] = KINDS,
        filters: Filters = NO_FILTERS,
    ) -> list[Hit]:
        scored = self.score(memory, query, k=k, kinds=kinds, filters=filters)
        return [scored.hit(node) for node in scored.best()[:k].tolist()] if scored else []

    def score(
        self,
        memory: WorkingSet,
        query: Query,
        *,
        k: int,
        kinds: Collection[Kind] = KINDS,
        filters: Filters = NO_FILTERS,
    ) -> Scored | None:
        """A subgraph that has room for `k` hits, or None if nothing had been stored when the query was asked."""
        subgraph = subgraph_for(self.engine, memory, query, k=k, kinds=kinds, filters=filters)
        if subgraph is None:
            return None
        scored = Scored(subgraph, in_use(memory.shared) if self.scorer == "gnn" else None)
        if self.reranker:
            scored.rerank(self.reranker, max(k, rerank.DEPTH))
        return scored


def subgraph_for(
    engine: Engine,
    memory: WorkingSet,
    query: Query,
    *,
    k: int = 10,
    kinds: Collection[Kind] = KINDS,
    filters: Filters = NO_FILTERS,
) -> Subgraph | None:
    if not (memory.episodes or memory.facts):
        return None
    scan = Scan(memory, engine.embedders.of(memory.embedding), query, filters)
    return Subgraph(scan, kinds, k) if scan.eligible.any() else None
