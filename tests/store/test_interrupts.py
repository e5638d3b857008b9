"""Ctrl-C at any moment leaves a store usable, unlocked, and without half a write."""

import random
import signal
import time
from contextlib import closing

import pytest

from kgmem.errors import StoreError
from kgmem.model import Episode, Fact
from kgmem.store import open_store
from tests.store.records import entry, episode, everything, fact, put


@pytest.fixture
def alarm_interrupts():
    if not hasattr(signal, "setitimer"):
        pytest.skip("Windows has no timer signals")
    handlers = {
        signal.SIGINT: signal.default_int_handler,
        signal.SIGALRM: lambda *_: signal.raise_signal(signal.SIGINT),
    }
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def versions(reader):
    return {record.text for record in reader.since(Episode)} | {record.object for record in reader.since(Fact)}


def work(store, number):
    store.snapshot("ada", versions)
    with store.write("ada") as writer:
        writer.put([episode("m", text=str(number))])
        versions(writer)
        # A commit waits for the disk, and would take most of the interrupts.
        if number % 4:
            raise LookupError
        writer.put([fact("f", str(number))])


def interrupted(store, number, after):
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, after)
            work(store, number)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except (KeyboardInterrupt, LookupError) as error:
        return error


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_interrupts_at_random_moments(store_url, alarm_interrupts):
    chance, kept = random.Random(0), []
    with closing(open_store(store_url)) as store, closing(open_store(store_url)) as other:
        work(store, 0)
        began = time.monotonic()
        interrupted(store, 1, 0)
        seconds = time.monotonic() - began
        for number in range(30 if "://" in store_url else 400):
            # Kept, as a notebook keeps its last exception, with all the frames that it passed through.
            kept.append(interrupted(store, number, chance.uniform(1e-6, seconds)))
            assert len(store.snapshot("ada", versions)) == 1
            for each in (store, other):
                with each.write("ada") as writer:
                    assert len(versions(writer)) == 1
        assert any(isinstance(error, KeyboardInterrupt) for error in kept)
        kept.clear()


def test_a_write_whose_exit_was_skipped_is_undone_and_cannot_harm_a_later_one(store_url):
    with closing(open_store(store_url)) as store:
        skipped = store.write("ada")
        writer = skipped.__enter__()
        writer.put([episode("half")])
        assert writer.since(Episode) == [episode("half")]
        with store.write("ada") as later:
            later.put([episode("whole")])
            del skipped
            later.put([fact("whole")])
        assert everything(store) == [episode("whole"), fact("whole")]


def test_a_write_inside_a_write_fails_the_outer_one_whole(store_url):
    with closing(open_store(store_url)) as store:
        with pytest.raises(StoreError, match="inside one of its own writes"), store.write("ada") as writer:
            writer.put([episode("before")])
            put(store, entry("inner"))
            writer.put([episode("after", 1)])
        assert everything(store) == [entry("inner")]
