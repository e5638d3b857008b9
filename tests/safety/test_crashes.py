"""Kills, races and a full disk: every acknowledged write is there, and no half write is.

KGMEM_TEST_KILLS sets how often each job is killed on each store.
"""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from kgmem import Memory, StoreError
from tests.safety.victim import batch

KILLS = int(os.environ.get("KGMEM_TEST_KILLS", "1"))


@contextmanager
def victim(job, url, argument):
    command = [sys.executable, "-m", "tests.safety.victim", job, url, str(argument)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]) as process:
        try:
            yield process
        finally:
            process.kill()


def killed_at_work(job, url, argument, seed):
    """What the job had printed when it was killed."""
    with victim(job, url, argument) as process:
        first = process.stdout.readline()
        assert first, "the job died before it did any work"
        time.sleep(random.Random(seed).uniform(0, 0.6))
        assert process.poll() is None
        process.kill()
        return (first + process.stdout.read()).split()


def whole_batches(memory):
    sizes = Counter(int(message.id.split(".")[0]) for message in memory.messages(user_id="ada"))
    assert set(sizes.values()) == {3}
    assert len(memory.history(user_id="ada", predicate="spent")) == len(sizes)
    assert memory.check(user_id="ada").sound
    return set(sizes)


@pytest.mark.parametrize("job", ["add", "consolidate"])
def test_a_killed_writer_loses_nothing_and_its_retry_duplicates_nothing(store_url, job):
    start = 0
    for kill in range(KILLS):
        last = int(killed_at_work(job, store_url, start, kill)[-1])
        with Memory(store_url) as memory:
            assert whole_batches(memory) - {last + 1} == set(range(last + 1))
            memory.add(batch(last) + batch(last + 1), user_id="ada")
            assert whole_batches(memory) == set(range(last + 2))
            memory.consolidate(user_id="ada")
        start = last + 2


def test_a_killed_import_leaves_a_user_whole_or_absent(store_url, tmp_path):
    with Memory(":memory:") as source:
        source.add([message for number in range(20) for message in batch(number)], user_id="copied")
        source.export(tmp_path / "export.jsonl")
        history = source.history(user_id="copied")
    for kill in range(KILLS):
        killed_at_work("import", store_url, tmp_path / "export.jsonl", kill)
        with Memory(store_url) as memory:
            assert (len(memory.messages(user_id="copied")), memory.history(user_id="copied")) in (
                (0, []),
                (60, history),
            )
            memory.restore(tmp_path / "export.jsonl")
            assert memory.history(user_id="copied") == history


def test_processes_that_race_with_the_same_messages_store_each_once(store_url):
    with victim("add", store_url, 0) as one, victim("consolidate", store_url, 0) as other:
        for process in (one, other):
            assert [int(process.stdout.readline()) for _ in range(8)] == list(range(8))
    with Memory(store_url) as memory:
        assert whole_batches(memory) >= set(range(8))


def test_a_full_disk_refuses_the_write_and_keeps_the_rest(memory, tmp_path):
    resource = pytest.importorskip("resource")
    memory.add(batch(0), user_id="ada")
    many = [message for number in range(1, 30) for message in batch(number)]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # Writes past this size fail as they do on a full disk.
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "memory.db").stat().st_size + 8192, limits[1]))
    try:
        with pytest.raises(StoreError, match="Nothing was written"):
            memory.add(many, user_id="ada")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert whole_batches(memory) == {0}
    memory.add(many, user_id="ada")
    assert whole_batches(memory) == set(range(30))
