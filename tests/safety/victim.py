"""Kills a process at work, and checks what it left. The crash tests and benchmarks/kills.py share this.

Each victim is a fork, and no model is loaded, so nearly all its time is spent where a kill could do harm.
"""

import multiprocessing
import re
import time
from collections import Counter
from contextlib import contextmanager
from decimal import Decimal
from itertools import count

import numpy as np

from kgmem import Memory
from kgmem.embed.protocol import unit_rows
from kgmem.model import Statement
from kgmem.text import digest

CITIES = ("Leeds", "Porto", "Oslo")
JOBS = ("add", "consolidate", "import")


class NoModels:
    """An extractor and an embedder that know just enough for `batch`."""

    name = "no models"

    def extract(self, turns, catalogue):
        return [self._statements(turn.episode.text) for turn in turns]

    def embed(self, texts, *, query=False):
        return unit_rows(np.array([list(bytes.fromhex(digest(text, size=64))) for text in texts], dtype=np.float32))

    def _statements(self, text):
        said = {"subject": "user", "span": (0, len(text))}
        if home := re.search(r"live in (\w+)", text):
            return [Statement(predicate="lives_in", object=home[1], **said)]
        if price := re.search(r"\$(\d+)", text):
            return [Statement(predicate="spent", object="coffee", amount=Decimal(price[1]), unit="USD", **said)]
        return []


def opened(url):
    return Memory(url, extractor=NoModels(), embedder=NoModels())


def batch(number):
    """Three messages that must be stored all or none."""
    lines = (f"I live in {CITIES[number % 3]}.", f"I spent ${number % 50 + 1} on coffee.", f"This is note {number}.")
    at = f"{2000 + number // 336}-{number // 28 % 12 + 1:02}-{number % 28 + 1:02}"
    return [
        {"id": f"{number}.{n}", "content": line, "timestamp": at, "session_id": str(number // 4)}
        for n, line in enumerate(lines)
    ]


def whole_batches(memory):
    """The numbers of the stored batches, none of which may be there in part."""
    sizes = Counter(int(message.id.split(".")[0]) for message in memory.messages(user_id="ada"))
    assert set(sizes.values()) <= {3}
    assert len(memory.history(user_id="ada", predicate="spent")) == len(sizes)
    assert memory.check(user_id="ada").sound
    return set(sizes)


def _work(job, url, export, pipe):
    """Sends a number for each round of writes that was acknowledged."""
    with opened(url) as memory:
        for number in count():
            if job == "import":
                memory.restore(export)
                memory.erase_user("ada")
            else:
                memory.add(batch(number), user_id="ada")
            pipe.send(number)
            if job == "consolidate":
                memory.consolidate(user_id="ada")


@contextmanager
def victim(job, url, export=None):
    """A process at the job, and the pipe of its acknowledgements."""
    forking = multiprocessing.get_context("fork")
    heard, told = forking.Pipe(duplex=False)
    process = forking.Process(target=_work, args=(job, url, export, told))
    with heard:
        with told:
            process.start()
        try:
            yield process, heard
        finally:
            process.kill()
            process.join()


def _killed_at_work(job, url, export, chance):
    """The last round that was acknowledged. The kill falls anywhere in a round, however quick the machine is."""
    with victim(job, url, export) as (process, heard):
        heard.recv()
        began = time.monotonic()
        last = heard.recv()
        time.sleep(chance.uniform(0, 1.5 * (time.monotonic() - began)))
        assert process.is_alive(), "the job died by itself"
        process.kill()
        try:
            while True:
                last = heard.recv()
        except EOFError:
            return last


def kill_and_check(job, url, folder, chance):
    """Kills the job once. Nothing acknowledged may be lost, nothing be half there, and a retry must double nothing.

    It uses the user "ada", and erases her. Returns whether the write that was cut short turned out to be there.
    """
    export = folder / "export.jsonl"
    if job == "import" and not export.exists():
        with opened(":memory:") as source:
            source.add([message for number in range(8) for message in batch(number)], user_id="ada")
            source.export(export)
    last = _killed_at_work(job, url, export, chance)
    with opened(url) as memory:
        found = whole_batches(memory)
        if job == "import":
            before, after = set(), set(range(8))
            memory.restore(export)
        else:
            before, after = set(range(last + 1)), set(range(last + 2))
            memory.add(batch(last) + batch(last + 1), user_id="ada")
            memory.consolidate(user_id="ada")
        assert found in (before, after)
        assert whole_batches(memory) == after
        memory.erase_user("ada")
    return found == after
