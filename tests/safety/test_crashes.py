"""Kills, races and a full disk: every acknowledged write is there, and no half write is.

KGMEM_TEST_KILLS sets how often each job is killed on each store.
"""

import os
import random

import pytest

from kgmem import StoreError
from tests.safety.victim import JOBS, batch, kill_and_check, opened, victim, whole_batches

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
KILLS = int(os.environ.get("KGMEM_TEST_KILLS", "1"))


@pytest.mark.parametrize("job", JOBS)
def test_a_kill_loses_nothing_and_the_retry_duplicates_nothing(store_url, tmp_path, job):
    chance = random.Random(0)
    for _ in range(KILLS):
        kill_and_check(job, store_url, tmp_path, chance)


def test_processes_that_race_with_the_same_messages_store_each_once(store_url):
    with victim("add", store_url) as (_, one), victim("consolidate", store_url) as (_, other):
        for heard in (one, other):
            assert [heard.recv() for _ in range(8)] == list(range(8))
    with opened(store_url) as memory:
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
