"""Rebuilds the shipped probes and scorer weights, and compares seeds with the rule scorer on sets left out."""

import argparse
from pathlib import Path

from benchmarks import lifebench, lives, locomo, realmem, rhelm
from benchmarks.conversations import DATA, Conversation
from benchmarks.recall import K, add_store_option, store_folder
from benchmarks.training import corpus, probes
from benchmarks.training.graphs import as_if_stated, as_if_unread, examples_of, without_edges
from kgmem.embed import probes as shipped_probes
from kgmem.retrieve.examples import Example, quality
from kgmem.retrieve.gnn import fit
from kgmem.retrieve.index import FACT
from kgmem.retrieve.network import SHIPPED, Network

_EPOCHS, _RATE = 3, 3e-3
_UNREAD_ONE_IN = 4
_SHIPPED_SEED, _OTHER_SEEDS = 1, (0, 2)


def trained(training: list[Example], validation: list[Example], seed: int) -> Network:
    training = [example for example in training if example.rankings[0].pieces or not example.rankings[0].wanted]
    training += [as_if_stated(example) for example in training if _is_answered_by_facts(example)]
    training = [
        example if number % _UNREAD_ONE_IN else as_if_unread(example) for number, example in enumerate(training)
    ]
    validation = [example for example in validation if example.rankings[0].pieces]
    *_, network = fit(training, start=None, epochs=_EPOCHS, rate=_RATE, seed=seed)
    before, after = quality(validation, None), quality(validation, network)
    print(f"Seed {seed}, {len(training)} queries. nDCG on {len(validation)} others: {before:.3f} to {after:.3f}")
    return network


def _is_answered_by_facts(example: Example) -> bool:
    best = example.rules.argmax()
    return example.graph.kinds[best] == FACT and any(best in p for ranking in example.rankings for p in ranking.pieces)


def measured_sets(data: Path) -> dict[str, list[Conversation]]:
    filler = lives.Filler(data / "text")
    return {
        "LoCoMo": locomo.load(next((data / "locomo").glob("*.json"))),
        "RHELM": list(rhelm.held_out(data / "rhelm")),
        "RealMem": list(realmem.held_out(data / "realmem")),
        "LifeBench": lifebench.held_out(data / "lifebench" / "data"),
        "lives": lives.load(DATA / "lives" / "development.jsonl", filler),
        "unseen lives": lives.load(DATA / "lives" / "unseen", filler),
        "preferences": lives.unseen_preferences(filler),
    }


def print_recall(name: str, sets: dict[str, list[Example]], network: Network | None) -> None:
    """A table's row of recall@10 among messages."""
    cells = []
    for examples in sets.values():
        rankings = [(example, example.rankings[0]) for example in examples if example.rankings[0].wanted]
        found = [(ranking.places(example.scores(network)) < K).sum() / ranking.wanted for example, ranking in rankings]
        cells.append(f"{sum(found) / len(found):.3f}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def compare(training: list[Example], validation: list[Example], sets: dict[str, list[Example]], first: Network) -> None:
    networks = {_SHIPPED_SEED: first} | {seed: trained(training, validation, seed) for seed in _OTHER_SEEDS}
    edgeless = trained(without_edges(training), without_edges(validation), 0)
    print(f"| scorer | {' | '.join(sets)} |")
    print_recall("rules", sets, None)
    print_recall("network without edges", {name: without_edges(own) for name, own in sets.items()}, edgeless)
    for seed, network in networks.items():
        print_recall(f"GNN, seed {seed}", sets, network)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that benchmarks/data/README.md describes.")
    parser.add_argument("--compare", action="store_true", help="Also train two more seeds, and one without edges.")
    add_store_option(parser)
    arguments = parser.parse_args()
    data = arguments.data
    filler = lives.Filler(data / "text", training=True)
    fitted = probes.fitted(corpus.written_lives(data)[0], corpus.people_with_preferences(data), filler)
    shipped_probes.SHIPPED.write_bytes(fitted)
    with store_folder(arguments.stores) as stores:

        def examples(conversations: list[Conversation]) -> list[Example]:
            return [example for conversation in conversations for example in examples_of(conversation, stores)]

        training, validation = map(examples, corpus.conversations(data))
        network = trained(training, validation, _SHIPPED_SEED)
        SHIPPED.write_bytes(network.to_bytes())
        if arguments.compare:
            compare(training, validation, {name: examples(own) for name, own in measured_sets(data).items()}, network)


if __name__ == "__main__":
    main()
