"""Adapts the scorer to a store's feedback."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kgmem.embed import pytorch
from kgmem.engine.core import Engine
from kgmem.engine.working_set import WorkingSet
from kgmem.entries import FEEDBACK
from kgmem.lang.segments import tokens
from kgmem.model import Entry
from kgmem.query import Query
from kgmem.retrieve import weights
from kgmem.retrieve.examples import Example, Ranking, quality
from kgmem.retrieve.features import COLUMN, graph_of
from kgmem.retrieve.feedback import Feedback
from kgmem.retrieve.rule_scorer import rule_scores
from kgmem.retrieve.search import subgraph_for
from kgmem.text import digest

FEWEST_QUERIES = 20
_MOST_FEEDBACK = 5_000
_HELD_ASIDE_ONE_IN = 4
_QUERIES_SEEN, _FEWEST_EPOCHS, _MOST_EPOCHS = 2_400, 2, 40
_RATE = 1e-3


@dataclass(frozen=True, slots=True, kw_only=True)
class Trained:
    """What training did."""

    adopted: bool
    reason: str
    version: int
    """The version of the weights now in use. 0 is the shipped ones."""
    learned_from: int = 0
    held_aside: int = 0
    before: float | None = None
    """nDCG on the queries held aside, with the weights that were in use."""
    after: float | None = None


def train(engine: Engine, user_ids: Sequence[str]) -> Trained:
    shared = engine.shared().entries
    current, version = weights.in_use(shared), weights.version(shared)
    learning: list[Example] = []
    aside: list[Example] = []
    for query, example in _examples(engine, user_ids):
        # Split by a hash of the query's words, so that a held-out query was not trained on in an earlier run either.
        (learning if int(digest(*tokens(query)), 16) % _HELD_ASIDE_ONE_IN else aside).append(example)
    if len(learning) + len(aside) < FEWEST_QUERIES or min(len(learning), len(aside)) < 3:
        reason = (
            f"Training needs about {FEWEST_QUERIES} different queries with a useful hit each, and there are "
            f"{len(learning) + len(aside)}. Give more feedback."
        )
        return Trained(adopted=False, reason=reason, version=version)
    pytorch.require("torch_geometric", "Training")
    from kgmem.retrieve.gnn import fit

    epochs = min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, _QUERIES_SEEN // len(learning)))
    *_, network = fit(learning, start=current, epochs=epochs, rate=_RATE)
    before, after = quality(aside, current), quality(aside, network)
    wins = after > before
    return Trained(
        adopted=wins,
        reason=f"The new weights did {'better' if wins else 'no better'} on the feedback held aside.",
        version=weights.adopt(engine, network, replacing=version) if wins else version,
        learned_from=len(learning),
        held_aside=len(aside),
        before=round(before, 4),
        after=round(after, 4),
    )


def _examples(engine: Engine, user_ids: Sequence[str]) -> Iterator[tuple[str, Example]]:
    """One for each query of each user, from the newest feedback."""
    stored: list[tuple[str, Entry]] = []
    for user_id in user_ids:
        with engine.read(user_id) as reader:
            stored += [(user_id, entry) for entry in reader.entries(FEEDBACK.id())]
    stored.sort(key=lambda item: (item[1].recorded_at, item[1].id))
    by_query = defaultdict(list)
    for user_id, entry in stored[-_MOST_FEEDBACK:]:
        feedback = Feedback.stored_in(entry)
        by_query[user_id, feedback.query].append(feedback)
    for (user_id, query), given in sorted(by_query.items()):
        # Opened for each query, so that the user's searches go on meanwhile.
        with engine.working_set(user_id) as working_set:
            example = _example(engine, working_set, sorted(given, key=lambda feedback: feedback.at))
        if example:
            yield query, example


def _example(engine: Engine, working_set: WorkingSet, given: list[Feedback]) -> Example | None:
    verdicts: dict[str, bool] = {}
    for feedback in given:
        verdicts |= dict.fromkeys(feedback.useless, False) | dict.fromkeys(feedback.useful, True)
    subgraph = subgraph_for(engine, working_set, Query.read(given[-1].query, given[-1].at, working_set.settings))
    if subgraph is None:
        return None
    graph, nodes = graph_of(subgraph), subgraph.returnable
    graph.features[:, COLUMN["feedback"]] = 0
    useful, useless = ([n for n in nodes if verdicts.get(subgraph.records[n].id) is v] for v in (True, False))
    if not useful:
        return None
    # A caller who judged only messages may have asked for nothing else.
    shown = nodes[np.isin(graph.kinds[nodes], graph.kinds[useful + useless])]
    pieces = [np.array([node]) for node in useful]
    rankings = [Ranking(pieces, np.setdiff1d(shown, useful), len(pieces))]
    if useless:
        rankings.append(Ranking(pieces, np.array(useless), len(pieces), weight=0.5))
    return Example(graph, rule_scores(graph), rankings)
