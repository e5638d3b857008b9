"""From conversations to training examples, through the product's own pipeline."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.context import consolidated, holds
from benchmarks.conversations import Conversation, Question
from kgmem.model import Episode, Fact
from kgmem.query import Query
from kgmem.retrieve.examples import Example, Ranking
from kgmem.retrieve.features import COLUMN, graph_of
from kgmem.retrieve.index import EPISODE, FACT, SEMANTIC
from kgmem.retrieve.rule_scorer import rule_scores
from kgmem.retrieve.search import subgraph_for
from kgmem.retrieve.subgraph import Subgraph

# A fact or node counts as evidence if it cites some. That is often so by chance, so it weighs less.
_WEIGHTS = {EPISODE: 1.0, FACT: 0.3, SEMANTIC: 0.1}
_CONTEXT_WEIGHT = 0.5


def examples_of(conversation: Conversation, stores: Path) -> list[Example]:
    """One for each question, after extraction and consolidation."""
    with consolidated(conversation, stores) as memory:
        engine = memory._engine
        with engine.working_set(conversation.user_id) as working_set:
            read = ((q, Query.read(q.text, q.as_of, working_set.settings)) for q in conversation.questions)
            found = ((question, subgraph_for(engine, working_set, query)) for question, query in read)
            return [_example(question, subgraph) for question, subgraph in found if subgraph]


def as_if_stated(example: Example) -> Example:
    """The same with its facts cut off from their messages, as those are that a caller states."""
    graph, (source, target, _) = example.graph, example.graph.edges
    cut = replace(graph, edges=graph.edges[:, (graph.kinds[source] == FACT) == (graph.kinds[target] == FACT)])
    return Example(cut, rule_scores(cut), example.rankings)


def as_if_unread(example: Example) -> Example:
    """The same without the reader's estimates, which a memory lacks if another extractor or none has read it."""
    features = example.graph.features.copy()
    features[:, COLUMN["read_as_lasting"]] = 0
    return replace(example, graph=replace(example.graph, features=features))


def without_edges(examples: Iterable[Example]) -> list[Example]:
    """The same nodes and features, with nothing passed between nodes by the rules or by the network."""
    bare = ((e.graph.without_edges(), e.rankings) for e in examples)
    return [Example(graph, rule_scores(graph), rankings) for graph, rankings in bare]


def _example(question: Question, subgraph: Subgraph) -> Example:
    """Rankings of each kind apart, as search may be asked for them, and of messages and facts as a context has them."""
    graph, nodes, records = graph_of(subgraph), subgraph.returnable, subgraph.records
    cites = [{record.id} if isinstance(record, Episode) else set(record.sources) for record in records]
    citing = [
        np.array([n for n in nodes if not cites[n].isdisjoint(piece)], dtype=np.intp) for piece in question.evidence
    ]
    texts = [record.object if isinstance(record, Fact) else record.text for record in records]
    # Search may well find an earlier value. A context does not need it.
    stale = [node for node in nodes if any(holds(texts[node], old) for old in question.stale)]
    wrong, wanted = np.setdiff1d(nodes, [*stale, *(node for piece in citing for node in piece)]), len(citing)
    rankings = []
    for kind, weight in _WEIGHTS.items() if wanted else ():
        pieces = [own for piece in citing if len(own := piece[graph.kinds[piece] == kind])]
        if pieces or kind == EPISODE:
            rankings.append(Ranking(pieces, wrong[graph.kinds[wrong] == kind], wanted, weight))
    unneeded = np.setdiff1d(nodes[graph.kinds[nodes] != SEMANTIC], [node for piece in citing for node in piece])
    for kind in (EPISODE, FACT) if wanted else (EPISODE,):
        pieces = [own for piece in citing if len(own := piece[graph.kinds[piece] == kind])]
        if pieces or kind == EPISODE:
            rankings.append(Ranking(pieces, unneeded, wanted, _CONTEXT_WEIGHT * _WEIGHTS[kind], absolute=True))
    return Example(graph, rule_scores(graph), rankings)
