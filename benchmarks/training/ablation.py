"""What each part of search adds to recall@10 on LoCoMo, and what feedback adds to the shipped weights."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks import locomo
from benchmarks.cached_embedder import CachedEmbedder
from benchmarks.conversations import Conversation, Question
from benchmarks.recall import Hybrid, K, Ranker, Table, add_store_option, opened, searcher, store_folder
from kgmem import Memory
from kgmem.retrieve.features import graph_of
from kgmem.retrieve.network import Network
from kgmem.retrieve.rules import rule_scores
from kgmem.retrieve.search import returnable, subgraph_for

_TAUGHT = 3


def edgeless(memory: Memory, user_id: str, network: Network) -> Ranker:
    def rank(question: Question) -> list[str]:
        with memory._engine.working_set(user_id) as working_set:
            subgraph = subgraph_for(memory._engine, working_set, question.text, moment=question.as_of)
            graph, nodes = graph_of(subgraph).without_edges(), returnable(subgraph, ["episode"])
        scores = rule_scores(graph)
        scores += network.corrections(graph, scores)
        return [subgraph.records[node].id for node in nodes[np.argsort(-scores[nodes], kind="stable")[:K]]]

    return rank


def ablation(conversations: list[Conversation], stores: Path, network: Network) -> Table:
    table = Table()
    for talk in conversations:
        with opened(talk, stores) as memory, opened(talk, stores, scorer="rules") as plain:
            rankers = {
                **Hybrid(talk).rankers(),
                "rules": searcher(plain, talk.user_id),
                "network without edges": edgeless(memory, talk.user_id, network),
                "GNN": searcher(memory, talk.user_id),
            }
            table.measure(rankers, talk.questions)
    return table


def with_feedback(conversations: list[Conversation]) -> Table:
    """The first conversations' evidence is given as feedback, and the others are measured."""
    table = Table()
    with Memory(":memory:", embedder=CachedEmbedder(conversations[0].embedder)) as memory:
        for talk in conversations:
            talk.add_to(memory)
        for talk in conversations[:_TAUGHT]:
            stored = {message["id"] for message in talk.messages}
            for question in talk.questions:
                if useful := stored & frozenset().union(*question.evidence):
                    memory.feedback(question.text, user_id=talk.user_id, useful=useful, at=question.as_of)
        for talk in conversations[_TAUGHT:]:
            table.measure({"shipped weights": searcher(memory, talk.user_id)}, talk.questions)
        print(memory.train())
        for talk in conversations[_TAUGHT:]:
            table.measure({"after training": searcher(memory, talk.user_id)}, talk.questions)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LoCoMo's JSON file.")
    parser.add_argument("--edgeless", type=Path, help="Weights from `benchmarks.training --edgeless-out`.")
    parser.add_argument("--feedback", action="store_true", help="Measure training on feedback.")
    add_store_option(parser)
    arguments = parser.parse_args()
    if not (arguments.edgeless or arguments.feedback):
        parser.error("Give --edgeless, --feedback or both.")
    conversations = locomo.load(arguments.file)
    if arguments.edgeless:
        with store_folder(arguments.stores) as stores:
            print(ablation(conversations, stores, Network.from_bytes(arguments.edgeless.read_bytes())))
    if arguments.feedback:
        print(with_feedback(conversations))


if __name__ == "__main__":
    main()
