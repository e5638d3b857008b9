"""Rebuilds the shipped scorer weights from AdaMem, RealMem, two LifeBench users and simulated dialogue."""

import argparse
from pathlib import Path

from benchmarks.recall import add_store_option, store_folder
from benchmarks.training.corpus import conversations
from benchmarks.training.graphs import examples_of, without_edges
from kgmem.retrieve.examples import Example, quality
from kgmem.retrieve.gnn import fit
from kgmem.retrieve.network import SHIPPED, Network

_EPOCHS, _RATE = 4, 3e-3
# At full strength, a network does worse than the rules on a source left out of its training. At half it
# keeps most of its gain on the sources that it knows, and costs the other no recall.
_STRENGTH = 0.5


def best_network(training: list[Example], validation: list[Example], seed: int) -> Network:
    """The epoch that does best on the validation conversations."""
    training, validation = ([e for e in examples if e.rankings[0].pieces] for examples in (training, validation))
    print(f"{len(training)} queries to learn from, and nDCG on {len(validation)} others")
    print(f"rules: {quality(validation, None):.4f}")
    scored = []
    for epoch, network in enumerate(fit(training, start=None, epochs=_EPOCHS, rate=_RATE, seed=seed), 1):
        scored.append((quality(validation, network), network))
        print(f"epoch {epoch}: {scored[-1][0]:.4f}", flush=True)
    tensors = max(scored, key=lambda pair: pair[0])[1].tensors
    return Network({name: t * _STRENGTH if name.startswith("write.") else t for name, t in tensors.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="A folder that holds adamem, realmem and lifebench.")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="By default the package's own file.")
    parser.add_argument("--edgeless-out", type=Path, help="Also train a network without edges, for the ablation.")
    parser.add_argument("--seed", type=int, default=0)
    add_store_option(parser)
    arguments = parser.parse_args()
    with store_folder(arguments.stores) as stores:
        training, validation = (
            [example for conversation in part for example in examples_of(conversation, stores)]
            for part in conversations(arguments.data)
        )
    arguments.out.write_bytes(best_network(training, validation, arguments.seed).to_bytes())
    if arguments.edgeless_out:
        edgeless = best_network(without_edges(training), without_edges(validation), arguments.seed)
        arguments.edgeless_out.write_bytes(edgeless.to_bytes())


if __name__ == "__main__":
    main()
