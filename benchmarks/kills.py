"""Kills writers, consolidation and imports at random moments on both stores, and checks what each kill left.

It starts a Neo4j of its own, or uses the empty database in KGMEM_TEST_NEO4J_URL. A failed check ends the run.
"""

import argparse
import os
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice, product
from pathlib import Path

from kgmem.store.neo4j.local import LocalNeo4j
from tests.neo4j_server import Graph, start_or_skip
from tests.safety.victim import JOBS, kill_and_check


@contextmanager
def empty_neo4j(folder: Path) -> Iterator[str]:
    server = LocalNeo4j(folder / "neo4j")
    try:
        graph = Graph(os.environ.get("KGMEM_TEST_NEO4J_URL") or start_or_skip(server))
        with graph.claimed():
            graph.empty()
            yield graph.url
    finally:
        server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", type=int, help="How many in all.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance, outcomes = random.Random(arguments.seed), Counter[tuple[str, str, bool]]()
    with tempfile.TemporaryDirectory() as name, empty_neo4j(Path(name)) as neo4j:
        urls = {"SQLite": str(Path(name) / "memory.db"), "Neo4j": neo4j}
        for job, store in islice(cycle(product(JOBS, urls)), arguments.kills):
            outcomes[store, job, kill_and_check(job, urls[store], Path(name), chance)] += 1
    print("| store | job | kills | the write in flight was absent | was whole |\n|---|---|---|---|---|")
    for store, job in product(urls, JOBS):
        absent, whole = outcomes[store, job, False], outcomes[store, job, True]
        print(f"| {store} | {job} | {absent + whole} | {absent} | {whole} |")
    print("No acknowledged write was lost, and none was half there.")


if __name__ == "__main__":
    main()
