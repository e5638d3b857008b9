import asyncio
import inspect
import threading

import pytest

from kgmem import InputError, Memory, StoreError
from kgmem.interfaces.asynchronous import AsyncMemory
from kgmem.store.sqlite import SqliteStore

PUBLIC_CALLS = [name for name, _ in inspect.getmembers(Memory, callable) if not name.startswith("_")]


class Gate:
    """An extractor that waits until the loop lets it go on."""

    name = "gate"

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def extract(self, turns, catalogue):
        self.reached.set()
        assert self.opened.wait(60), "the loop was blocked"
        return [[] for _ in turns]


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", PUBLIC_CALLS)
def test_every_public_call_can_be_awaited_with_the_same_arguments(name):
    assert hasattr(AsyncMemory, name), f"Add `{name} = _awaitable(Memory.{name})` to AsyncMemory."
    assert inspect.iscoroutinefunction(getattr(AsyncMemory, name))
    assert parameters(getattr(AsyncMemory, name)) == parameters(getattr(Memory, name))


def test_it_is_opened_with_the_same_arguments():
    assert parameters(AsyncMemory) == parameters(Memory)


def test_concurrent_writes_all_arrive_and_can_be_copied(tmp_path):
    async def main():
        async with AsyncMemory(tmp_path / "a.db") as memory, AsyncMemory(tmp_path / "b.db") as other:
            things = ["a kayak", "a cello", "a tent"]
            await asyncio.gather(*(memory.remember("user", "owns", thing, user_id="ada") for thing in things))
            await memory.copy_to(other)
            assert {fact.object for fact in await other.facts(user_id="ada")} == set(things)

    asyncio.run(main())


def test_opening_and_closing_happen_off_the_loop(tmp_path, monkeypatch):
    threads = {}

    def noting(real):
        def method(*args, **kwargs):
            threads[real.__name__] = threading.current_thread()
            return real(*args, **kwargs)

        return method

    for name in ("__init__", "close"):
        monkeypatch.setattr(SqliteStore, name, noting(getattr(SqliteStore, name)))

    async def main():
        memory = AsyncMemory(tmp_path / "memory.db")
        assert not threads
        assert await memory.users() == []
        await memory.close()
        with pytest.raises(StoreError, match="closed"):
            await memory.users()

    asyncio.run(main())
    assert threads.keys() == {"__init__", "close"}
    assert threading.main_thread() not in threads.values()


def test_a_slow_write_leaves_the_loop_free_and_survives_being_cancelled(tmp_path):
    gate = Gate()

    async def main():
        async with AsyncMemory(tmp_path / "memory.db", extractor=gate) as memory:
            adding = asyncio.create_task(memory.add("Hello there.", user_id="ada"))
            assert await asyncio.to_thread(gate.reached.wait, 60)
            assert await memory.facts(user_id="bo") == []
            adding.cancel()
            asyncio.get_running_loop().call_later(0.05, gate.opened.set)

    asyncio.run(main())
    with Memory(tmp_path / "memory.db") as memory:
        assert [(m.text, m.pending) for m in memory.messages(user_id="ada")] == [("Hello there.", False)]


def test_a_bad_option_is_raised_on_entering():
    async def main():
        async with AsyncMemory(":memory:", timezone="Nowhere/Land"):
            pytest.fail("it opened")

    with pytest.raises(InputError, match="time zone"):
        asyncio.run(main())
