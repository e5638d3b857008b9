"""Lets a process fork with a memory open, as gunicorn's preload and `multiprocessing` do.

A child has only the thread that forked. So it must inherit no lock that another thread holds, and no connection or
pool that the parent goes on using.
"""

# These two lock themselves before a fork. The latest hook runs first, and ours must wait while they still work.
import concurrent.futures.thread  # noqa: F401
import logging  # noqa: F401
import os
import threading
from _thread import RLock
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, cast
from weakref import WeakKeyDictionary, WeakSet

P = ParamSpec("P")
T = TypeVar("T")

_registry = RLock()
_locks: WeakSet[RLock] = WeakSet()
_thread_locks: WeakSet[RLock] = WeakSet()
_thread = threading.local()
_held: list[RLock] = []
_before: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()
_in_child: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()


def lock() -> RLock:
    """A lock that a fork waits for, so that what it guards is copied whole."""
    made = RLock()
    with _registry:
        _locks.add(made)
    return made


def once(load: Callable[P, T]) -> Callable[P, T]:
    """Caches a slow loader for the process. Other threads wait for a load, and so does a fork."""
    loading, cached = lock(), cast("Callable[P, T]", cache(load))

    @wraps(load)
    def loaded(*args: P.args, **kwargs: P.kwargs) -> T:
        with loading:
            return cached(*args, **kwargs)

    return loaded


def postponed() -> RLock:
    """Makes another thread's fork wait, without making threads wait for each other.

    Hold it while computing: BLAS, imports and Python 3.11's `cached_property` all take locks of their own.
    """
    if not hasattr(_thread, "lock"):
        with _registry:
            _thread.lock = RLock()
            _thread_locks.add(_thread.lock)
    own: RLock = _thread.lock
    return own


def before(owner: T, action: Callable[[T], None]) -> None:
    """Calls `action(owner)` before each fork, with every `lock` held, for as long as the owner lives."""
    with _registry:
        _before[owner] = action


def in_child(owner: T, action: Callable[[T], None]) -> None:
    """Calls `action(owner)` in each child."""
    with _registry:
        _in_child[owner] = action


def _prepare() -> None:
    # A fork from within, by the caller's own embedder, waits for no other thread: two would wait for each other.
    is_within = postponed()._is_owned()  # type: ignore[attr-defined]
    # The holder of one lock may be waiting for another, so a long wait lets go of them all and starts again.
    while True:
        _registry.acquire()
        for each in [*(() if is_within else _thread_locks), *_locks]:
            if not each.acquire(timeout=1):
                break
            _held.append(each)
        else:
            break
        _release()
        with each:
            pass
    for owner, action in list(_before.items()):
        action(owner)


def _release() -> None:
    while _held:
        _held.pop().release()
    _registry.release()


def _start_child() -> None:
    _release()
    for owner, action in list(_in_child.items()):
        action(owner)


if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(before=_prepare, after_in_parent=_release, after_in_child=_start_child)
