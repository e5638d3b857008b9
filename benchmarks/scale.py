"""How search, add and memory grow with one user's history, and with the number of users.

Histories are LoCoMo's messages, repeated with later dates. They are built with reused parses and vectors, and then
measured in a new process with the real models.
"""

import argparse
import multiprocessing
import resource
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from benchmarks import locomo
from benchmarks.conversations import Conversation
from benchmarks.timing import milliseconds, timed
from kgmem import Memory
from kgmem.catalogue import Catalogue
from kgmem.embed.loading import load_embedder
from kgmem.embed.protocol import Matrix
from kgmem.engine.embedders import ENGLISH
from kgmem.exchange.transfer import records_of, restore
from kgmem.extract.protocol import Turn
from kgmem.extract.rules import SpacyExtractor
from kgmem.model import Statement

DISTINCT_MESSAGES = 1_000
MESSAGES_OF_EACH_USER = 100
SAMPLES = 200


class ReusedVectors:
    name = ENGLISH

    def __init__(self) -> None:
        self._known: dict[str, Matrix] = {}

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, load_embedder(ENGLISH).embed(new), strict=True))
        return np.stack([self._known[text] for text in texts])


class ReusedParses(SpacyExtractor):
    def __init__(self) -> None:
        self._known: dict[str, tuple[datetime, list[Statement]]] = {}

    def extract(self, turns: Sequence[Turn], catalogue: Catalogue) -> list[list[Statement]]:
        new = [turn for turn in turns if turn.episode.fingerprint not in self._known]
        for turn, statements in zip(new, super().extract(new, catalogue), strict=True):
            self._known[turn.episode.fingerprint] = (turn.now, statements)
        known = (self._known[turn.episode.fingerprint] for turn in turns)
        return [[_later(s, turn.now - at) for s in found] for turn, (at, found) in zip(turns, known, strict=True)]


def _later(statement: Statement, by: timedelta) -> Statement:
    times = {name: at + by for name in ("start", "end", "due") if (at := getattr(statement, name))}
    return replace(statement, context=(), **times)


def history(conversations: list[Conversation]) -> Iterator[dict[str, Any]]:
    """An endless chat between two people, in sessions of 25 messages, one a day."""
    turns = [message for conversation in conversations for message in conversation.messages][:DISTINCT_MESSAGES]
    names = list(dict.fromkeys(turn["name"] for turn in turns))
    for n in count():
        turn, at = turns[n % len(turns)], datetime(2010, 1, 1, tzinfo=UTC) + timedelta(days=n // 25)
        speaker = names[names.index(turn["name"]) % 2]
        yield {**turn, "id": str(n), "name": speaker, "session_id": str(n // 25), "timestamp": at}


def build(path: Path, conversations: list[Conversation], users: int, size: int, models: dict[str, Any]) -> None:
    """Adds what is missing, so that a folder of stores can be kept between runs."""
    with Memory(path, **models) as memory:
        if not memory.messages(user_id="0", ids=[str(size - 1)]):
            messages = islice(history(conversations), size)
            while batch := list(islice(messages, 5_000)):
                memory.add(batch, user_id="0")
        if others := set(map(str, range(users))) - set(memory.users()):
            store = memory._engine.store
            with store.read("0") as reader:
                records = records_of(reader)
            for user in sorted(others):
                restore(store, user, records)


def measure(path: Path, conversations: list[Conversation], users: int, size: int) -> str:
    queries = [question.text for conversation in conversations for question in conversation.questions][:SAMPLES]
    with Memory(path) as memory:
        stored = next(n for n in count(size, SAMPLES) if not memory.messages(user_id="0", ids=[str(n)]))
        fresh = list(islice(history(conversations), stored, stored + SAMPLES))
        ask = {"user_id": "0", "as_of": fresh[-1]["timestamp"]}
        memory.add("I live in Leeds, and this loads the models.", user_id="warm-up")
        memory.search(queries[0], user_id="warm-up")
        for user in range(1, users):
            memory.search(queries[0], user_id=str(user))
        first = timed(memory.search, queries[0], **ask)
        warm = [timed(memory.search, query, **ask) for query in queries]
        adds, after_add = [], []
        for message, query in zip(fresh, queries, strict=True):
            adds.append(timed(memory.add, message, user_id="0"))
            after_add.append(timed(memory.search, query, **ask))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"| {users:,} × {size:,} | {first:.2f} | {milliseconds(warm):.1f} | {milliseconds(warm, 95):.1f} "
        f"| {milliseconds(after_add):.1f} | {milliseconds(adds):.1f} | {1000 * mean(adds):.1f} | {megabytes:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LoCoMo's JSON file.")
    parser.add_argument("folder", type=Path, help="Where the stores are built and kept.")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1_000, 10_000, 100_000])
    parser.add_argument("--users", type=int, nargs="*", default=[1, 1_000])
    parser.add_argument("--build-only", action="store_true")
    arguments = parser.parse_args()
    conversations = locomo.load(arguments.file)
    shapes = [(1, size) for size in arguments.sizes] + [(n, MESSAGES_OF_EACH_USER) for n in arguments.users]
    models = {"extractor": ReusedParses(), "embedder": ReusedVectors()}
    print("| users × messages | first search, s | search p50, ms | p95 | after an add | add p50, ms | mean | peak MB |")
    print("|---|---|---|---|---|---|---|---|")
    for users, size in shapes:
        path = arguments.folder / f"{users}x{size}.db"
        in_new_process = ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("forkserver"))
        build(path, conversations, users, size, models)
        if not arguments.build_only:
            with in_new_process as pool:
                print(pool.submit(measure, path, conversations, users, size).result(), flush=True)


if __name__ == "__main__":
    main()
