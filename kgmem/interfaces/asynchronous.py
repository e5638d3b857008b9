"""`Memory` for asyncio. Each call runs the one implementation in a thread."""

from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from kgmem import forks
from kgmem.errors import StoreError
from kgmem.memory import Memory

P = ParamSpec("P")
R = TypeVar("R")


def _takes_arguments_of(
    constructor: Callable[P, object],
) -> Callable[[Callable[..., None]], Callable[Concatenate[Any, P], None]]:
    """Gives `__init__` the signature of `Memory`'s: from `constructor` for type checkers, by `wraps` for `help`."""
    return wraps(Memory.__init__)


def _awaitable(
    method: Callable[Concatenate[Memory, P], R],
) -> Callable[Concatenate["AsyncMemory", P], Coroutine[Any, Any, R]]:
    @wraps(method)
    async def call(self: "AsyncMemory", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await self.run(lambda memory: method(memory, *args, **kwargs))

    return call


class AsyncMemory:
    """Takes the arguments of `Memory` and has the same calls, to be awaited.

    The store is opened by `async with`, or else by the first call. Cancelling a call that has begun does not
    undo it: a write still completes whole, and `close` waits for it.
    """

    @_takes_arguments_of(Memory)
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._open = partial(Memory, *args, **kwargs)
        self._memory: Memory | None = None
        self._opening = forks.lock()
        self._closed = False
        self._make_pool()
        # A child has none of the pool's threads, and would wait for them.
        forks.in_child(self, AsyncMemory._make_pool)

    def _make_pool(self) -> None:
        # The loop's own pool also resolves host names, which should not queue behind a slow model.
        self._threads = ThreadPoolExecutor(thread_name_prefix="kgmem")

    async def run(self, work: Callable[[Memory], R]) -> R:
        """Runs a function of the underlying `Memory` in a thread."""
        import asyncio

        if self._closed:
            raise StoreError("This memory is closed. Open a new AsyncMemory.")
        running = self._threads.submit(copy_context().run, lambda: work(self.blocking))
        return await asyncio.wrap_future(running)

    @property
    def blocking(self) -> Memory:
        """The underlying `Memory`, for code that is not on the loop."""
        with self._opening:
            if self._memory is None:
                self._memory = self._open()
            return self._memory

    async def close(self) -> None:
        import asyncio

        self._closed = True
        await asyncio.shield(asyncio.to_thread(self._finish))

    def _finish(self) -> None:
        self._threads.shutdown()
        if self._memory is not None:
            self._memory.close()

    async def __aenter__(self) -> Self:
        try:
            await self.run(lambda memory: None)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def copy_to(self, target: "AsyncMemory | Memory", *, user_id: str | None = None) -> list[str]:
        """As `Memory.copy_to`, to either kind of memory."""
        return await self.run(lambda memory: memory.copy_to(blocking(target), user_id=user_id))

    add = _awaitable(Memory.add)
    archive = _awaitable(Memory.archive)
    blocks = _awaitable(Memory.blocks)
    browse = _awaitable(Memory.browse)
    check = _awaitable(Memory.check)
    checkpoint = _awaitable(Memory.checkpoint)
    checkpoints = _awaitable(Memory.checkpoints)
    configure = _awaitable(Memory.configure)
    conflicts = _awaitable(Memory.conflicts)
    consolidate = _awaitable(Memory.consolidate)
    context = _awaitable(Memory.context)
    correct = _awaitable(Memory.correct)
    cypher = _awaitable(Memory.cypher)
    edit_block = _awaitable(Memory.edit_block)
    end_fact = _awaitable(Memory.end_fact)
    erase = _awaitable(Memory.erase)
    erase_user = _awaitable(Memory.erase_user)
    export = _awaitable(Memory.export)
    facts = _awaitable(Memory.facts)
    feedback = _awaitable(Memory.feedback)
    history = _awaitable(Memory.history)
    merge_entities = _awaitable(Memory.merge_entities)
    messages = _awaitable(Memory.messages)
    add_document = _awaitable(Memory.add_document)
    documents = _awaitable(Memory.documents)
    remove_document = _awaitable(Memory.remove_document)
    pin = _awaitable(Memory.pin)
    pinned = _awaitable(Memory.pinned)
    pins = _awaitable(Memory.pins)
    predicates = _awaitable(Memory.predicates)
    profile = _awaitable(Memory.profile)
    reembed = _awaitable(Memory.reembed)
    reextract = _awaitable(Memory.reextract)
    register_predicate = _awaitable(Memory.register_predicate)
    remember = _awaitable(Memory.remember)
    remove_browsed = _awaitable(Memory.remove_browsed)
    render = _awaitable(Memory.render)
    reopen_fact = _awaitable(Memory.reopen_fact)
    restore = _awaitable(Memory.restore)
    retract = _awaitable(Memory.retract)
    roll_back_training = _awaitable(Memory.roll_back_training)
    save_checkpoint = _awaitable(Memory.save_checkpoint)
    search = _awaitable(Memory.search)
    set_block = _awaitable(Memory.set_block)
    set_policy = _awaitable(Memory.set_policy)
    settle = _awaitable(Memory.settle)
    sizes = _awaitable(Memory.sizes)
    split_entity = _awaitable(Memory.split_entity)
    merge_facts = _awaitable(Memory.merge_facts)
    split_fact = _awaitable(Memory.split_fact)
    to_networkx = _awaitable(Memory.to_networkx)
    train = _awaitable(Memory.train)
    unpin = _awaitable(Memory.unpin)
    upcoming = _awaitable(Memory.upcoming)
    users = _awaitable(Memory.users)


def blocking(memory: Memory | AsyncMemory) -> Memory:
    return memory.blocking if isinstance(memory, AsyncMemory) else memory


async def off_loop(memory: Memory | AsyncMemory, work: Callable[[Memory], R]) -> R:
    """Runs `work` in a thread, whichever kind of memory the host has."""
    import asyncio

    return await (memory.run(work) if isinstance(memory, AsyncMemory) else asyncio.to_thread(work, memory))
