"""A memory that is open when the process forks works on both sides."""

import multiprocessing
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

from kgmem import Memory, forks
from tests.safety.victim import NoModels, batch, opened, whole_batches

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")


def in_child(work, *arguments):
    child = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def test_gunicorn_serves_from_a_preloaded_memory(store_url):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Each worker ends after two requests, so the next is forked, and exits, beside one that is at work.
        options = f"--preload --workers 2 --max-requests 2 --no-control-socket --bind fd://{listener.fileno()}"
        server = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options.split(), "tests.store.preloaded"],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"KGMEM_URL": store_url},
            pass_fds=[listener.fileno()],
        )
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    notes = [f"note{number}" for number in range(6)]
    try:
        with httpx.Client(timeout=120, trust_env=False) as client, ThreadPoolExecutor(2) as pool:
            answers = list(pool.map(lambda note: client.get(f"{url}?{note}").json(), notes))
            assert set(client.get(f"{url}?last").json()["found"]) == {"preloaded", *notes, "last"}
    finally:
        server.terminate()
        server.wait()
    assert all(note in answer["found"] for note, answer in zip(notes, answers, strict=True))
    assert len({answer["worker"] for answer in answers}) >= 3


def test_a_fork_beside_a_thread_that_is_at_work(store_url):
    def use(number):
        memory.add(batch(number), user_id="ada")
        assert memory.search("note", user_id="ada")

    def keep_busy():
        number = 10
        while not done.is_set():
            use(number := number + 1)
        return set(range(11, number + 1))

    done = threading.Event()
    with opened(store_url) as memory, ThreadPoolExecutor() as pool:
        use(0)
        busy = pool.submit(keep_busy)
        try:
            for number in range(1, 5):
                in_child(use, number)
        finally:
            done.set()
        assert busy.result() | set(range(5)) == whole_batches(memory)


def test_a_child_inherits_no_lock_that_a_library_took_during_a_search(tmp_path):
    """As BLAS does, though too briefly for a test to fork at that moment."""

    class Locking(NoModels):
        def embed(self, texts, *, query=False):
            with library:
                if query:
                    taken.set()
                    time.sleep(0.2)
                return super().embed(texts)

    def search():
        assert memory.search("note", user_id="ada")

    library, taken = threading.Lock(), threading.Event()
    with (
        Memory(tmp_path / "memory.db", extractor=NoModels(), embedder=Locking()) as memory,
        ThreadPoolExecutor() as pool,
    ):
        memory.add(batch(0), user_id="ada")
        searching = pool.submit(search)
        taken.wait()
        in_child(search)
        searching.result()


FORKS_BESIDE_WORK = """
import os, threading, time
from kgmem import forks
import logging
from concurrent.futures import ThreadPoolExecutor

def fork():
    os.waitpid(os.fork() or os._exit(0), 0)

def start_threads_and_log():
    time.sleep(0.2)
    ThreadPoolExecutor().submit(logging.getLogger, "new").result()

def work(job):
    with forks.postponed():
        together.wait()
        job()

together = threading.Barrier(2)
thread = threading.Thread(target=work, args=[{other}])
thread.start()
{main}
thread.join()
"""


@pytest.mark.parametrize(
    ("other", "main"), [("start_threads_and_log", "together.wait(); fork()"), ("fork", "work(fork)")]
)
def test_a_fork_does_not_deadlock_with_the_work_that_it_waits_for(other, main):
    script = FORKS_BESIDE_WORK.format(other=other, main=main)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_child_has_connections_of_its_own(store_url):
    def connections():
        process = psutil.Process()
        return {file.fd for file in process.open_files()} | {each.fd for each in process.net_connections()}

    def use():
        assert connections() <= before
        memory.add(batch(1), user_id="ada")
        memory.close()

    before = connections()
    with opened(store_url) as memory:
        memory.add(batch(0), user_id="ada")
        assert connections() - before
        in_child(use)
        assert whole_batches(memory) == {0, 1}


def test_a_child_keeps_its_copy_of_a_store_that_has_no_file():
    def use():
        assert whole_batches(memory) == {0}

    with opened(":memory:") as memory:
        memory.add(batch(0), user_id="ada")
        in_child(use)


def test_a_fork_does_not_deadlock_with_a_thread_that_needs_a_new_lock():
    held, taken = forks.lock(), threading.Event()

    def open_something():
        with held:
            taken.set()
            threading.Event().wait(0.1)
            forks.lock()

    with ThreadPoolExecutor() as pool:
        pool.submit(open_something)
        taken.wait()
        in_child(held.acquire)
