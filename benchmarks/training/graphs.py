"""From conversations to training examples, through the product's own pipeline."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.conversations import Conversation, Question
from benchmarks.recall import opened
from kgmem.model import Episode
from kgmem.retrieve.examples import Example, Ranking
from kgmem.retrieve.features import graph_of
from kgmem.retrieve.index import EPISODE, FACT, SEMANTIC
from kgmem.retrieve.rules import rule_scores
from kgmem.retrieve.search import returnable, subgraph_for
from kgmem.retrieve.subgraph import Subgraph

# A fact or node counts as evidence if it cites some. That is often so by chance, so it weighs less.
_WEIGHTS = {EPISODE: 1.0, FACT: 0.3, SEMANTIC: 0.1}


def examples_of(conversation: Conversation, stores: Path) -> list[Example]:
    """One for each question, after extraction and consolidation."""
    with opened(conversation, stores) as memory:
        memory.consolidate(user_id=conversation.user_id, as_of=max(q.as_of for q in conversation.questions))
        engine = memory._engine
        with engine.working_set(conversation.user_id) as working_set:
            found = ((q, subgraph_for(engine, working_set, q.text, moment=q.as_of)) for q in conversation.questions)
            return [_example(question, subgraph) for question, subgraph in found if subgraph]


def without_edges(examples: Iterable[Example]) -> list[Example]:
    """The same nodes and features, with nothing passed between nodes by the rules or by the network."""
    bare = ((e.graph.without_edges(), e.rankings) for e in examples)
    return [Example(graph, rule_scores(graph), rankings) for graph, rankings in bare]


def _example(question: Question, subgraph: Subgraph) -> Example:
    graph, nodes, rankings = graph_of(subgraph), returnable(subgraph, None), []
    cites = [{record.id} if isinstance(record, Episode) else set(record.sources) for record in subgraph.records]
    for kind, weight in _WEIGHTS.items():
        own = nodes[graph.kinds[nodes] == kind]
        found = ([node for node in own if not cites[node].isdisjoint(piece)] for piece in question.evidence)
        pieces = [np.array(piece) for piece in found if piece]
        if pieces or kind == EPISODE:
            wrong = np.setdiff1d(own, [node for piece in pieces for node in piece])
            rankings.append(Ranking(pieces, wrong, len(question.evidence), weight))
    return Example(graph, rule_scores(graph), rankings)
