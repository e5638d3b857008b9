"""The server is killed amid writes. KGMEM_TEST_KILLS sets how many times."""

import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil

from kgmem.errors import StoreError
from kgmem.model import Claim, Episode, Fact, Vector
from kgmem.store import open_store
from tests.store.records import claim, episode, fact, put

USERS = ("ada", "bo", "cy")


def write(store, user, number):
    key = f"{number}"
    records = episode(key, number), claim(key, episode_id=key), fact(key, key, sources=(key,), claims=(key,))
    put(store, *records, Vector(id=key, rows=1, data=bytes(768)), user=user)


def write_until_it_fails(store, user, first, under_way):
    """Returns the number of the write that was not acknowledged."""
    number = first
    while True:
        try:
            write(store, user, number)
        except StoreError:
            return number
        number += 1
        if number == first + 3:
            under_way.release()


def check_whole(store, user, acknowledged):
    with store.read(user) as reader:
        stored = [{int(record.id) for record in reader.since(kind)} for kind in (Episode, Claim, Fact, Vector)]
        assert stored[0] in (set(range(acknowledged)), set(range(acknowledged + 1)))
        assert stored == [stored[0]] * 4
    linked = "MATCH (:Entity)<-[:OBJECT]-(f:Fact {user_id: $user})-[:SUPPORTED_BY]->()-->() RETURN count(*) AS n"
    assert store.connection.inspect(linked, {"user": user}) == [{"n": len(stored[0])}]


def test_every_acknowledged_write_survives_and_none_is_half_there(launched):
    chance = random.Random(0)
    running = launched.status()
    written = dict.fromkeys(USERS, 0)
    # One store throughout: it must find the server again by itself.
    with closing(open_store(running.url)) as store:
        for _ in range(int(os.environ.get("KGMEM_TEST_KILLS", "1"))):
            under_way = threading.Semaphore(0)
            with ThreadPoolExecutor(len(USERS)) as pool:
                writers = [pool.submit(write_until_it_fails, store, u, written[u], under_way) for u in USERS]
                began = [under_way.acquire(timeout=120) for _ in USERS]
                threading.Event().wait(chance.uniform(0, 0.5))
                server = psutil.Process(running.pid)
                server.kill()
                server.wait()
            running = launched.start(running.bolt_port, running.http_port)
            assert all(began)
            for user, writer in zip(USERS, writers, strict=True):
                unacknowledged = writer.result()
                check_whole(store, user, unacknowledged)
                write(store, user, unacknowledged)
                written[user] = unacknowledged + 1
                check_whole(store, user, unacknowledged)
