"""The transparent scorer: a weighted sum of a node's features and of its neighbours' matches.

The network learns a correction to this score, so these weights are part of what stored weights mean.
"""

import numpy as np

from kgmem.engine.arrays import Array, greatest
from kgmem.retrieve.features import COLUMN, FEATURES
from kgmem.retrieve.subgraph import RELATIONS, Graph

WEIGHTS = {
    "similarity": 0.9,
    "meaning": 0.7,
    "like_best": 0.2,
    "keywords": 1.0,
    "coverage": 0.3,
    "fresh_coverage": 0.2,
    "window_coverage": 0.6,
    "sitting_coverage": 0.4,
    "sitting_match": 0.3,
    "speaker_meant": 0.4,
    "speaker_other": -1.0,
    "assistant": -0.5,
    "said_then": 2.5,
    "said_soon_after": 1.5,
    "said_just_before": 0.7,
    "speaks_of_then": 1.5,
    "held_then": 1.0,
    "age": -0.1,
    "length": 0.4,
    "first_person": 0.4,
    "narrates": 0.3,
    "only_asks": -0.7,
    "has_time": 0.2,
    "answers_when": 0.8,
    "answers_amount": 0.3,
    "asked": 5.0,
    "about": 0.7,
    "asked_domain": 6.0,
    "bridge": 0.5,
    "confidence": 0.4,
    "ended": -0.3,
    # Enough that the network, which may move each fact by 0.7, cannot put today's value above the former one.
    "formerly": 2.2,
    "outdated": -0.7,
    "importance": 0.3,
    "feedback": 5.0,
}
EDGE_WEIGHTS = {
    "follows": 0.3,
    "answers": 0.6,
    "precedes": 0.2,
    "continues": 0.2,
    "leads_to": 0.1,
    "states": 0.15,
    "stated_in": 0.5,
    "derived_from": 0.3,
}
"""For each relation, the weight of the best `match` among the neighbours."""

_WEIGHTS = np.array([WEIGHTS.get(name, 0.0) for name in FEATURES], dtype=np.float32)
_EDGE_WEIGHTS = np.array([EDGE_WEIGHTS.get(name, 0.0) for name in RELATIONS], dtype=np.float32)


def own_scores(graph: Graph) -> Array:
    return np.asarray(graph.features @ _WEIGHTS)


def edge_gains(graph: Graph) -> Array:
    """For each edge, its relation's weight times its source's `match`."""
    source, _, relation = graph.edges
    return np.asarray(_EDGE_WEIGHTS[relation] * graph.features[source, COLUMN["match"]])


def rule_scores(graph: Graph) -> Array:
    _, target, relation = graph.edges
    gains = greatest(target * len(RELATIONS) + relation, edge_gains(graph), len(graph.kinds) * len(RELATIONS))
    return np.asarray(own_scores(graph) + gains.reshape(-1, len(RELATIONS)).sum(axis=1))
