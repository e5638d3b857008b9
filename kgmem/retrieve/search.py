"""Search from end to end: scan, subgraph, score."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from kgmem.engine.core import Engine
from kgmem.engine.filters import NO_FILTERS, Filters
from kgmem.engine.working_set import WorkingSet
from kgmem.lifecycle import tiers
from kgmem.lifecycle.retention import Decay
from kgmem.model import Hit, Kind
from kgmem.query import Query
from kgmem.retrieve import rerank
from kgmem.retrieve.hits import Scored
from kgmem.retrieve.scan import KINDS, Scan
from kgmem.retrieve.sources import Request, Source, owned
from kgmem.retrieve.subgraph import Subgraph
from kgmem.retrieve.weights import in_use

_ARCHIVE_DEPTH = 500


@dataclass(frozen=True, slots=True)
class Searcher:
    """Runs searches. `Memory` has already checked their arguments."""

    engine: Engine
    scorer: str
    reranker: str | None

    def search(
        self,
        request: Request,
        text: str,
        k: int,
        kinds: Collection[Kind],
        marked: Callable[[Source, list[Hit]], list[Hit]],
    ) -> list[Hit]:
        """`marked` words what is outdated in one memory's hits, while its working set is open."""
        hits: list[Hit] = []
        with request.opened(self.engine, text) as sources:
            for source in sources:
                scored = self.score(source.working_set, source.query, k=k, kinds=kinds, filters=source.filters)
                hits += [owned(hit, source.whose) for hit in marked(source, scored.hits(k))] if scored else []
        return sorted(hits, key=lambda hit: -hit.score)[:k]

    def archive(self, user_id: str, text: str | None, as_of: object, page: slice) -> list[Hit]:
        """A page of the cold tier: newest first, or ranked by `text`."""
        with self.engine.working_set(user_id) as working_set:
            moment = working_set.settings.moment(as_of)
            decay = Decay(working_set, moment)
            if text is None:
                records = tiers.cold(working_set, moment)[page]
                return [tiers.as_hit(r, working_set, moment, "archive", decay.retention(r)) for r in records]
            query = Query.read(text, moment, working_set.settings)
            scored = replace(self, reranker=None).score(working_set, query, k=_ARCHIVE_DEPTH)
            # Search leaves out what has ended unless the query speaks of the past.
            hits = [*tiers.ended_matches(working_set, moment, text), *(scored.hits(_ARCHIVE_DEPTH) if scored else ())]
            found = ((hit, tiers.record_by_id(working_set, hit.id)) for hit in {hit.id: hit for hit in hits}.values())
            return [hit for hit, record in found if record and decay.tier(record) == "cold"][page]

    def score(
        self,
        working_set: WorkingSet,
        query: Query,
        *,
        k: int,
        kinds: Collection[Kind] = KINDS,
        filters: Filters = NO_FILTERS,
    ) -> Scored | None:
        """A scored subgraph that is large enough for `k` hits, or None if no record is eligible."""
        subgraph = subgraph_for(self.engine, working_set, query, k=k, kinds=kinds, filters=filters)
        if subgraph is None:
            return None
        scored = Scored(subgraph, in_use(working_set.shared) if self.scorer == "gnn" else None)
        if self.reranker:
            scored.rerank(self.reranker, max(k, rerank.DEPTH))
        return scored


def subgraph_for(
    engine: Engine,
    working_set: WorkingSet,
    query: Query,
    *,
    k: int = 10,
    kinds: Collection[Kind] = KINDS,
    filters: Filters = NO_FILTERS,
) -> Subgraph | None:
    if not (working_set.episodes or working_set.facts):
        return None
    scan = Scan(working_set, engine.embedders.of(working_set.embedding), query, filters)
    return Subgraph(scan, kinds, k) if scan.eligible.any() else None
