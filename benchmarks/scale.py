"""How search, add and memory grow with one user's history, and with the number of users.

Each store is built from `benchmarks.long_history`, and then measured in a new process with the real models.
"""

import argparse
import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks import locomo
from benchmarks.conversations import Conversation
from benchmarks.long_history import USER, MixedVectors, ReusedParses, build, history
from benchmarks.recall import K, searcher
from benchmarks.timing import milliseconds, timed
from kgmem import Memory
from kgmem.embed.loading import load_embedder
from kgmem.engine.embedders import ENGLISH
from kgmem.exchange.transfer import records_of, restore
from kgmem.model import Vector

MESSAGES_OF_EACH_USER = 100
ADDS = 50


def copy_to_others(path: Path, users: int) -> None:
    with Memory(path) as memory:
        if others := set(map(str, range(users))) - set(memory.users()):
            records = memory._engine.store.snapshot(USER, records_of)
            for user in sorted(others):
                restore(memory._engine.store, user, records)


def measure(path: Path, conversations: list[Conversation], users: int, size: int) -> str:
    with Memory(path) as memory:
        stored = next(n for n in count(size, ADDS) if not memory.messages(user_id=USER, ids=[str(n)]))
        fresh = list(islice(history(conversations, stored), ADDS))
        questions = [replace(question, as_of=fresh[-1]["timestamp"]) for question in conversations[-1].questions]
        queries, ask = [question.text for question in questions], {"user_id": USER, "as_of": fresh[-1]["timestamp"]}
        memory.add("I live in Leeds, and this loads the models.", user_id="warm-up")
        memory.search(queries[0], user_id="warm-up")
        for user in range(1, users):
            memory.search(queries[0], user_id=str(user))
        first = timed(memory.search, queries[0], **ask)
        warm = [timed(memory.search, query, **ask) for query in queries]
        recall = mean(question.recall(searcher(memory, USER)(question)) for question in questions)
        adds, after_add = [], []
        for message, query in zip(fresh, queries, strict=False):
            adds.append(timed(memory.add, message, user_id=USER))
            after_add.append(timed(memory.search, query, **ask))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        recalls = f"{recall:.3f} | {exact_recall(memory, conversations[-1]):.3f}"
    return (
        f"| {users:,} × {size:,} | {first:.2f} | {milliseconds(warm):.1f} | {milliseconds(warm, 95):.1f} "
        f"| {milliseconds(after_add):.1f} | {milliseconds(adds):.1f} | {megabytes:.0f} "
        f"| {recalls if size > MESSAGES_OF_EACH_USER else '|'} |"
    )


def exact_recall(memory: Memory, opening: Conversation) -> float:
    """Of a plain scan over the messages' first vectors, as they are stored."""
    with memory._engine.working_set(USER) as working_set:
        ids = list(working_set.episodes)
    queries = load_embedder(ENGLISH).embed([question.text for question in opening.questions], query=True)
    cosines = np.zeros((len(queries), len(ids)), dtype=np.float32)
    with memory._engine.read(USER) as reader:
        for at in range(0, len(ids), 10_000):
            data = {vector.id: vector.data[: 2 * queries.shape[1]] for vector in reader.get(Vector, ids[at:][:10_000])}
            rows = np.array([np.frombuffer(data[key], "<f2") for key in ids[at : at + 10_000]], dtype=np.float32)
            cosines[:, at : at + 10_000] = queries @ rows.T
    best = ([ids[row] for row in np.argpartition(-own, K)[:K]] for own in cosines)
    return mean(question.recall(found) for question, found in zip(opening.questions, best, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LoCoMo's JSON file.")
    parser.add_argument("folder", type=Path, help="Where the stores are built and kept.")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1_000, 10_000, 100_000, 1_000_000])
    parser.add_argument("--users", type=int, nargs="*", default=[1_000])
    parser.add_argument("--build-only", action="store_true")
    arguments = parser.parse_args()
    conversations = locomo.load(arguments.file)
    shapes = [(1, size) for size in arguments.sizes] + [(n, MESSAGES_OF_EACH_USER) for n in arguments.users]
    models = {"extractor": ReusedParses(), "embedder": MixedVectors()}
    print("| users × messages | first search, s | p50, ms | p95 | after an add | add p50 | MB | recall | exact |")
    print("|---" * 9 + "|")
    for users, size in shapes:
        path = arguments.folder / f"{users}x{size}.db"
        in_new_process = ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("forkserver"))
        build(path, conversations, size, models)
        copy_to_others(path, users)
        if not arguments.build_only:
            with in_new_process as pool:
                print(pool.submit(measure, path, conversations, users, size).result(), flush=True)


if __name__ == "__main__":
    main()
